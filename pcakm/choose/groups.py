"""The groups that valleys separate: cut the points into pieces, then join what is not apart."""

import numpy as np

from pcakm.choose.points import Points
from pcakm.choose.valley import Border
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.kernels.sums import move_to_means
from pcakm.k_means.kernels.cells import cut_cells

_CLEAR_DEPTH = 3.3  # standard errors; high, because many lines and stretches are tried
_STRAY = 6.0  # a piece this far off, yet too small to show a valley, is outliers
_PIECES, _PIECES_PER_GROUP, _ROWS_PER_PIECE = 24, 3, 6
_LLOYD_STEPS = 4


def valley_groups(points: Points, enough: int) -> list[Ints]:
    """The positions of each group's points. Outliers belong to none.

    Once there are groups, the points are cut afresh in a metric that makes those groups round,
    until no more appear or there are `enough`. That looks past noise columns and long shapes.
    """
    groups, metric = [np.arange(len(points.values))], points.values
    while True:
        known = len(groups)
        pieces = max(_PIECES, _PIECES_PER_GROUP * known)
        groups = _join(points, _cut(metric, pieces))
        if not known < len(groups) < enough:
            return groups
        metric = _whitened(points.values, groups)


def _cut(values: Floats, pieces: int) -> list[Ints]:
    """A rough k-means partition."""
    count, width = values.shape
    columns, ones = np.ascontiguousarray(values.T), np.ones(count)
    masses = np.empty(max(1, min(pieces, count // _ROWS_PER_PIECE)))
    centres = np.empty((len(masses), width))
    centres = centres[: cut_cells(values, ones, centres, masses)[0]]
    labels = nearest(columns, centres)[0]
    for _ in range(_LLOYD_STEPS - 1):
        move_to_means(columns, ones, labels, centres, masses)
        labels = nearest(columns, centres)[0]
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _join(points: Points, pieces: list[Ints]) -> list[Ints]:
    """Join the least separated pair that has no clear valley, until every pair has one."""
    sizes = np.array([len(piece) for piece in pieces])
    means, scatters = _moments(points.values, pieces)
    prior = 2 * scatters.sum(axis=0) / sizes.sum()  # gives a piece of one row a spread
    separations = _separations(means, scatters + prior, sizes)
    settled = np.eye(len(pieces), dtype=bool)
    while not settled.all():
        pair = divmod(int(np.where(settled, np.inf, separations).argmin()), len(pieces))
        small, large = sorted(pair, key=lambda piece: sizes[piece])
        if Border(points, pieces[small], pieces[large]).depth >= _CLEAR_DEPTH:
            settled[small, large] = settled[large, small] = True
            continue
        if separations[pair] < _STRAY:
            pieces[large] = np.concatenate([pieces[large], pieces[small]])
            sizes[large] += sizes[small]
            means[[large]], scatters[[large]] = _moments(points.values, [pieces[large]])
            separations = _separations(means, scatters + prior, sizes)
            settled[large] = settled[:, large] = sizes == 0
            settled[large, large] = True
        sizes[small] = 0
        settled[small] = settled[:, small] = True
    return [piece for piece, size in zip(pieces, sizes, strict=True) if size]


def _moments(values: Floats, groups: list[Ints]) -> tuple[Floats, Floats]:
    """Each group's mean, and its sums of squares and products about that mean."""
    means = np.array([values[group].mean(axis=0) for group in groups])
    centred = [values[group] - mean for group, mean in zip(groups, means, strict=True)]
    return means, np.array([rows.T @ rows for rows in centred])


def _separations(means: Floats, scatters: Floats, sizes: Ints) -> Floats:
    """The distance between each two means, in the groups' standard deviations along that line."""
    steps = means[:, None] - means
    squares = np.einsum("abj,abj->ab", steps, steps)
    spreads = np.sqrt(
        np.abs(np.einsum("abj,abj->ab", steps @ scatters, steps)) / (sizes[:, None] + 1)
    )
    return 2 * squares / np.maximum(spreads + spreads.T, 1e-9 * squares + 1e-300)


def _whitened(values: Floats, groups: list[Ints]) -> Floats:
    count, width = values.shape
    within = _moments(values, groups)[1].sum(axis=0)
    ridge = (0.01 + width / count) * np.trace(within) / width + 1e-12 * np.square(values).sum()
    return values @ np.linalg.cholesky(np.linalg.inv(within + ridge * np.eye(width)))
