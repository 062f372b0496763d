"""Gaps by likelihood (Ghahramani and Jordan 1994): a row counts by the values that it has.

Given its values, a row's gaps are Gaussian, with the inverse of their own part of the precision
matrix as covariance. That part is small, and the rows of a tile invert theirs side by side.

Rows are sorted by their *pattern* of gaps. Where a tile has few patterns, a mask for each moves
numbers between columns and gaps; where it has many, they are moved row by row.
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
    exponent,
    known,
    load,
    log,
    mantissa,
    store,
)
from pcakm.mixture.kernels.layout import CROSS, MEAN, VARIANCE

_PULL, _OWN_PULL, _SPARE = range(3)
SCRATCH = 3
TALLIES = 4  # neighbouring rows have the same gaps, and would queue to add to one total
FEW_PATTERNS = 12  # a mask costs about a twelfth of a loop over the rows


class Gaps(NamedTuple):
    """Where the gaps of some tiles are, and room to work on one tile.

    A row with fewer gaps than its tile's most is given some in columns past the last. These are
    independent of the rest, and their density at the mean is 1, so they change nothing. Arrays
    over pairs, of columns or of gaps, hold the lower triangle row by row.
    """

    counts: Ints  # (tiles,): the most gaps in a row
    columns: Any  # (tiles, most, LANES): each row's gaps, in rising order; unsigned
    firsts: Any  # (tiles, FEW_PATTERNS + 1): how many patterns, or 0 if many; each one's first row
    masks: Floats  # (1, FEW_PATTERNS, LANES): 1 in each pattern's rows
    places: Any  # (pairs of gaps, LANES): their pair of columns; unsigned
    precisions: Floats  # (k, width, width)
    packed: Floats  # (k, pairs of columns): the same, with the columns past the last
    tallies: Floats  # (k, pairs of columns, TALLIES): sums of `doubts`
    offsets: Floats  # (k, width + most, LANES): from each mean; a gap is at its conditional mean
    doubts: Floats  # (k, pairs of gaps, LANES): minus the covariances of the gaps
    incomplete: Any  # (tiles, width): whether a column has a gap
    # (k, 2, LANES): the squared distances by the values that the rows have, and what the gaps add
    # to the log of the peak density
    densities: Floats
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
        for a in range(width, gaps.offsets.shape[1] if correlated else 0):
            gaps.packed[c, _pair(a, a)] = math.tau


@routine
def _find_places(gaps: Gaps, t: int, count: int) -> None:
    """Fill `places` and `masks` for one tile."""
    columns, places, firsts = gaps.columns, gaps.places, gaps.firsts
    for i in range(count):
        for j in range(i + 1):
            pair = _pair(i, j)
            for lane in range(LANES):
                a = columns[t, i, lane]
                places[pair, lane] = (a * a + a >> 1) + columns[t, j, lane]
    end = LANES
    for pattern in range(firsts[t, 0] if count else 0, 0, -1):
        for lane in range(LANES):
            gaps.masks[0, pattern - 1, lane] = (lane >= firsts[t, pattern]) & (lane < end)
        end = firsts[t, pattern]


@routine
def fill_gaps(
    gaps: Gaps, tiles: Floats, t: int, factors: Floats, width: int, correlated: bool
) -> None:
    """Fill `offsets`, `doubts` and `densities` for one tile."""
    columns, firsts, masks, places = gaps.columns, gaps.firsts, gaps.masks, gaps.places
    precisions, packed, offsets, doubts = gaps.precisions, gaps.packed, gaps.offsets, gaps.doubts
    count, patterns, scratch = gaps.counts[t] if correlated else 0, firsts[t, 0], gaps.scratch
    _find_places(gaps, t, count)
    for c in range(len(factors)):
        distance = correction = every(0.0)
        for a in range(width):
            values = load(tiles, t, a)
            offset = known(values - factors[c, MEAN, a], 0.0)
            store(offsets, c, a, offset)
            if correlated:
                half = 0.5 * precisions[c, a, a] * offset
                for b in range(a):
                    half = half + precisions[c, a, b] * load(offsets, c, b)
                distance = distance + 2.0 * half * offset
            else:
                distance = distance + factors[c, VARIANCE, a] * offset * offset
                correction = correction + (1.0 - equal(values, values)) * packed[c, a]
        for a in range(width if count else 0):
            if gaps.incomplete[t, a]:
                pull = every(0.0)
                for b in range(width):
                    pull = pull + precisions[c, a, b] * load(offsets, c, b)
                store(scratch, _PULL, a, pull)
        for pair in range(_pair(count, 0)):
            entry = every(0.0)
            for s in range(patterns):
                entry = entry + load(masks, 0, s) * packed[c, places[pair, firsts[t, s + 1]]]
            store(doubts, c, pair, entry)
            for lane in range(0 if patterns else LANES):
                doubts[c, pair, lane] = packed[c, places[pair, lane]]
        for i in range(count):
            pull = every(0.0)
            for s in range(patterns):
                a = columns[t, i, firsts[t, s + 1]]
                pull = pull + load(masks, 0, s) * load(scratch, _PULL, a)
            store(scratch, _OWN_PULL, i, pull)
            for lane in range(0 if patterns else LANES):
                scratch[_OWN_PULL, i, lane] = scratch[_PULL, columns[t, i, lane], lane]
        if count:
            correction = 0.5 * (count * math.log(math.tau) - _invert(doubts, c, count, scratch))
        for i in range(count):
            mean = every(0.0)
            for j in range(count):
                mean = mean + load(doubts, c, _pair(i, j)) * load(scratch, _OWN_PULL, j)
            distance = distance + mean * load(scratch, _OWN_PULL, i)
            for s in range(patterns):
                a = columns[t, i, firsts[t, s + 1]]
                store(offsets, c, a, load(offsets, c, a) + load(masks, 0, s) * mean)
            if not patterns:
                store(scratch, _SPARE, 0, mean)
                for lane in range(LANES):
                    offsets[c, columns[t, i, lane], lane] += scratch[_SPARE, 0, lane]
        store(gaps.densities, c, 0, distance)
        store(gaps.densities, c, 1, correction)


@routine
def _invert(matrices: Floats, c: int, size: int, scratch: Floats) -> Lanes:
    """Sweep each row's matrix into minus its inverse. Returns its log determinant."""
    fraction, power = every(1.0), every(0.0)  # of the determinant, which could overflow if whole
    for s in range(size):
        pivot = load(matrices, c, _pair(s, s))
        fraction, power = fraction * mantissa(pivot), power + exponent(pivot)
        inverse = 1.0 / pivot
        for i in range(size):
            store(scratch, _SPARE, i, load(matrices, c, _pair(i, s)))
        for i in range(size):
            ratio, first = load(scratch, _SPARE, i) * inverse, _pair(i, 0)
            for j in range(0 if i == s else i + 1):
                swept = load(matrices, c, first + j) - ratio * load(scratch, _SPARE, j)
                store(matrices, c, first + j, swept)
            store(matrices, c, _pair(i, s), ratio)
        store(matrices, c, _pair(s, s), 0.0 - inverse)
    return log(fraction) + power * math.log(2.0)


