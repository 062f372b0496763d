"""Sums over the rows of each cluster."""

import numpy as np

from pcakm.kernels.jit import Floats, Ints, kernel


@kernel
def add_up(
    columns: Floats, weights: Floats, labels: Ints, origins: Floats, masses: Floats, sums: Floats
) -> None:
    """Set each cluster's total weight, and its weighted sum of rows less the cluster's origin.

    Rows are added in order, as R adds them. An origin near the cluster keeps the sum precise.
    """
    k, width = sums.shape
    for c in range(k):
        masses[c] = 0.0
        for d in range(width):
            sums[c, d] = 0.0
    for i in range(len(labels)):
        masses[np.uint64(labels[i])] += weights[i]
    # Four columns at a time, so that an addition need not wait for the one before it.
    for d in range(0, width - 3, 4):
        for i in range(len(labels)):
            own, weight = np.uint64(labels[i]), weights[i]
            sums[own, d] += weight * (columns[d, i] - origins[own, d])
            sums[own, d + 1] += weight * (columns[d + 1, i] - origins[own, d + 1])
            sums[own, d + 2] += weight * (columns[d + 2, i] - origins[own, d + 2])
            sums[own, d + 3] += weight * (columns[d + 3, i] - origins[own, d + 3])
    for d in range(width - width % 4, width):
        for i in range(len(labels)):
            own = np.uint64(labels[i])
            sums[own, d] += weights[i] * (columns[d, i] - origins[own, d])


@kernel
def find_means(
    columns: Floats, weights: Floats, labels: Ints, means: Floats, masses: Floats
) -> None:
    """Set each cluster's weighted mean and total weight. An empty cluster's mean is NaN."""
    add_up(columns, weights, labels, np.zeros(means.shape), masses, means)
    for c in range(len(means)):
        for d in range(means.shape[1]):
            means[c, d] /= masses[c]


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
    sums = np.empty(centres.shape)
    add_up(columns, weights, labels, centres, masses, sums)
    for c in range(len(centres)):
        if masses[c] > 0:
            for d in range(centres.shape[1]):
                centres[c, d] += sums[c, d] / masses[c]


@kernel
def add_squares(columns: Floats, weights: Floats, labels: Ints, means: Floats, out: Floats) -> None:
    """Add to `out` each cluster's weighted squared deviations from its mean, column by column."""
    for d in range(len(columns)):
        for i in range(len(labels)):
            own = np.uint64(labels[i])
            out[own, d] += weights[i] * (columns[d, i] - means[own, d]) ** 2
