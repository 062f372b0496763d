"""Fits a grid of Gaussian mixtures and picks one."""

import math
from collections.abc import Sequence
from functools import partial, reduce

from pcakm.engine.arrays import Floats
from pcakm.engine.rows import Block, Rows
from pcakm.engine.sample import Sampled
from pcakm.engine.threads import serial_blas, turns
from pcakm.errors import InputError
from pcakm.mixture.em import TIGHT, Climb, Expectation, expectation
from pcakm.mixture.model import MixtureFit, outcome
from pcakm.mixture.race import ROUGH, Rules, due, race
from pcakm.mixture.starts import start_climbs

MAX_PASSES = 12  # over a table that is not held whole
_HORIZON = 1000  # long, because EM can idle on a plateau
_UNSEEN_GAIN = 0.01  # in log-likelihood: a step that gains less is a tenth of a standard error


def sweep(
    table: Sampled, ks: Sequence[int], covariances: Sequence[str], criterion: str, seed: int
) -> tuple[MixtureFit, list[MixtureFit]]:
    """The best fit by `criterion`, and every fit, by covariance and then by k.

    A model that cannot win stops early, and is not marked as converged. On a table that is not
    held whole, a fit has converged once a step is far smaller than its standard errors.
    """
    sample = table.sample
    tolerance = TIGHT if table.whole else math.sqrt(_UNSEEN_GAIN / sample.weights.sum())
    rules = Rules(criterion, tolerance, ROUGH, _HORIZON)
    with serial_blas():
        climbs = race(start_climbs(sample, ks, covariances, seed), sample, rules)
    if not table.whole:
        climbs = _finish(table.rows, climbs, rules)
    grid = [outcome(climb, sample, tolerance) for climb in climbs]
    sound = [fit for fit in grid if fit.mixture]
    if not sound:
        reasons = "; ".join(dict.fromkeys(fit.problem for fit in grid))
        raise InputError(
            f"Every mixture collapsed: {reasons}. Try a smaller k, a simpler covariance such as "
            "'diagonal' or 'spherical', or fewer columns or principal components."
        )
    return min(sound, key=lambda fit: getattr(fit, criterion)), grid


def _finish(rows: Rows, climbs: list[Climb], rules: Rules) -> list[Climb]:
    """Carry the sample's fits on over the whole table, with one pass for all that are due."""
    climbs = [climb.restarted(climb.mass) for climb in climbs]
    for _ in turns(MAX_PASSES, "Refining"):
        running = [climb for climb, _ in due(climbs, rules)]
        if not running:
            break
        task = partial(_expect_all, [climb.factors for climb in running])
        masses, found = zip(*rows.map(task), strict=True)
        for climb, parts in zip(running, zip(*found, strict=True), strict=True):
            climb.mass = sum(masses)  # the sample's weights only estimate it
            climb.advance(reduce(Expectation.plus, parts))
    return climbs


def _expect_all(models: list[Floats], block: Block) -> tuple[float, list[Expectation]]:
    return float(block.weights.sum()), [expectation(factors, block) for factors in models]
