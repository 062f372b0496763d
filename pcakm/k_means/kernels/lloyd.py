"""Lloyd's textbook iteration."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel
from pcakm.engine.kernels.distances import ZERO, find_nearest
from pcakm.engine.kernels.sums import find_means


@kernel
def lloyd_steps(columns: Floats, weights: Floats, centres: Floats, labels: Ints, limit: int) -> int:
    """Assign and average, in place, and return how many of `limit` steps changed a label.

    Start with labels of -1; call again to go on. A cluster that empties keeps a NaN centre.
    """
    fresh = np.empty(len(labels), np.int64)
    gaps = np.empty((2, len(labels)))
    masses = np.empty(len(centres))
    for step in range(limit):
        find_nearest(columns, ZERO, centres, fresh, gaps)
        changes = 0
        for i in range(len(labels)):
            changes += fresh[i] != labels[i]
            labels[i] = fresh[i]
        if changes == 0:
            return step
        find_means(columns, weights, labels, centres, masses)
    return limit
