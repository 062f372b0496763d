"""Step 4 of the paper's Table 1: the number of clusters, the space, and what draws the borders."""

import enum
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from pcakm.choose.cloud import Support
from pcakm.choose.criteria import calinski_harabasz, gap_k, gap_statistic, mean_silhouettes
from pcakm.choose.curve import WHOLE, Curve, FittedCurve
from pcakm.choose.elbow import curvature, peak_k
from pcakm.choose.groups import CLOSE
from pcakm.engine.arrays import Floats, Ints

# Each rule maps a curve and a seed to a k, or to a score for each k.
RULES: dict[str, Callable[[FittedCurve, int], Floats | int]] = {
    "curvature": lambda curve, _: curvature(curve.local),
    "gap": lambda curve, seed: gap_k(*gap_statistic(curve, seed)),
    "silhouette": mean_silhouettes,
    "calinski-harabasz": lambda curve, _: calinski_harabasz(
        curve.local, curve.sample.weights.sum()
    ),
}
DEFAULT_ELBOW = "auto"
ELBOWS = (DEFAULT_ELBOW, *RULES)
METHODS = ("auto", "kmeans", "mixture")

# The share of the rows that k-means must place in their groups, if it is to stand.
SAME = 0.98
SAME_IF_MET = 0.9  # the paper's own answer, which meets the threshold, has the benefit of the doubt
WHOLE_GROUP = 0.8  # and the share of each group, so that no small one is lost


class Method(enum.StrEnum):
    """What draws the borders."""

    K_MEANS = "k-means"
    MIXTURE = "mixture"


@dataclass(frozen=True)
class Decision:
    """The answer and its grounds, in plain values."""

    k: int
    space: int
    method: Method
    elbows: dict[int, int]  # the k in each space
    found: int  # the rule's own answer, which k_min, k_max or at() may have overruled
    support: Support | None = None  # an explicit elbow weighs no evidence
    scores: dict[int, float] = field(default_factory=dict)  # the deciding ones, by k
    agreement: float | None = None  # of k-means with the groups: here, or at best if it lost

    @property
    def runners_up(self) -> list[int]:
        """Other numbers of groups that score nearly as well as the rule's answer."""
        least = self.scores.get(self.found, math.inf) - CLOSE if self.found > 1 else math.inf
        rivals = [
            k for k, score in self.scores.items() if score > least and k not in (1, self.found)
        ]
        return sorted(sorted(rivals, key=lambda k: -self.scores[k])[:2])


def elbow_of(curve: FittedCurve, rule: str, k_min: int, seed: int) -> int:
    """The k from `k_min` on that one of the classical rules picks."""
    picked = RULES[rule](curve, seed)
    if isinstance(picked, int):
        return max(picked, k_min)
    return peak_k(np.where(np.arange(len(picked)) < k_min - 1, np.nan, picked))


def measured(curve: Curve, k: int, measure: str) -> float:
    """Rounded, so that SO wins its tie with the subspace of all the components."""
    return round(float(curve.measure(measure)[k - 1]), 12)


def winner(
    curves: list[FittedCurve], elbows: dict[int, int], threshold: float, measure: str, missed: str
) -> FittedCurve:
    """SO if it meets the threshold, or else the best by the global measure of those that do.

    If none does, the best by the measure `missed`.
    """

    def by(kind: str) -> Callable[[Curve], float]:
        return lambda curve: measured(curve, elbows[curve.space], kind)

    meeting = [curve for curve in curves if by(measure)(curve) >= threshold]
    if not meeting:
        return max(curves, key=by(missed))
    return meeting[0] if meeting[0].space == WHOLE else max(meeting, key=by("global"))


def agreement(groups: Ints, clusters: Ints, weights: Floats, k: int) -> tuple[float, bool]:
    """The share of the rows in their group's main cluster, and whether each group has its own."""
    table = np.bincount(groups * k + clusters, weights, k * k).reshape(k, k)
    kept = table.max(axis=1)
    matched = (
        len(set(table.argmax(axis=1))) == k and (kept >= WHOLE_GROUP * table.sum(axis=1)).all()
    )
    return round(float(kept.sum() / table.sum()), 12), bool(matched)
