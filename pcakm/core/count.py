"""The default rule: how many groups there are, and how many of them each space keeps apart."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pcakm.core.curve import Curve
from pcakm.core.groups import valley_groups
from pcakm.core.points import Points, draw_points
from pcakm.core.threads import serial_blas
from pcakm.core.valley import Border, border
from pcakm.kernels.distances import nearest
from pcakm.kernels.jit import Floats, Ints

_SHARP_ELBOW = 3.0  # the gain from the kth cluster, over the gain from the next
_TOUCHING = 3.0  # standard deviations; the halves of one bell are 2.2 apart
_FLAT_SEPARATION, _FLAT_KURTOSIS = 4.0, 2.1  # the halves of a flat stretch have 3.5 and 1.8
_FIRST_DEPTH, _FURTHER_DEPTH = 1.6, 0.5  # to claim clusters at all takes more than to add one
_EM_STEPS = 30
_LOSS = 0.05  # the share of a group that a subspace may misplace beyond what a wider space does


@dataclass(frozen=True)
class Count:
    """The groups found in a table."""

    groups: int  # may exceed k_max
    clear: int  # how many of them the valleys alone show
    elbows: dict[str, int]  # how many of them k-means keeps apart in each space, up to k_max
    recovered: dict[str, bool]  # whether each has most of its rows in a cluster of its own there
    widen: bool


def count_groups(curves: list[Curve], basis: Floats | None, seed: int) -> Count:
    """Count in the first of `curves`, which is SO. The rest are its subspaces, narrowest first."""
    whole, k_max = curves[0], len(curves[0].local)
    with serial_blas():
        points = draw_points(whole.sample, basis, seed)
        groups = valley_groups(points)
        clear = len(groups)
        depth = _FIRST_DEPTH if clear == 1 else _FURTHER_DEPTH
        gains = np.diff(whole.local)
        for k in range(k_max - 1, clear, -1):
            sharp = gains[k - 2] >= _SHARP_ELBOW * gains[k - 1]
            if sharp and (touching := _touching_groups(points, whole.centres[k - 1], depth)):
                groups = touching
                break
        # The curve cannot show an elbow at its end, so groups there only call for a longer one.
        widen = len(groups) >= k_max or bool(_touching_groups(points, whole.centres[-1], depth))
    elbows, recovered = _kept_apart(curves, points, groups)
    return Count(len(groups), clear, elbows, recovered, widen and k_max < len(whole.sample))


def _touching_groups(points: Points, centres: Floats, depth: float) -> list[Ints]:
    """The clusters around `centres` if each two are distinct, or else none."""

    def distinct(between: Border) -> bool:
        flat = between.separation < _FLAT_SEPARATION and between.kurtosis < _FLAT_KURTOSIS
        return between.depth >= depth and between.separation >= _TOUCHING and not flat

    groups = _tilt_borders(points, centres)
    apart = all(distinct(border(points, *pair)) for pair in combinations(groups, 2))
    return groups if apart else []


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
        recovered[curve.name] = kept > 0.5
        elbows[curve.name] = next(
            k for k in range(most, 0, -1) if wholeness(curve, k) >= best - _LOSS
        )
    return {curve.name: elbows[curve.name] for curve in curves}, recovered
