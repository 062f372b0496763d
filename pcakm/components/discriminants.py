"""The plane that best separates given groups: Fisher's discriminants, with a ridge."""

import numpy as np

from pcakm.components.pca import leading_signs, leading_span
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.moments import group_moments
from pcakm.engine.rows import Block
from pcakm.engine.threads import serial_blas

# Added to the variances within the groups, so that a variable which fixes the group does not
# shrink it to a line. Levels often do, so theirs is as large as their whole variance.
_NUMBER_RIDGE, _LEVEL_RIDGE = 0.02, 1.0
_SLIGHT = 0.02  # a second discriminant with less of the separation shows only noise
# With few rows for each variable, some plane separates any groups, even of noise. So the plane of
# a wide table is sought among its leading components.
_ROWS_PER_DIMENSION, _MOST_DIMENSIONS = 8, 100


def separating_plane(block: Block, labels: Ints, numeric: int) -> tuple[Floats, Floats]:
    """The rows on one or two axes, and each discriminant's share of the separation.

    The block holds two groups or more, in `numeric` variables and then levels, all standardised.
    If one discriminant is enough, the second axis is the direction of the greatest spread that the
    first leaves. Both are in units of their standard deviation within the groups.
    """
    weights = block.weights / block.weights.sum()
    labels = np.unique(labels, return_inverse=True)[1]
    rows = np.ascontiguousarray(block.columns - (block.columns @ weights)[:, None])
    groups = group_moments(Block(rows, weights), labels, int(labels.max()) + 1)
    means = groups.means.T
    ridges = np.where(np.arange(len(rows)) < numeric, _NUMBER_RIDGE, _LEVEL_RIDGE)
    most = int(np.clip(block.weights.sum() / _ROWS_PER_DIMENSION, 4, _MOST_DIMENSIONS))
    with serial_blas():
        if len(rows) > most:
            span = _leading_axes(Block(rows, weights), most)
            rows, means = span.T @ rows, span.T @ means
            ridge = span.T * ridges @ span
        else:
            ridge = np.diag(ridges)
        inside = rows - means[:, labels]
        root = np.linalg.cholesky(inside * weights @ inside.T + ridge)
        between = _pairwise_scatter(np.linalg.solve(root, means), groups.masses)
        turn, strengths, _ = np.linalg.svd(between, hermitian=True)
        shares = strengths[:2] / strengths.sum()
        shares = shares[: 1 + int(len(shares) > 1 and shares[1] >= _SLIGHT)]
        axes = np.linalg.solve(root.T, turn[:, : len(shares)])
        if len(shares) == 1:
            axes = np.column_stack([axes, *_remaining_spread(rows, weights, axes[:, 0])])
    scores = axes.T @ rows
    deviations = np.sqrt((axes.T @ inside) ** 2 @ weights)
    scores /= np.fmax(deviations, 0.01 * np.sqrt(scores**2 @ weights))[:, None]
    return scores * leading_signs(block.columns * weights @ scores.T)[:, None], shares


def _leading_axes(centred: Block, count: int) -> Floats:
    rough = leading_span(centred, min(2 * count + 10, len(centred.columns)), 0).basis
    assert rough is not None
    root = rough.T @ centred.columns * np.sqrt(centred.weights)
    return rough @ np.linalg.eigh(root @ root.T)[1][:, -count:]


def _pairwise_scatter(means: Floats, masses: Floats) -> Floats:
    """The scatter of whitened means, with the weights of Loog, Duin and Haeb-Umbach (2001).

    A pair counts by how well it can be told apart, not by its squared distance. Otherwise one
    remote group would take the plane, and the others would lie on top of each other.
    """
    from scipy.spatial.distance import pdist, squareform
    from scipy.special import erf

    apart = np.fmax(pdist(means.T), 1e-9)
    pairs = squareform(erf(apart / 8**0.5) / apart**2) * np.outer(masses, masses)
    return means @ (np.diag(pairs.sum(axis=0)) - pairs) @ means.T


def _remaining_spread(rows: Floats, weights: Floats, axis: Floats) -> list[Floats]:
    """The first component of what is left of the rows after regression on `axis`, if any is."""
    covariances = rows * weights @ rows.T
    shared = covariances @ axis
    variances, vectors = np.linalg.eigh(covariances - np.outer(shared, shared) / (axis @ shared))
    if variances[-1] < 1e-9 * np.trace(covariances):
        return []
    return [vectors[:, -1] - axis * (vectors[:, -1] @ shared) / (axis @ shared)]
