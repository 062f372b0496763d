"""Lloyd's textbook iteration, which spares the rows that provably keep their cluster."""

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.distances import fill_distances, nearest
from pcakm.engine.kernels.sums import cluster_means
from pcakm.engine.rows import Block
from pcakm.engine.threads import checkpoint, turns
from pcakm.k_means.fit import Fit
from pcakm.k_means.kernels.border import border_limit
from pcakm.k_means.refine import BORDER_SHARE, MAX_STEPS, Clusters

_LONG = 4096  # rows; with fewer, a step on all of them costs less than finding the border
_FEWEST_STEPS = 3  # that the border should last for, to repay its copying


def lloyd(block: Block, centres: Floats) -> Fit:
    """A cluster that ends empty restarts at the worst-fitted row."""
    clusters, closeness = Clusters(block, centres), np.empty(len(block))
    centres, masses, repairs = clusters.centres, clusters.masses, 0
    for turn in turns(MAX_STEPS, "Lloyd's iteration"):
        before = centres.copy()
        if turn == 0 or len(block) <= _LONG:
            if _step_as_r(clusters):
                continue
        elif clusters.lloyd_step(closeness)[1] > 0:
            _step_on_border(clusters, before, closeness)
            continue
        if masses.all():
            return Fit(centres, repairs=repairs)
        misfit = nearest(block.columns, centres)[1]
        centres[masses.argmin()] = block.columns[:, misfit.argmax()]
        repairs += 1
        if misfit.max() == 0:  # fewer distinct rows than clusters, as a guide's scores may have
            return Fit(centres, repairs=repairs)
    return Fit(centres, converged=False, repairs=repairs)


def _step_as_r(clusters: Clusters) -> bool:
    """Take a step in R's arithmetic, and say whether a row moved.

    Ties are common at the start and in a short table, and they should fall as R's do.
    """
    block = clusters.block
    labels = nearest(block.columns, clusters.centres)[0]
    if np.array_equal(labels, clusters.labels):
        return False
    means, masses = cluster_means(block.columns, block.weights, labels, len(clusters.masses))
    clusters.labels[:], clusters.masses[:] = labels, masses
    np.copyto(clusters.centres, means, where=masses[:, None] > 0)
    return True


def _step_on_border(clusters: Clusters, anchors: Floats, closeness: Floats) -> None:
    """Take Lloyd's steps on the border alone, for as long as no other row can change cluster.

    Let a row's two nearest `anchors` be at d and D, with d <= r D. No two anchors are nearer than
    s, so d + D >= s and D - d >= s (1 - r) / (1 + r). The row stays until some centre has moved
    half that far from its anchor.
    """

    def drift() -> float:
        return float(np.square(clusters.centres - anchors).sum(axis=1).max() ** 0.5)

    limit = border_limit(closeness, BORDER_SHARE)
    safe = _least_separation(anchors) * (1 - limit**0.5) / (1 + limit**0.5) / 2
    if _FEWEST_STEPS * drift() >= safe:
        return
    rows = np.flatnonzero(closeness > limit)
    border = Clusters(clusters.block.take(rows), anchors)
    border.labels, border.centres = clusters.labels[rows], clusters.centres
    border.masses = clusters.masses
    for _ in range(MAX_STEPS):
        checkpoint()
        if border.lloyd_step()[1] == 0 or drift() >= safe:
            break
    clusters.labels[rows] = border.labels


def _least_separation(centres: Floats) -> float:
    squares = np.empty((len(centres), len(centres)))
    fill_distances(np.ascontiguousarray(centres.T), 0, len(centres), centres, squares)
    np.fill_diagonal(squares, np.inf)
    return float(squares.min() ** 0.5)
