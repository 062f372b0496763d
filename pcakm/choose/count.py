"""The default rule: how many groups there are, and how many of them each space keeps apart."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pcakm.choose.curve import Curve
from pcakm.choose.groups import valley_groups
from pcakm.choose.points import Points, draw_points
from pcakm.choose.valley import Border
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.threads import serial_blas

_SHARP_ELBOW = 3.0  # the gain from the kth cluster, over the gain from the next
# Separations are in standard deviations. The halves of one bell are 2.2 apart, with kurtosis 3.9;
# those of a flat stretch are 3.5 apart, with kurtosis 1.8.
_BEYOND_BELL, _BEYOND_FLAT, _FLAT_KURTOSIS = 3.0, 4.0, 2.1
_SLIGHT_DEPTH, _FAIR_DEPTH = 1.6, 2.5  # standard errors
_EM_STEPS = 30
_RECOVERED = 0.8  # the least share of each group in its own cluster, if the two are to match
_LOSS = 0.05  # the share of a group that a subspace may misplace beyond what a wider space does


@dataclass(frozen=True)
class Count:
    """The groups found in a table."""

    groups: int  # may exceed k_max
    clear: int  # how many of them the valleys alone show
    elbows: dict[str, int]  # how many of them k-means keeps apart in each space, up to k_max
    recovered: dict[str, bool]  # whether the clusters there match the groups
    widen: bool


def count_groups(curves: list[Curve], basis: Floats | None, seed: int) -> Count:
    """Count in the first of `curves`, which is SO. The rest are its subspaces, narrowest first."""
    whole, k_max = curves[0], len(curves[0].local)
    with serial_blas():
        points = draw_points(whole.sample, basis, seed)
        groups = valley_groups(points, enough=2 * k_max)
        clear = len(groups)
        for k in range(clear + 1, k_max + 1):
            groups = _touching_groups(points, whole, k, len(groups)) or groups
    widen = k_max <= len(groups) and k_max < len(whole.sample)
    elbows, recovered = _kept_apart(curves, points, groups)
    return Count(len(groups), clear, elbows, recovered, widen)


def _touching_groups(points: Points, curve: Curve, k: int, known: int) -> list[Ints]:
    """The curve's `k` clusters if they are distinct enough to replace `known` groups, or none."""
    gains = np.diff(curve.local)
    # The curve cannot show an elbow at its end, so one more group has the benefit of the doubt.
    elbow = gains[k - 2] >= _SHARP_ELBOW * gains[k - 1] if k <= len(gains) else k == known + 1
    if not elbow and k > known + 1:
        return []

    def distinct(first: Ints, second: Ints) -> bool:
        between, rows = Border(points, first, second), max(1, len(first) + len(second))
        if not elbow:
            # With few rows to a column, k-means finds some separation in any cloud.
            least = _BEYOND_FLAT * (1 + points.values.shape[1] / rows)
            return between.depth >= _FAIR_DEPTH and between.separation >= least
        # Bells that are just far enough apart show about this dip, less a standard error or so.
        expected = 0.12 * np.sqrt(rows) - 1.2
        # To claim that there are clusters at all takes more than to add to them.
        dips = between.depth > max(expected, _SLIGHT_DEPTH if known == 1 else 0)
        flat = between.separation < _BEYOND_FLAT and between.kurtosis < _FLAT_KURTOSIS
        return dips and between.separation >= _BEYOND_BELL and not flat

    groups = _tilt_borders(points, curve.centres[k - 1])
    return groups if all(distinct(*pair) for pair in combinations(groups, 2)) else []


def _tilt_borders(points: Points, centres: Floats) -> list[Ints]:
    """Refit clusters as Gaussians of one shape, since k-means cuts across slanting groups."""
    values, weights = points.values, points.weights / points.weights.sum()
    columns = np.ascontiguousarray(values.T)
    width, clusters = len(columns), np.arange(len(centres))
    shares = (nearest(columns, centres[:, :width])[0] == clusters[:, None]) * weights
    products = (columns * weights) @ values
    for _ in range(_EM_STEPS):
        masses = shares.sum(axis=1, keepdims=True) + 1e-15
        means = shares @ values / masses
        within = products - means.T @ (masses * means)
        ridge = 0.01 * np.trace(within) / width + 1e-12 * np.trace(products)
        slopes = np.linalg.solve(within + ridge * np.eye(width), means.T).T
        scores = slopes @ columns - (slopes * means).sum(axis=1, keepdims=True) / 2 + np.log(masses)
        shares = np.exp(np.maximum(scores - scores.max(axis=0), -50))  # underflow is slow
        shares *= weights / shares.sum(axis=0)
    labels = shares.argmax(axis=0)
    return [np.flatnonzero(labels == cluster) for cluster in clusters]


def _kept_apart(
    curves: list[Curve], points: Points, groups: list[Ints]
) -> tuple[dict[str, int], dict[str, bool]]:
    """Each space's elbow, and whether its clusters there match the groups.

    SO's elbow is the number of groups. A subspace's is the largest k up to that at which its
    clusters keep the groups about as whole as those of any wider space do.
    """
    columns = curves[0].sample.columns.take(points.origins, axis=1)

    def wholeness(curve: Curve, k: int) -> float:
        """The least share of a group in its main cluster, or 0 if a cluster is nobody's main."""
        labels = nearest(columns[: len(curve.sample.columns)], curve.centres[k - 1])[0]
        table = np.array([np.bincount(labels[group], points.weights[group], k) for group in groups])
        if len(set(table.argmax(axis=1))) < k:
            return 0.0
        return float((table.max(axis=1) / table.sum(axis=1)).min())

    most = min(len(groups), len(curves[0].local))
    elbows, recovered, best = {}, {}, 0.0
    for curve in [curves[0], *curves[:0:-1]]:
        kept = wholeness(curve, most)
        best = max(best, kept)
        recovered[curve.name] = kept > _RECOVERED
        elbows[curve.name] = next(
            k for k in range(most, 0, -1) if wholeness(curve, k) >= best - _LOSS
        )
    return {curve.name: elbows[curve.name] for curve in curves}, recovered
