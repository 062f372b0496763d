"""Squared distances from rows to centres, a tile of rows at a time.

The inner loops run along a column, so they vectorise at any width. Squares of differences are
added in column order, which is safe under a large offset and rounds exactly as R does.
"""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel

# A literal 0 passed between kernels has a type of its own, and would compile the callee again.
ZERO: int = np.int64(0)  # type: ignore[assignment]
TILE = 256  # rows whose distances to ten centres stay in the first-level cache


@kernel
def fill_distances(columns: Floats, start: int, count: int, centres: Floats, out: Floats) -> None:
    """Set `out[c, i]` to the squared distance from row `start + i` to centre `c`."""
    k, width = centres.shape
    first = np.uint64(start)  # unsigned indices spare numba its check for negative ones
    rows = np.uint64(count)
    for c in range(k):
        for i in range(rows):
            out[c, i] = 0.0
    for d in range(0, width - 3, 4):
        for c in range(k):
            c0, c1, c2, c3 = centres[c, d], centres[c, d + 1], centres[c, d + 2], centres[c, d + 3]
            for i in range(rows):
                e0 = columns[d, first + i] - c0
                e1 = columns[d + 1, first + i] - c1
                e2 = columns[d + 2, first + i] - c2
                e3 = columns[d + 3, first + i] - c3
                out[c, i] = out[c, i] + e0 * e0 + e1 * e1 + e2 * e2 + e3 * e3
    for d in range(width - width % 4, width):
        for c in range(k):
            c0 = centres[c, d]
            for i in range(rows):
                e0 = columns[d, first + i] - c0
                out[c, i] += e0 * e0


@kernel
def find_nearest(columns: Floats, first: int, centres: Floats, labels: Ints, gaps: Floats) -> None:
    """Give `labels` the nearest centre of each row from `first` on; the earlier centre on a tie.

    `gaps[0]` receives the squared distance to that centre, and `gaps[1]` to the next nearest.
    """
    distances = np.empty((len(centres), TILE))
    for start in range(0, len(labels), TILE):
        count = min(TILE, len(labels) - start)
        fill_distances(columns, first + start, count, centres, distances)
        label = labels[start : start + count]
        best = gaps[0, start : start + count]
        second = gaps[1, start : start + count]
        for i in range(count):
            label[i] = 0
            best[i] = np.inf
            second[i] = np.inf
        for c in range(len(centres)):
            for i in range(count):
                distance, least, runner_up = distances[c, i], best[i], second[i]
                nearer = distance < least
                loser = least if nearer else distance
                second[i] = loser if loser < runner_up else runner_up
                best[i] = distance if nearer else least
                label[i] += (c - label[i]) * nearer


def nearest(columns: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each row's nearest centre, and its squared distances to the nearest two."""
    labels = np.empty(columns.shape[1], np.int64)
    gaps = np.empty((2, len(labels)))
    find_nearest(columns, 0, np.ascontiguousarray(centres), labels, gaps)
    return labels, gaps
