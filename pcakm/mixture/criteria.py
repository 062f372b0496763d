"""A row of the fit table: one model's likelihood, criteria and separation."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcakm.mixture.family import Family
from pcakm.mixture.grid import Grid
from pcakm.mixture.grid_model import GridModel
from pcakm.mixture.kernels.layout import CLASSIFIED, ENTROPY, MODAL, OWN
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Fault, Run
from pcakm.mixture.tiles import Tiles

CRITERIA = ("bic", "aic", "sabic", "icl")
SCORES = ("loglik", "parameters", "bic", "aic", "icl", "sabic", "entropy")
TIGHT = 1e-10  # a step this short leaves the parameters within about 1e-8
_SAME = 0.1  # log-likelihoods this near are counted as one maximum


@dataclass(frozen=True)
class MixtureFit:
    """One model's outcome. Lower criteria are better, and NaN if it has no fit to show."""

    k: int
    covariance: str
    parameters: int  # how many are free
    fault: Fault = Fault.NONE
    mixture: Mixture | None = None
    loglik: float = math.nan
    bic: float = math.nan
    aic: float = math.nan
    icl: float = math.nan
    sabic: float = math.nan  # BIC adjusted for the sample's size (Sclove 1987)
    entropy: float = math.nan  # 1 if each row is sure of its component; 0 if all are alike to it
    smallest: float = math.nan  # the least share of rows for which a component is the likeliest
    converged: bool = False
    tight: bool = False  # whether it went on until its parameters were precise too
    starts: int = 0
    replicated: int = 0  # how many of the starts reached this likelihood


def rank(criterion: str, fit: MixtureFit) -> tuple[bool, bool, float]:
    """Sound fits come first, and then the lowest criterion."""
    # Rounding must not choose among models that are the same, as all are for k = 1.
    value = round(getattr(fit, criterion), 6) if fit.mixture else math.inf
    return not fit.mixture, bool(fit.fault), value


def scored(grid: Grid, model: GridModel, run: Run | None) -> MixtureFit:
    tiles, k = grid.tiles, model.k
    parameters = model.family.parameters(k, tiles.width, tiles.levels)
    if not run:
        fault = _table_fault(tiles, model.family) or model.doubt
        return MixtureFit(k, model.family.covariance, parameters, fault, starts=len(model.reached))
    sums, converged = run.sums[:, OWN], grid.final.precision.is_met(run)
    n = run.mass
    return MixtureFit(
        k=k,
        covariance=model.family.covariance,
        parameters=parameters,
        fault=grid.final.judge.fault(run) or (Fault.NONE if converged else Fault.UNCONVERGED),
        mixture=Mixture.of(run),
        **criteria(run.loglik, parameters, n),
        icl=float(parameters * math.log(n) - 2 * sums[0, CLASSIFIED]),
        entropy=float(1 - sums[0, ENTROPY] / (n * math.log(k))) if k > 1 else 1.0,
        smallest=float(sums[:, MODAL].min() / sums[:, MODAL].sum()),
        converged=converged,
        tight=not run.wants(TIGHT * 100),
        starts=len(model.reached),
        replicated=max(1, sum(abs(loglik - run.loglik) < _SAME for loglik in model.reached)),
    )


def criteria(loglik: float, parameters: int, n: float) -> dict[str, Any]:
    penalties = {"bic": math.log(n), "aic": 2.0, "sabic": math.log((n + 2) / 24)}
    return {"loglik": loglik} | {
        name: penalty * parameters - 2 * loglik for name, penalty in penalties.items()
    }


def _table_fault(tiles: Tiles, family: Family) -> Fault:
    """The table is to blame where even one component fails."""
    fault = Run.from_shares(tiles, np.ones((1, len(tiles.block))), family).fault
    if fault == Fault.FLAT and len(tiles.block) > tiles.width:
        return Fault.COLLINEAR
    return Fault.CONSTANT_COLUMN if fault == Fault.CONSTANT else Fault.NONE
