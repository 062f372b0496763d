"""The paper's numerical elbow."""

import numpy as np

from pcakm.engine.arrays import Floats


def curvature(explained: Floats) -> Floats:
    """The curvature of explained variance against k = 1, 2, ..., drawn in the unit square.

    It uses central differences, so both ends are NaN, and is scaled to a maximum of one.
    """
    bend = np.full(len(explained), np.nan)
    if len(explained) < 3:
        return bend
    height, step = explained / explained[-1], 1 / (len(explained) - 1)
    slope = (height[2:] - height[:-2]) / (2 * step)
    bend[1:-1] = -np.diff(height, 2) / step**2 / (1 + slope**2) ** 1.5
    peak = np.nanmax(bend)
    return bend / peak if peak > 0 else bend


def peak_k(scores: Floats) -> int:
    """The k with the highest of `scores`, which run from k = 1; the last k if none has a score."""
    return len(scores) if np.isnan(scores).all() else int(np.nanargmax(scores)) + 1
