"""MacQueen's iteration, in which the centres follow each row that moves."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel
from pcakm.r.kernels.hartigan_wong import row_distance


@kernel
def macqueen_moves(
    columns: Floats, centres: Floats, sizes: Floats, labels: Ints, done: int, pause: int
) -> int:
    """Move rows `done` to `pause` in turn to their nearest centres, and return how many moved."""
    moves = 0
    for row in range(done, pause):
        i = np.uint64(row)
        old = new = np.uint64(labels[i])
        least = np.inf
        for cluster in range(len(centres)):
            c = np.uint64(cluster)
            distance = row_distance(columns, i, centres, c)
            if distance < least:
                new, least = c, distance
        if new != old:
            moves += 1
            labels[i] = new
            sizes[old] -= 1
            sizes[new] += 1
            for d in range(len(columns)):
                centres[old, d] += (centres[old, d] - columns[d, i]) / sizes[old]
                centres[new, d] += (columns[d, i] - centres[new, d]) / sizes[new]
    return moves


@kernel
def add_squares_by_row(columns: Floats, centres: Floats, labels: Ints, sums: Floats) -> None:
    """Add each cluster's squared deviations to `sums`, as R does after MacQueen and Lloyd."""
    for i in range(len(labels)):
        own = np.uint64(labels[i])
        total = sums[own]
        for d in range(len(columns)):
            gap = columns[d, i] - centres[own, d]
            total += gap * gap
        sums[own] = total
