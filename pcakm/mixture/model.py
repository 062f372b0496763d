"""A Gaussian mixture, its fit to a table, and the criteria that compare fits."""

import math
from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.rows import Block
from pcakm.mixture.em import (
    CORRELATED,
    MAX_ITERATIONS,
    TIGHT,
    Climb,
    from_labels,
    posterior,
    rows_needed,
)
from pcakm.mixture.kernels.gaussian import CROSS, MASS, MEAN, VARIANCE, empty_panel
from pcakm.mixture.kernels.gaussian_update import CONSTANT, FLAT, SPARSE

COVARIANCES = ("spherical", "diagonal", "tied", "full")  # mclust's VII, VVI, EEE and VVV
CRITERIA = ("bic", "aic", "icl")
_FAITHFUL_LEAP = 0.03  # longer leaps sometimes land in another optimum than plain EM's


@dataclass(frozen=True)
class Mixture:
    """The parameters of `k` Gaussian components in `p` columns."""

    covariance: str
    proportions: Floats  # (k,)
    means: Floats  # (k, p)
    covariances: Floats  # (k, p, p), whatever the kind

    def posterior(self, columns: Floats) -> tuple[Floats, Floats]:
        """Each component's probability for each row, with shape (k, rows), and the log density."""
        if len(columns) != self.means.shape[1]:
            raise ValueError(f"The mixture has {self.means.shape[1]} columns, not {len(columns)}.")
        return posterior(_panel(self), np.ascontiguousarray(columns, np.float64))


@dataclass(frozen=True)
class MixtureFit:
    """One model's outcome. Lower criteria are better; a collapsed fit's are NaN."""

    k: int
    covariance: str
    mixture: Mixture | None
    loglik: float
    parameters: int  # how many are free
    bic: float
    aic: float
    icl: float
    iterations: int
    converged: bool
    problem: str  # why the fit is left out, or ""


def fit_mixture(
    block: Block,
    labels: Ints,
    k: int,
    covariance: str,
    tolerance: float = TIGHT,
    limit: int = MAX_ITERATIONS,
) -> MixtureFit:
    """Run EM from `labels`, numbered from 0, for at most `limit` iterations.

    It stops when a step moves the parameters by `tolerance` of their spread. Such a step gains
    about `tolerance ** 2` in log-likelihood for each row.
    """
    climb = from_labels(block, labels, k, covariance)
    climb.longest_leap = _FAITHFUL_LEAP
    climb.run(block, tolerance, limit)
    return outcome(climb, block, tolerance)


def outcome(climb: Climb, block: Block, tolerance: float) -> MixtureFit:
    """Where a climb on `block` has got to."""
    sound = not climb.fault
    return MixtureFit(
        k=climb.k,
        covariance=climb.covariance,
        mixture=_mixture(climb.parameters, climb.covariance) if sound else None,
        loglik=climb.loglik if sound else math.nan,
        parameters=_free_parameters(climb),
        bic=score(climb, "bic"),
        aic=score(climb, "aic"),
        icl=score(climb, "icl"),
        iterations=climb.iterations,
        converged=sound and climb.step <= tolerance,
        problem="" if sound else _problem(climb, block),
    )


def score(climb: Climb, criterion: str) -> float:
    """The value of one of `CRITERIA`, or NaN after a collapse."""
    if climb.fault:
        return math.nan
    penalty = 2.0 if criterion == "aic" else math.log(climb.mass)
    loglik = climb.classified if criterion == "icl" else climb.loglik
    return penalty * _free_parameters(climb) - 2 * loglik


def _free_parameters(climb: Climb) -> int:
    k, width = climb.k, climb.width
    triangle = width * (width + 1) // 2
    spreads = {"spherical": k, "diagonal": k * width, "tied": triangle, "full": k * triangle}
    return k - 1 + k * width + spreads[climb.covariance]


def _problem(climb: Climb, block: Block) -> str:
    """Blame the table where even one component fails, and the component otherwise."""
    kind = climb.covariance
    table_fault = from_labels(block, np.zeros(len(block), np.int64), 1, kind).fault
    if table_fault == CONSTANT:
        return "a column is constant"
    if table_fault == FLAT and len(block) > climb.width:
        return "the columns are collinear"
    if climb.fault == SPARSE:
        needed = rows_needed(kind, climb.width)
        if not needed:
            return "a component has no rows"
        return f"a component has fewer than the {needed} rows that its covariance needs"
    if climb.fault == CONSTANT:
        return "a component collapsed onto one value of a column"
    return "a component collapsed onto a line or plane"


def _mixture(panel: Floats, covariance: str) -> Mixture:
    k, width, depth = panel.shape
    stored = min(width, depth - CROSS)
    lower = np.zeros((k, width, width))
    lower[:, :, :stored] = panel[:, :, CROSS : CROSS + stored]
    covariances = lower + lower.transpose(0, 2, 1)
    covariances[:, range(width), range(width)] = panel[:, :, VARIANCE]
    return Mixture(covariance, panel[:, 0, MASS].copy(), panel[:, :, MEAN].copy(), covariances)


def _panel(mixture: Mixture) -> Floats:
    k, width = mixture.means.shape
    panel = empty_panel(k, width, mixture.covariance in CORRELATED)
    stored = min(width, panel.shape[2] - CROSS)
    panel[:, 0, MASS] = mixture.proportions
    panel[:, :, MEAN] = mixture.means
    panel[:, :, VARIANCE] = mixture.covariances.diagonal(axis1=1, axis2=2)
    panel[:, :, CROSS : CROSS + stored] = mixture.covariances[:, :, :stored]
    return panel
