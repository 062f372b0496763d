"""Exact k-means for one column, by dynamic programming (Wang and Song 2011)."""

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.rows import Block
from pcakm.engine.threads import checkpoint
from pcakm.k_means.kernels.segments import add_segment


class OneColumn:
    """The optimal centres of a one-column block, for every k up to `k_max`."""

    def __init__(self, block: Block, k_max: int) -> None:
        order = np.argsort(block.columns[0])
        self._values, self._weights = block.columns[0, order], block.weights[order]
        centred = self._values - self._values[len(order) // 2]
        mass = np.append(0.0, np.cumsum(self._weights))
        moment = np.append(0.0, np.cumsum(self._weights * centred))
        between = np.append(0.0, moment[1:] ** 2 / mass[1:])
        self._cuts = [np.zeros(len(mass), np.int32)]
        for segments in range(1, min(k_max, len(order))):
            checkpoint()
            before, between, cuts = between, np.empty_like(between), self._cuts[-1].copy()
            before[:segments] = -np.inf  # no segment may be empty
            add_segment(mass, moment, before, between, cuts)
            self._cuts.append(cuts)

    def centres(self, k: int) -> Floats:
        """The best `k` centres, as a column. Past the number of values, they repeat."""
        edges = [len(self._values)]
        for cuts in reversed(self._cuts[:k]):
            edges.append(int(cuts[edges[-1]]))
        starts = edges[:0:-1]
        sums = np.add.reduceat(self._weights * self._values, starts)
        return np.resize(sums / np.add.reduceat(self._weights, starts), (k, 1))
