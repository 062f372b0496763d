"""Hartigan's method: a row changes cluster whenever that lowers the sum of squares.

Moving a row of weight w from cluster a to cluster b gains
w (m_a d_a / (m_a - w) - m_b d_b / (m_b + w)), for masses m and squared distances d. A partition
with no such move is also one that Lloyd's iteration keeps; the converse is false.
"""

import numpy as np

from pcakm.engine.arrays import Floats, Labels
from pcakm.engine.jit import kernel, routine
from pcakm.engine.kernels.distances import distance_pair
from pcakm.engine.kernels.lanes import (
    LANES,
    Flags,
    Lanes,
    equal,
    first,
    less,
    load,
    repeat,
    store,
    total,
    where,
)
from pcakm.k_means.kernels.lloyd import EMPTIED

_BATCH = 32  # rows that are offered their moves together, whatever the processor
_SURE = 1 - 1e-12  # a move must gain more than rounding could, or ties would cycle


@kernel
def sweep(
    columns: Floats, weights: Floats, labels: Labels, centres: Floats, masses: Floats
) -> tuple[float, float]:
    """Offer every row one move, in place. Returns the rows' sum of squares, and the gain.

    The rows may be any part of the table that `centres` and `masses` describe. The sum of squares
    is exact when nothing moves.
    """
    width, rivals = centres.shape[1], np.empty(_BATCH, labels.dtype)
    squares, gain = repeat(0.0), 0.0
    for begin in range(0, len(labels), _BATCH):
        tempted = 0
        for start in range(begin, min(begin + _BATCH, len(labels)), LANES):
            own, rival, flags = _offers(columns, weights, labels, start, centres, masses)
            squares, tempted = squares + own, tempted | flags << (start - begin)
            store(rivals, start - begin, rival)
        while tempted:  # each is checked afresh, since a move shifts two centres
            i = np.uint64(begin + first(tempted))
            source, target = np.uint64(labels[i]), np.uint64(rivals[np.uint64(first(tempted))])
            tempted &= tempted - 1
            w = weights[i]
            left, joined = masses[source] - w, masses[target] + w
            to_source = to_target = 0.0
            for d in range(width):
                from_source = columns[d, i] - centres[source, d]
                from_target = columns[d, i] - centres[target, d]
                to_source += from_source * from_source
                to_target += from_target * from_target
            push, pull = w / left, w / joined
            saved, spent = to_source * masses[source] * push, to_target * masses[target] * pull
            if spent < saved * _SURE and left > EMPTIED * masses[source]:
                for d in range(width):
                    centres[source, d] -= push * (columns[d, i] - centres[source, d])
                    centres[target, d] += pull * (columns[d, i] - centres[target, d])
                masses[source], masses[target], labels[i] = left, joined, target
                gain += saved - spent
    return total(squares), gain


@routine
def _offers(
    columns: Floats, weights: Floats, labels: Labels, start: int, centres: Floats, masses: Floats
) -> tuple[Lanes, Lanes, Flags]:
    """Rows' weighted squares, the cluster that each could join most cheaply, and which gain."""
    label, weight = load(labels, start), load(weights, start)
    own = own_mass = rival = following = repeat(0.0)
    cheapest = repeat(np.inf)
    for c in range(len(centres)):
        distance = following
        if c % 2 == 0:
            distance, following = distance_pair(columns, start, centres, c, False)
        inside = equal(label, c)
        own, own_mass = where(inside, distance, own), where(inside, masses[c], own_mass)
        joining = where(inside, np.inf, distance * (masses[c] / (masses[c] + weight)))
        cheaper = less(joining, cheapest)
        cheapest, rival = where(cheaper, joining, cheapest), where(cheaper, c, rival)
    gaining = less(0.0, weight) & less(cheapest * (own_mass - weight), own * own_mass)
    return weight * own, rival, gaining
