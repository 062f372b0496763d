"""One step of Lloyd's iteration: give each row to its nearest centre, then take the means."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints, Labels
from pcakm.engine.jit import kernel, routine
from pcakm.engine.kernels.distances import nearest_two
from pcakm.engine.kernels.lanes import (
    LANES,
    equal,
    first,
    less,
    load,
    plus_product,
    repeat,
    store,
    total,
    where,
)

NO_LABEL = -1
EMPTIED = 1e-10  # of a cluster's mass: when no more is left, it may be only a rounding error
_BATCH = 256  # rows that are still in the cache when they are added up
_COLUMNS = 56  # added up at a time; the cache cannot follow many more
# Up to this many centres and values in them, it is quicker to add all the rows to every cluster
# than each row to its own.
_FEW, _FEW_VALUES = 12, 240


@kernel
def lloyd_step(
    columns: Floats,
    weights: Floats,
    labels: Labels,
    centres: Floats,
    masses: Floats,
    closeness: Floats,
) -> tuple[float, float]:
    """Take one step in place. Returns the new WCSS, and how far moving the centres lowered it.

    Only rows that change cluster are added up, so `centres` and `masses` must be those of `labels`.
    To start from any centres, give every row NO_LABEL and every cluster a mass of 0. An empty
    cluster's centre stays where it is. `closeness`, unless it is empty, receives each row's least
    squared distance divided by the second least, which is 1 on a boundary.
    """
    k, width = centres.shape
    sums = np.zeros((k, width + 1))  # the weighted offsets from each centre, then the weights
    before, shares = np.empty(_BATCH, labels.dtype), np.empty((min(k, _FEW), _BATCH))
    moves, signed = np.empty((2 * _BATCH, 2), np.int64), np.empty(2 * _BATCH)
    squares = repeat(0.0)
    for begin in range(0, len(labels), _BATCH):
        end = min(begin + _BATCH, len(labels))
        for start in range(begin, end, LANES):
            label, least, second = nearest_two(columns, start, centres, False)
            squares = squares + load(weights, start) * least
            if len(closeness):
                store(closeness, start, least / second)
            store(before, start - begin, load(labels, start))
            store(labels, start, label)
        if before[0] == NO_LABEL and k <= _FEW and centres.size <= _FEW_VALUES:
            _add_all(columns, weights, labels, begin, end, centres, sums, shares)
        else:
            _add_changed(columns, weights, labels, begin, end, centres, sums, before, moves, signed)
    gain = 0.0
    for c in range(k):
        mass = masses[c] + sums[c, width]
        masses[c] = mass if mass > EMPTIED * masses[c] else 0.0
        for d in range(width if masses[c] else 0):
            centres[c, d] += sums[c, d] / mass
            gain += sums[c, d] * (sums[c, d] / mass)
    return max(total(squares) - gain, 0.0), gain


@routine
def _add_changed(
    columns: Floats,
    weights: Floats,
    labels: Labels,
    begin: int,
    end: int,
    centres: Floats,
    sums: Floats,
    before: Labels,
    moves: Ints,
    signed: Floats,
) -> None:
    """Move each row whose label has changed from its old cluster's sums to its new one's."""
    width = centres.shape[1]
    count = 0
    for start in range(begin, end, LANES):
        kept = equal(load(labels, start), load(before, start - begin))
        changed = less(0.0, load(weights, start)) & ~kept
        while changed:
            i = np.uint64(start + first(changed))  # unsigned, which spares numba a check
            source = before[np.uint64(start - begin + first(changed))]
            changed &= changed - 1
            moves[count, 0], moves[count, 1], signed[count] = i, labels[i], weights[i]
            moves[count + 1, 0], moves[count + 1, 1], signed[count + 1] = i, source, -weights[i]
            count += 1 if source == NO_LABEL else 2
    for low in range(0, width, _COLUMNS):
        for move in range(count):
            i, c, w = np.uint64(moves[move, 0]), np.uint64(moves[move, 1]), signed[move]
            sums[c, width] += w if low == 0 else 0.0
            for d in range(np.uint64(low), np.uint64(min(low + _COLUMNS, width))):
                sums[c, d] += w * (columns[d, i] - centres[c, d])


@routine
def _add_all(
    columns: Floats,
    weights: Floats,
    labels: Labels,
    begin: int,
    end: int,
    centres: Floats,
    sums: Floats,
    shares: Floats,
) -> None:
    """Add every row to every cluster's sums, with a weight of 0 in all but its own."""
    k, width = centres.shape
    present = 0  # a bit for each cluster; sorted rows have few in a batch
    for c in range(k):
        mass = repeat(0.0)
        for start in range(begin, end, LANES):
            share = where(equal(load(labels, start), c), load(weights, start), 0.0)
            store(shares[c], start - begin, share)
            mass = mass + share
        sums[c, width] += total(mass)
        present |= (total(mass) > 0) << c
    for d in range(width):
        left = present
        while left:
            c, offsets = first(left), repeat(0.0)
            left &= left - 1
            for start in range(begin, end, LANES):
                offset = load(columns[d], start) - centres[c, d]
                offsets = plus_product(offsets, load(shares[c], start - begin), offset)
            sums[c, d] += total(offsets)


@routine
def restart(labels: Labels, masses: Floats) -> None:
    """Forget the clusters, so that the next step may start from any centres."""
    for i in range(len(labels)):
        labels[i] = NO_LABEL
    for c in range(len(masses)):
        masses[c] = 0.0