@routine
def tally_doubts(
    gaps: Gaps, tiles: Floats, t: int, shares: Floats, at: int, width: int, correlated: bool
) -> None:
    """Sum the gaps' own covariance, which their conditional means leave out.

    For uncorrelated columns that is each column's variance, so only the gaps' mass is summed.
    """
    counts, firsts, masks, places = gaps.counts, gaps.firsts, gaps.masks, gaps.places
    tallies, doubts, scratch = gaps.tallies, gaps.doubts, gaps.scratch
    pairs = _pair(counts[t], 0) if correlated else 0
    for c in range(len(tallies) if counts[t] else 0):
        masses = load(tiles, t, tiles.shape[1] - 1) * load(shares, at, c)
        for a in range(0 if correlated else width):
            if gaps.incomplete[t, a]:
                values = load(tiles, t, a)
                tallies[c, a, 0] += dot(masses, 1.0 - equal(values, values))
        for s in range(firsts[t, 0] if pairs else 0):
            mass, lane = dot(masses, load(masks, 0, s)), firsts[t, s + 1]
            for pair in range(pairs):
                tallies[c, places[pair, lane], 0] -= mass * doubts[c, pair, lane]
        store(scratch, _SPARE, 0, masses)
        for pair in range(0 if firsts[t, 0] else pairs):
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
