"""Gaps by likelihood (Ghahramani and Jordan 1994): a row counts by the values that it has.

Given its values, a row's gaps are Gaussian, with the inverse of their own part of the precision
matrix as covariance. That part is small, and the rows of a tile invert theirs side by side.
"""

import math
from typing import Any, NamedTuple

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import routine
from pcakm.mixture.kernels.factors import invert
from pcakm.mixture.kernels.lanes import (
    LANES,
    Lanes,
    dot,
    equal,
    every,
    known,
    load,
    log,
    store,
)
from pcakm.mixture.kernels.layout import CROSS, MEAN, VARIANCE

_PULL, _OWN_PULL, _SPARE = range(3)
SCRATCH = 3
TALLIES = 4  # neighbouring rows have the same gaps, and would queue to add to one total


class Gaps(NamedTuple):
    """Where the gaps of some tiles are, and room to work on one tile.

    A row with fewer gaps than its tile's most is given some in columns past the last. These are
    independent of the rest, and their density at the mean is 1, so they change nothing. Arrays
    over pairs, of columns or of gaps, hold the lower triangle row by row.
    """

    counts: Ints  # (tiles,): the most gaps in a row
    columns: Any  # (tiles, most, LANES): each row's gaps, in rising order; unsigned
    places: Any  # (pairs of gaps, LANES): their pair of columns; unsigned
    precisions: Floats  # (k, width, width)
    packed: Floats  # (k, pairs of columns): the same, with the columns past the last
    tallies: Floats  # (k, pairs of columns, TALLIES): sums of `doubts`
    filled: Floats  # (k, width + most, LANES): the tile, as each component would complete it
    doubts: Floats  # (k, pairs of gaps, LANES): minus the covariances of the gaps
    scratch: Floats  # (SCRATCH, width + most, LANES)


@routine
def _pair(i: int, j: int) -> int:
    return max(i, j) * (max(i, j) + 1) // 2 + min(i, j)


@routine
def find_precisions(gaps: Gaps, factors: Floats, width: int, correlated: bool) -> None:
    """For uncorrelated columns, `packed` gets the log of one over each column's peak density."""
    for c in range(len(factors)):
        if correlated:
            invert(factors, c, width, gaps.precisions, c)
        for a in range(width):
            if not correlated:
                gaps.packed[c, a] = 0.5 * math.log(math.tau / factors[c, VARIANCE, a])
            for b in range(a + 1 if correlated else 0):
                gaps.packed[c, _pair(a, b)] = gaps.precisions[c, a, b]
        for a in range(width, gaps.filled.shape[1] if correlated else 0):
            gaps.packed[c, _pair(a, a)] = math.tau


@routine
def find_places(gaps: Gaps, t: int) -> None:
    columns, places = gaps.columns, gaps.places
    for i in range(gaps.counts[t]):
        for j in range(i + 1):
            pair = _pair(i, j)
            for lane in range(LANES):
                a = columns[t, i, lane]
                places[pair, lane] = (a * a + a >> 1) + columns[t, j, lane]


@routine
def fill_gaps(
    gaps: Gaps, tiles: Floats, t: int, factors: Floats, c: int, width: int, correlated: bool
) -> tuple[Lanes, Lanes]:
    """Complete the tile with conditional means.

    Returns the squared distances by the values that the rows have, and what the gaps add to the
    log of the peak density.
    """
    counts, columns, places, precisions, packed, _, filled, doubts, scratch = gaps
    count, correction = counts[t], every(0.0)
    distance = every(0.0)
    for a in range(width):
        values = load(tiles, t, a)
        store(filled, c, a, known(values, factors[c, MEAN, a]))
        offset = known(values - factors[c, MEAN, a], 0.0)
        if correlated:
            store(scratch, _SPARE, a, offset)
        else:
            distance = distance + factors[c, VARIANCE, a] * offset * offset
            correction = correction + (1.0 - equal(values, values)) * packed[c, a]
    if not correlated:
        return distance, correction
    for a in range(width):
        pull = every(0.0)
        for b in range(width):
            pull = pull + precisions[c, a, b] * load(scratch, _SPARE, b)
        store(scratch, _PULL, a, pull)
        distance = distance + pull * load(scratch, _SPARE, a)
    for pair in range(_pair(count, 0)):
        for lane in range(LANES):
            doubts[c, pair, lane] = packed[c, places[pair, lane]]
    for s in range(count):  # the sweep operator, on one pivot after another
        for lane in range(LANES):
            scratch[_OWN_PULL, s, lane] = scratch[_PULL, columns[t, s, lane], lane]
        pivot = load(doubts, c, _pair(s, s))
        correction = correction - 0.5 * log(pivot * (1 / math.tau))
        inverse = 1.0 / pivot
        for i in range(count):
            store(scratch, _SPARE, i, load(doubts, c, _pair(i, s)))
        for i in range(count):
            ratio, first = load(scratch, _SPARE, i) * inverse, _pair(i, 0)
            for j in range(0 if i == s else i + 1):
                swept = load(doubts, c, first + j) - ratio * load(scratch, _SPARE, j)
                store(doubts, c, first + j, swept)
            store(doubts, c, _pair(i, s), ratio)
        store(doubts, c, _pair(s, s), 0.0 - inverse)
    for i in range(count):
        mean = every(0.0)
        for j in range(count):
            mean = mean + load(doubts, c, _pair(i, j)) * load(scratch, _OWN_PULL, j)
        store(scratch, _SPARE, 0, mean)
        distance = distance + mean * load(scratch, _OWN_PULL, i)
        for lane in range(LANES):
            filled[c, columns[t, i, lane], lane] += scratch[_SPARE, 0, lane]
    return distance, correction


@routine
def tally_doubts(
    gaps: Gaps, tiles: Floats, t: int, masses: Lanes, c: int, width: int, correlated: bool
) -> None:
    """Sum the gaps' own covariance, which their conditional means leave out.

    For uncorrelated columns that is each column's variance, so only the gaps' mass is summed.
    """
    counts, _, places, _, _, tallies, _, doubts, scratch = gaps
    for a in range(0 if correlated else width):
        values = load(tiles, t, a)
        tallies[c, a, 0] += dot(masses, 1.0 - equal(values, values))
    store(scratch, _SPARE, 0, masses)
    for pair in range(_pair(counts[t], 0) if correlated else 0):
        for lane in range(LANES):
            doubt = scratch[_SPARE, 0, lane] * doubts[c, pair, lane]
            tallies[c, places[pair, lane], lane & (TALLIES - 1)] -= doubt


@routine
def add_doubts(gaps: Gaps, factors: Floats, sums: Floats, width: int, correlated: bool) -> None:
    """Move the tallies into `sums`."""
    for c in range(len(sums)):
        for a in range(width):
            for b in range(0 if correlated else a, a + 1):
                place, total = _pair(a, b) if correlated else a, 0.0
                for tally in range(TALLIES):
                    total += gaps.tallies[c, place, tally]
                    gaps.tallies[c, place, tally] = 0.0
                total = total if correlated else total / factors[c, VARIANCE, a]
                sums[c, VARIANCE if a == b else CROSS + a, b] += total
