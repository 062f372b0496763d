"""Gaps by likelihood (Ghahramani and Jordan 1994): a row counts by the values that it has.

Given its values, a row's gaps are Gaussian, with the inverse of their own part of the precision
matrix as covariance. That part is small, and the rows of a tile invert theirs side by side.
"""

import math
from typing import Any, NamedTuple

from pcakm.engine.arrays import Floats, Ints
from pcakm.mixture.kernels.factors import invert
from pcakm.mixture.kernels.lanes import LANES, Lanes, every, known, load, log, routine, store
from pcakm.mixture.kernels.layout import CROSS, MEAN, VARIANCE

_PULL, _OWN_PULL, _LANE = range(3)
SCRATCH = 3


class Gaps(NamedTuple):
    """Where the gaps of some tiles are, and room to work on one tile.

    A row with fewer gaps than its tile's most is given some in columns past the last. These are
    independent of the rest, and their density at the mean is 1, so they change nothing.
    """

    counts: Ints  # (tiles,): the most gaps in a row
    columns: Any  # (tiles, most, LANES): each row's gaps, in rising order; unsigned
    precisions: Floats  # (k, width + most, width + most)
    filled: Floats  # (k, width + most, LANES): the tile, as each component would complete it
    doubts: Floats  # (k, pairs of gaps, LANES): minus the covariances of the gaps
    scratch: Floats  # (SCRATCH, width + most, LANES)


@routine
def find_precisions(gaps: Gaps, factors: Floats, width: int, correlated: bool) -> None:
    for c in range(len(factors)):
        if correlated:
            invert(factors, c, width, gaps.precisions, c)
        for a in range(width if correlated else 0, gaps.precisions.shape[1]):
            gaps.precisions[c, a, a] = factors[c, VARIANCE, a] if a < width else math.tau


@routine
def _pair(i: int, j: int) -> int:
    return max(i, j) * (max(i, j) + 1) // 2 + min(i, j)


@routine
def fill_gaps(
    gaps: Gaps, tiles: Floats, t: int, factors: Floats, c: int, width: int, correlated: bool
) -> Lanes:
    """Complete the tile with conditional means.

    Returns what turns the completed rows' log density into that of their own values.
    """
    counts, columns, precisions, filled, doubts, scratch = gaps
    count = counts[t]
    for a in range(width):
        values = known(load(tiles, t, a), factors[c, MEAN, a])
        store(filled, c, a, values)
        if correlated:
            store(scratch, _LANE, a, values - factors[c, MEAN, a])
    for a in range(width if correlated and count else 0):
        pull = every(0.0)
        for b in range(width):
            pull = pull + precisions[c, a, b] * load(scratch, _LANE, b)
        store(scratch, _PULL, a, pull)
    for i in range(count):
        for j in range(0 if correlated else i, i + 1):
            pair = _pair(i, j)
            for lane in range(LANES):
                doubts[c, pair, lane] = precisions[c, columns[t, i, lane], columns[t, j, lane]]
        for lane in range(LANES if correlated else 0):
            scratch[_OWN_PULL, i, lane] = scratch[_PULL, columns[t, i, lane], lane]
    correction = every(0.0)
    for s in range(count):  # the sweep operator, on one pivot after another
        pivot = load(doubts, c, _pair(s, s))
        correction = correction - 0.5 * log(pivot * (1 / math.tau))
        inverse = 1.0 / pivot
        for i in range(count if correlated else 0):
            store(scratch, _LANE, i, load(doubts, c, _pair(i, s)))
        for i in range(count if correlated else 0):
            ratio = load(scratch, _LANE, i) * inverse
            for j in range(0 if i == s else i + 1):
                pair = _pair(i, j)
                store(doubts, c, pair, load(doubts, c, pair) - ratio * load(scratch, _LANE, j))
            store(doubts, c, _pair(i, s), ratio)
        store(doubts, c, _pair(s, s), 0.0 - inverse)
    for i in range(count if correlated else 0):
        shift = every(0.0)
        for j in range(count):
            shift = shift + load(doubts, c, _pair(i, j)) * load(scratch, _OWN_PULL, j)
        store(scratch, _LANE, 0, shift)
        for lane in range(LANES):
            filled[c, columns[t, i, lane], lane] += scratch[_LANE, 0, lane]
    return correction


@routine
def add_doubt(
    gaps: Gaps, t: int, masses: Lanes, sums: Floats, c: int, width: int, correlated: bool
) -> None:
    """Add the gaps' own covariance, which their conditional means leave out."""
    counts, columns, _, _, doubts, scratch = gaps
    for i in range(counts[t]):
        for j in range(0 if correlated else i, i + 1):
            store(scratch, _LANE, 0, masses * load(doubts, c, _pair(i, j)))
            for lane in range(LANES):
                a = columns[t, i, lane]
                if a < width:
                    row = VARIANCE if i == j else CROSS + a
                    sums[c, row, columns[t, j, lane]] -= scratch[_LANE, 0, lane]
