"""Hartigan's single moves: a row changes cluster whenever that lowers the sum of squares.

Moving a row of weight w from cluster a to cluster b gains
w (m_a d_a / (m_a - w) - m_b d_b / (m_b + w)), for masses m and squared distances d. A partition
with no such move is also one that Lloyd's iteration keeps; the converse is false.
"""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel
from pcakm.engine.kernels.distances import TILE, fill_distances

_SURE = 1 - 1e-12  # a move must gain more than rounding could, or ties would cycle
_ALONE = 1e-10  # a row that leaves less than this share of the mass behind is its whole cluster


@kernel
def sweep(
    columns: Floats, weights: Floats, labels: Ints, centres: Floats, masses: Floats
) -> tuple[float, float]:
    """Offer every row one move, in place. Returns the rows' sum of squares, and the gain.

    The rows may be any part of the table that `centres` and `masses` describe. The sum of squares
    is exact when nothing moves.
    """
    k, width = centres.shape
    distances = np.empty((k, TILE))
    leaving = np.empty(TILE)
    promise = np.empty(TILE)
    cost = gain = 0.0
    for start in range(0, len(labels), TILE):
        count = min(TILE, len(labels) - start)
        label, weight = labels[start : start + count], weights[start : start + count]
        fill_distances(columns, start, count, centres, distances)
        for i in range(count):
            own = np.uint64(label[i])
            cost += weight[i] * distances[own, i]
            leaving[i] = distances[own, i] * masses[own] / (masses[own] - weight[i])
            distances[own, i] = np.inf
            promise[i] = 0.0
        # Screen the whole tile in vector form; few rows pass, and those are checked afresh.
        for c in range(k):
            mass = masses[c]
            for i in range(count):
                edge = leaving[i] * (mass + weight[i]) - distances[c, i] * mass
                promise[i] = edge if edge > promise[i] else promise[i]
        for i in range(count):
            if promise[i] == 0.0:
                continue
            source, w = label[i], weight[i]
            left = masses[source] - w
            if left <= _ALONE * masses[source]:
                continue
            target, least = source, np.inf
            for c in range(k):
                joining = distances[c, i] * masses[c] / (masses[c] + w)
                if joining < least and c != source:
                    target, least = c, joining
            to_source = to_target = 0.0
            for d in range(width):
                to_source += (columns[d, start + i] - centres[source, d]) ** 2
                to_target += (columns[d, start + i] - centres[target, d]) ** 2
            joined = masses[target] + w
            saved, spent = to_source * masses[source] / left, to_target * masses[target] / joined
            if spent < saved * _SURE:
                push, pull = w / left, w / joined
                for d in range(width):
                    centres[source, d] -= push * (columns[d, start + i] - centres[source, d])
                    centres[target, d] += pull * (columns[d, start + i] - centres[target, d])
                masses[source], masses[target] = left, joined
                label[i] = target
                gain += w * (saved - spent)
    return cost, gain
