"""Fits a grid of Gaussian mixtures and picks one, spending the effort on those that can win."""

import math
from collections.abc import Sequence
from functools import partial

from pcakm.core.mixture import MixtureFit, outcome, score
from pcakm.core.mixture_em import TIGHT, Climb, Expectation, expectation
from pcakm.core.mixture_starts import start_climbs
from pcakm.core.rows import Block, Rows
from pcakm.core.sample import Sampled
from pcakm.core.threads import run_all, serial_blas
from pcakm.errors import InputError
from pcakm.kernels.jit import Floats

MAX_PASSES = 8  # over a table that is not held whole
ROUGH = 1e-2  # every model climbs until its steps are this short
_HORIZON = 300  # a model can win if this many more steps like its last would take the lead
_UNSEEN_GAIN = 0.01  # in log-likelihood: a step that gains less is a tenth of a standard error


def sweep(
    table: Sampled, ks: Sequence[int], covariances: Sequence[str], criterion: str, seed: int
) -> tuple[MixtureFit, list[MixtureFit]]:
    """The best fit by `criterion`, and every fit, by covariance and then by k."""
    sample = table.sample
    with serial_blas():
        climbs = start_climbs(sample, list(ks), covariances, seed)
    mass = climbs[0].mass
    tolerance = TIGHT if table.whole else math.sqrt(_UNSEEN_GAIN / mass)
    while due := _unsettled(climbs, criterion, tolerance):
        run_all(lambda job: job[0].run(sample, job[1]), due, "Fitting")
    if not table.whole:
        climbs = _finish(table.rows, climbs, criterion, tolerance)
    grid = [outcome(climb, sample, tolerance) for climb in climbs]
    sound = [fit for fit in grid if fit.mixture]
    if not sound:
        reasons = "; ".join(dict.fromkeys(fit.problem for fit in grid))
        raise InputError(
            f"Every mixture collapsed: {reasons}. Try a smaller k, a simpler covariance such as "
            "'diagonal' or 'spherical', or fewer columns or principal components."
        )
    return min(sound, key=lambda fit: getattr(fit, criterion)), grid


def _unsettled(climbs: list[Climb], criterion: str, tolerance: float) -> list[tuple[Climb, float]]:
    """The climbs that must go on, each with the step at which it could no longer win."""
    scores = [score(climb, criterion) for climb in climbs]
    lead = min(filter(math.isfinite, scores), default=math.inf)
    due = []
    for climb, value in zip(climbs, scores, strict=True):
        gain = (value - lead) / (2 * climb.mass * _HORIZON) if math.isfinite(value) else math.inf
        # The likelihood is flat at its peak, so it moves with the square of a step; ICL does not.
        goal = max(tolerance, min(ROUGH, gain if criterion == "icl" else math.sqrt(gain)))
        if climb.wants(goal):
            due.append((climb, goal))
    return due


def _finish(rows: Rows, climbs: list[Climb], criterion: str, tolerance: float) -> list[Climb]:
    """Carry the sample's fits on over the whole table, all of them in each pass."""
    climbs = [climb if climb.fault else climb.restarted() for climb in climbs]
    for _ in range(MAX_PASSES):
        due = [climb for climb, _ in _unsettled(climbs, criterion, tolerance)]
        if not due:
            break
        masses, blocks = zip(*rows.map(partial(_expect_all, [c.factors for c in due])), strict=True)
        for climb, parts in zip(due, zip(*blocks, strict=True), strict=True):
            climb.mass = sum(masses)  # the sample's weights only estimate it
            climb.advance(Expectation(*map(sum, zip(*parts, strict=True))))
    return climbs


def _expect_all(models: list[Floats], block: Block) -> tuple[float, list[Expectation]]:
    return float(block.weights.sum()), [expectation(factors, block) for factors in models]
