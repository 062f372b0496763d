"""Sums over the rows of each cluster."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel
from pcakm.engine.kernels.distances import ZERO


@kernel
def add_up(
    columns: Floats, weights: Floats, first: int, labels: Ints, origins: Floats, sums: Floats
) -> None:
    """Add each row from `first` on, less its cluster's origin, to the cluster's weighted sums.

    The last column of `sums` takes the weight itself. Rows are added in order, as R adds them.
    An origin near the cluster keeps the sums precise.
    """
    width, offset = origins.shape[1], np.uint64(first)
    # Several columns at a time, so that an addition need not wait for the one before it.
    for d in range(0, width - 3, 4):
        for place in range(np.uint64(len(labels))):
            i, own = offset + place, np.uint64(labels[place])
            weight = weights[i]
            sums[own, d] += weight * (columns[d, i] - origins[own, d])
            sums[own, d + 1] += weight * (columns[d + 1, i] - origins[own, d + 1])
            sums[own, d + 2] += weight * (columns[d + 2, i] - origins[own, d + 2])
            sums[own, d + 3] += weight * (columns[d + 3, i] - origins[own, d + 3])
    d = width - width % 4
    for place in range(np.uint64(len(labels))):
        i, own = offset + place, np.uint64(labels[place])
        weight = weights[i]
        sums[own, width] += weight
        if d < width:
            sums[own, d] += weight * (columns[d, i] - origins[own, d])
        if d + 1 < width:
            sums[own, d + 1] += weight * (columns[d + 1, i] - origins[own, d + 1])
        if d + 2 < width:
            sums[own, d + 2] += weight * (columns[d + 2, i] - origins[own, d + 2])


@kernel
def find_means(
    columns: Floats, weights: Floats, labels: Ints, means: Floats, masses: Floats
) -> None:
    """Set each cluster's weighted mean and total weight. An empty cluster's mean is NaN."""
    k, width = means.shape
    sums = np.zeros((k, width + 1))
    add_up(columns, weights, ZERO, labels, np.zeros((k, width)), sums)
    for c in range(k):
        masses[c] = sums[c, width]
        for d in range(width):
            means[c, d] = sums[c, d] / masses[c]


def cluster_means(columns: Floats, weights: Floats, labels: Ints, k: int) -> tuple[Floats, Floats]:
    """The weighted mean and total weight of each of `k` clusters."""
    means, masses = np.empty((k, len(columns))), np.empty(k)
    find_means(columns, weights, labels, means, masses)
    return means, masses


@kernel
def move_to_means(
    columns: Floats, weights: Floats, labels: Ints, centres: Floats, masses: Floats
) -> None:
    """Move each centre to its cluster's mean, and set its mass. An empty cluster's stays put."""
    k, width = centres.shape
    sums = np.zeros((k, width + 1))
    add_up(columns, weights, ZERO, labels, centres, sums)
    for c in range(k):
        masses[c] = sums[c, width]
        if masses[c] > 0:
            for d in range(width):
                centres[c, d] += sums[c, d] / masses[c]


@kernel
def add_squares(columns: Floats, weights: Floats, labels: Ints, means: Floats, out: Floats) -> None:
    """Add to `out` each cluster's weighted squared deviations from its mean, column by column."""
    for d in range(len(columns)):
        for i in range(len(labels)):
            own = np.uint64(labels[i])
            out[own, d] += weights[i] * (columns[d, i] - means[own, d]) ** 2
