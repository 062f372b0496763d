"""One step of Lloyd's iteration: give each row to its nearest centre, then take the means."""

import numpy as np

from pcakm.engine.arrays import Floats, Labels
from pcakm.engine.jit import kernel, routine
from pcakm.engine.kernels.distances import nearest_two
from pcakm.engine.kernels.lanes import LANES, equal, first, lane, less, load, repeat, store, total

NO_LABEL = -1
EMPTIED = 1e-10  # of a cluster's mass: when no more is left, it may be only a rounding error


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
    shifts, arrivals = np.zeros((k, width)), np.zeros(k)
    squares = repeat(0.0)
    for start in range(0, len(labels), LANES):
        label, least, second = nearest_two(columns, start, centres)
        weight = load(weights, start)
        squares = squares + weight * least
        if len(closeness):
            store(closeness, start, least / second)
        changed = less(0.0, weight) & ~equal(label, load(labels, start))
        if not changed:
            continue
        while changed:
            i = np.uint64(start + first(changed))  # unsigned, which spares numba a check
            source, target, w = labels[i], np.uint64(lane(label, first(changed))), weights[i]
            changed &= changed - 1
            arrivals[target] += w
            for d in range(width):
                shifts[target, d] += w * (columns[d, i] - centres[target, d])
            if source != NO_LABEL:
                arrivals[source] -= w
                for d in range(width):
                    shifts[source, d] -= w * (columns[d, i] - centres[source, d])
        store(labels, start, label)
    gain = 0.0
    for c in range(k):
        mass = masses[c] + arrivals[c]
        masses[c] = mass if mass > EMPTIED * masses[c] else 0.0
        for d in range(width if masses[c] else 0):
            centres[c, d] += shifts[c, d] / mass
            gain += shifts[c, d] * (shifts[c, d] / mass)
    return max(total(squares) - gain, 0.0), gain


@routine
def restart(labels: Labels, masses: Floats) -> None:
    """Forget the clusters, so that the next step may start from any centres."""
    for i in range(len(labels)):
        labels[i] = NO_LABEL
    for c in range(len(masses)):
        masses[c] = 0.0
