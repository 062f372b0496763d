"""The two halves of a pass over the rows: tally them all, then settle those near a boundary."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel
from pcakm.engine.kernels.distances import find_nearest
from pcakm.engine.kernels.sums import add_up
from pcakm.k_means.kernels.hartigan import sweep

_STRIDE = 1024  # rows that are still in the cache when their sums are taken


@kernel
def tally(
    columns: Floats,
    weights: Floats,
    first: int,
    centres: Floats,
    ratio: float,
    sums: Floats,
    squares: Floats,
    near: Ints,
) -> int:
    """Add the rows from `first` on to the `sums` and `squares` of their nearest centres.

    `near` has a column for each row to visit. It receives the position and label of those whose
    squared distance exceeds `ratio` times that to the runner-up. Returns how many they are.
    """
    labels, gaps = np.empty(_STRIDE, np.int64), np.empty((2, _STRIDE))
    found = np.uint64(0)
    for start in range(first, first + near.shape[1], _STRIDE):
        count = min(_STRIDE, first + near.shape[1] - start)
        find_nearest(columns, start, centres, labels[:count], gaps)
        add_up(columns, weights, start, labels[:count], centres, sums)
        weight = weights[start:]
        for i in range(count):
            squares[np.uint64(labels[i])] += weight[i] * gaps[0, i]
            near[0, found], near[1, found] = start + i, labels[i]
            found += np.uint64(gaps[0, i] > ratio * gaps[1, i])
    return int(np.int64(found))


@kernel
def settle(
    columns: Floats,
    weights: Floats,
    labels: Ints,
    centres: Floats,
    masses: Floats,
    enough: float,
    limit: int,
) -> float:
    """Sweep up to `limit` times, until a sweep gains no more than `enough`. Returns the gain."""
    total = 0.0
    for _ in range(limit):
        gain = sweep(columns, weights, labels, centres, masses)[1]
        total += gain
        if gain <= enough:
            break
    return total
