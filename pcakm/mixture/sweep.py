"""Scores the fits of a grid of mixtures, and picks one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from pcakm.engine.rows import Block, Rows
from pcakm.engine.sample import Sampled
from pcakm.engine.threads import turns
from pcakm.mixture.cell import SAME, Cell, step_over
from pcakm.mixture.family import Family
from pcakm.mixture.grid import FEW_ROWS, LONG_STEP, Grid
from pcakm.mixture.kernels.layout import CLASSIFIED, ENTROPY, MASS, MODAL, OWN
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Fault, Run
from pcakm.mixture.tiles import Tiles

CRITERIA = ("bic", "aic", "sabic", "icl")
_TIGHT, _TIGHT_PASSES = 1e-10, 500  # leaves the chosen fit's parameters within about 1e-8
_POLISH_PASSES = 12
_NO_LOWER = 0.01  # a smaller shortfall in log-likelihood is one of convergence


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


def sweep(
    table: Sampled,
    levels: tuple[int, ...],
    ks: Sequence[int],
    families: Sequence[Family],
    criterion: str,
    seed: int,
) -> tuple[MixtureFit | None, list[MixtureFit]]:
    """The best fit by `criterion`, if there is any, and every fit, by family and then by k.

    A doubtful fit wins only if all are doubtful. One that would otherwise win gives way to its
    model's best sound fit, or is left out.
    """
    grid = Grid(table, levels, ks, families, seed)
    cells = list(grid.cells.values())
    fits = {cell: _scored(grid, cell, cell.best) for cell in cells}
    # What each model puts forward: its best sound fit, if it has one.
    entries = {
        cell: _scored(grid, cell, cell.sound) if cell.doubt and cell.sound else fits[cell]
        for cell in cells
    }
    chosen = min(cells, key=lambda cell: rank(criterion, entries[cell]))
    if chosen.runs:
        best = fits[chosen] = _scored(grid, chosen, _tightened(grid, chosen.runs[-1]))
        for cell, fit in fits.items():
            wins = getattr(fit, criterion) < getattr(best, criterion) and not best.fault
            if fit.mixture and fit.fault and (wins or not fit.converged) and fit is not best:
                blank = MixtureFit(
                    fit.k, fit.covariance, fit.parameters, fit.fault, starts=fit.starts
                )
                fits[cell] = blank if entries[cell].fault else entries[cell]
    for (code, k), cell in grid.cells.items():
        if cell.runs and cell is not chosen:
            fits[cell] = _no_worse(
                fits[cell], [fits[other] for other in grid.within(code, k)], cell
            )
    found = {
        (family.covariance, k): _named(fits[grid.cells[family.code(grid.tiles.width), k]], family)
        for family in families
        for k in ks
    }
    return found[chosen.family.covariance, chosen.k] if chosen.runs else None, list(found.values())


def _tightened(grid: Grid, run: Run) -> Run:
    """The same fit with precise parameters, where passes are cheap."""
    if grid.ground.precision is not FEW_ROWS or not FEW_ROWS.is_met(run):
        return run
    tight = run.restarted().advance(grid.tiles, _TIGHT, _TIGHT_PASSES)
    fault = grid.ground.judge.fault
    return tight if FEW_ROWS.is_met(tight) and fault(tight) == fault(run) else run


def _no_worse(fit: MixtureFit, within: list[MixtureFit], cell: Cell) -> MixtureFit:
    """The fit, unless one of a model `within` it is likelier, and so stands in for it."""
    lead = max((each for each in within if each.mixture), key=attrgetter("loglik"), default=fit)
    if not fit.loglik < lead.loglik - _NO_LOWER:
        return fit
    scores = _criteria(lead.loglik, fit.parameters, _mass(cell.runs[0]))
    scores.update(starts=fit.starts, converged=lead.converged)
    return MixtureFit(fit.k, fit.covariance, fit.parameters, Fault.NESTED, **scores)


def rank(criterion: str, fit: MixtureFit) -> tuple[bool, bool, float]:
    """Sound fits come first, and then the lowest criterion."""
    # Rounding must not choose among models that are the same, as all are for k = 1.
    value = round(getattr(fit, criterion), 6) if fit.mixture else math.inf
    return not fit.mixture, bool(fit.fault), value


def _scored(grid: Grid, cell: Cell, run: Run | None) -> MixtureFit:
    tiles, k = grid.tiles, cell.k
    parameters = cell.family.parameters(k, tiles.width, tiles.levels)
    if not run:
        fault = _table_fault(tiles, cell.family) or cell.doubt
        return MixtureFit(k, cell.family.covariance, parameters, fault, starts=len(cell.reached))
    sums, converged = run.sums[:, OWN], grid.ground.precision.is_met(run)
    n = _mass(run)
    return MixtureFit(
        k=k,
        covariance=cell.family.covariance,
        parameters=parameters,
        fault=grid.ground.judge.fault(run) or (Fault.NONE if converged else Fault.UNCONVERGED),
        mixture=Mixture.of(run),
        **_criteria(run.loglik, parameters, n),
        icl=float(parameters * math.log(n) - 2 * sums[0, CLASSIFIED]),
        entropy=float(1 - sums[0, ENTROPY] / (n * math.log(k))) if k > 1 else 1.0,
        smallest=float(sums[:, MODAL].min() / sums[:, MODAL].sum()),
        converged=converged,
        tight=not run.wants(_TIGHT * 100),
        starts=len(cell.reached),
        replicated=max(1, sum(abs(loglik - run.loglik) < SAME for loglik in cell.reached)),
    )


def _mass(run: Run) -> float:
    return float(run.sums[:, OWN, MASS].sum())


def _criteria(loglik: float, parameters: int, n: float) -> dict[str, Any]:
    penalties = {"bic": math.log(n), "aic": 2.0, "sabic": math.log((n + 2) / 24)}
    return {"loglik": loglik} | {
        name: penalty * parameters - 2 * loglik for name, penalty in penalties.items()
    }


def _named(fit: MixtureFit, family: Family) -> MixtureFit:
    mixture = fit.mixture and replace(fit.mixture, family=family)
    return replace(fit, covariance=family.covariance, mixture=mixture)


def _table_fault(tiles: Tiles, family: Family) -> Fault:
    """The table is to blame where even one component fails."""
    fault = Run.from_shares(tiles, np.ones((1, len(tiles.block))), family).fault
    if fault == Fault.FLAT and len(tiles.block) > tiles.width:
        return Fault.COLLINEAR
    return Fault.CONSTANT_COLUMN if fault == Fault.CONSTANT else Fault.NONE


def polish(mixture: Mixture, rows: Rows, passes: int = _POLISH_PASSES) -> Mixture:
    """Carry EM on for a few passes over all the `rows`, unless the mixture collapses there."""
    run = mixture.run()
    if isinstance(rows, Block):
        run.advance(Tiles(rows, mixture.levels), LONG_STEP, passes)
    for _ in turns(0 if isinstance(rows, Block) else passes, "Refining"):
        if not run.wants(LONG_STEP):
            break
        step_over(rows, mixture.levels, [run])
    return mixture if run.fault else Mixture.of(run)
