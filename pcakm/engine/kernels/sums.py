"""Sums over the rows of each cluster, and along each row."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel


@kernel
def move_to_means(
    columns: Floats, weights: Floats, labels: Ints, centres: Floats, masses: Floats
) -> None:
    """Move each centre to its cluster's mean, and set its mass. An empty cluster's stays put.

    Rows are added in order, as R adds them, but as offsets from the centre, for precision.
    """
    k, width = centres.shape
    sums, rows = np.zeros((k, width)), np.uint64(len(labels))
    for c in range(k):
        masses[c] = 0.0
    # Four columns at a time, so that an addition need not wait for the one before it.
    for d in range(0, width + 1, 4):
        for i in range(rows):
            own, weight = np.uint64(labels[i]), weights[i]
            for step in range(4):
                if d + step < width:
                    sums[own, d + step] += weight * (columns[d + step, i] - centres[own, d + step])
            if d + 4 > width:
                masses[own] += weight
    for c in range(k):
        for d in range(width if masses[c] else 0):
            centres[c, d] += sums[c, d] / masses[c]


def cluster_means(columns: Floats, weights: Floats, labels: Ints, k: int) -> tuple[Floats, Floats]:
    """The weighted mean and total weight of each of `k` clusters. An empty one's mean is NaN."""
    means, masses = np.zeros((k, len(columns))), np.empty(k)
    move_to_means(columns, weights, labels, means, masses)
    means[masses == 0] = np.nan
    return means, masses


@kernel
def add_squares(columns: Floats, weights: Floats, labels: Ints, means: Floats, out: Floats) -> None:
    """Add to `out` each cluster's weighted squared deviations from its mean, column by column."""
    width = len(columns)
    for d in range(0, width, 4):
        for i in range(len(labels)):
            own, weight = np.uint64(labels[i]), weights[i]
            for step in range(4):
                if d + step < width:
                    offset = columns[d + step, i] - means[own, d + step]
                    out[own, d + step] += weight * (offset * offset)


@kernel
def fill_keys(columns: Floats, origin: Floats, slopes: Floats, gaps: Floats, keys: Floats) -> None:
    """Project each row on `slopes`. Unlike in a matrix product, equal rows round alike."""
    for i in range(len(keys)):
        keys[i] = 0.0
    for d in range(len(columns)):
        low, slope, gap = origin[d], slopes[d], gaps[d]
        for i in range(len(keys)):
            term = (columns[d, i] - low) * slope
            keys[i] += term if term == term else gap
