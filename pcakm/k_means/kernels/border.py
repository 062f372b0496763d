"""Hartigan's method on the border: the rows that lie nearest to a boundary between clusters.

They are nearly the only rows that move, so a sweep over them does the work of a pass over all.
"""

import numpy as np

from pcakm.engine.arrays import Floats, Ints, Labels
from pcakm.engine.jit import kernel
from pcakm.k_means.kernels.hartigan import sweep

_PROBED = 50  # rows of the border, which fix its width to within a sixth
_HALVINGS = 16  # of the range of closeness, which is 0 to 1


@kernel
def border_limit(closeness: Floats, share: float) -> float:
    """The closeness that about `share` of the rows exceed."""
    stride = max(1, int(len(closeness) * share) // _PROBED)
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle, above = (low + high) / 2, 0
        for i in range(len(closeness) // stride):
            above += closeness[np.uint64(i * stride)] > middle
        low, high = (middle, high) if above * stride > share * len(closeness) else (low, middle)
    return low


@kernel
def settle(
    columns: Floats,
    weights: Floats,
    labels: Labels,
    centres: Floats,
    masses: Floats,
    border: Ints,
    enough: float,
    sweeps: int,
) -> float:
    """Sweep the rows at `border`, in place, until a sweep gains no more than `enough`.

    Returns the whole gain.
    """
    count, width = len(border), centres.shape[1]
    near, near_weights = np.empty((width, count)), np.empty(count)
    near_labels = np.empty(count, labels.dtype)
    for d in range(width):
        for place in range(count):
            near[d, place] = columns[d, np.uint64(border[place])]
    for place in range(count):
        near_weights[place], near_labels[place] = weights[border[place]], labels[border[place]]
    gained = 0.0
    for _ in range(sweeps):
        gain = sweep(near, near_weights, near_labels, centres, masses)[1]
        gained += gain
        if gain <= enough:
            break
    for place in range(count):
        labels[border[place]] = near_labels[place]
    return gained
