"""Step 4 of the paper's Table 1: an elbow in each space, and the space that wins."""

from collections.abc import Callable
from dataclasses import dataclass

from pcakm.choose.count import Count, count_groups
from pcakm.choose.criteria import calinski_harabasz, gap_k, gap_statistic, mean_silhouettes
from pcakm.choose.curve import Curve
from pcakm.choose.elbow import curvature, peak_k
from pcakm.engine.arrays import Floats

# Each rule maps a curve and a seed to a k.
RULES: dict[str, Callable[[Curve, int], int]] = {
    "curvature": lambda curve, _: peak_k(curvature(curve.local)),
    "gap": lambda curve, seed: gap_k(*gap_statistic(curve, seed)),
    "silhouette": lambda curve, seed: peak_k(mean_silhouettes(curve, seed)),
    "calinski-harabasz": lambda curve, _: peak_k(
        calinski_harabasz(curve.local, curve.sample.weights.sum())
    ),
}
DEFAULT_ELBOW = "auto"
ELBOWS = (DEFAULT_ELBOW, *RULES)


@dataclass(frozen=True)
class Decision:
    """The chosen space and k. Plain values only, since it is saved as JSON."""

    space: str
    k: int
    met: bool  # whether the chosen measure reaches the threshold there
    elbows: dict[str, int]
    reason: str  # for the summary, in full sentences
    widen: bool  # whether k_max looks too small


def decide(
    curves: list[Curve],
    threshold: float,
    measure: str,
    elbow: str,
    seed: int,
    basis: Floats | None = None,
) -> Decision:
    """Choose among `curves`, of which the first is SO and the rest grow wider.

    `basis` holds the loadings of SO's components. The default rule needs them to see which of
    the table's columns are discrete.
    """
    if elbow == DEFAULT_ELBOW:
        return _decide_by_count(curves, count_groups(curves, basis, seed), threshold, measure)
    elbows = {curve.name: RULES[elbow](curve, seed) for curve in curves}
    winner, met, reason = _choose_space(curves, elbows, threshold, measure)
    k = elbows[winner.name]
    return Decision(winner.name, k, met, elbows, reason, widen=k == len(winner.local))


def _decide_by_count(curves: list[Curve], count: Count, threshold: float, measure: str) -> Decision:
    """Only the spaces that keep all the groups apart compete."""
    k = count.elbows["SO"]
    sentences = [_evidence(count)]
    if count.groups == 1:
        winner, met = curves[0], False
    else:
        keeping = [curve for curve in curves if count.elbows[curve.name] == k]
        winner, met, choice = _choose_space(keeping, count.elbows, threshold, measure)
        if merging := [name for name, elbow in count.elbows.items() if elbow < k]:
            sentences.append(
                f"Left out for mixing groups that a wider space separates: {', '.join(merging)}."
            )
        sentences.append(choice)
        if k == count.groups and not count.recovered[winner.name]:
            sentences.append(
                "The k-means clusters do not match these groups; outliers, noise columns or"
                " uneven shapes may be the cause."
            )
    return Decision(winner.name, k, met, count.elbows, " ".join(sentences), count.widen)


def _evidence(count: Count) -> str:
    if count.groups == 1:
        return "There is no evidence of clusters: no valley in the density divides the rows."
    if count.groups == count.clear:
        more = " or more" if count.widen else ""
        return f"Clear valleys in the density divide the rows into {count.groups} groups{more}."
    return (
        f"There are {count.groups} groups. Some of them touch, but each two are at least three"
        " standard deviations apart, with a dip in the density between them."
    )


def _choose_space(
    curves: list[Curve], elbows: dict[str, int], threshold: float, measure: str
) -> tuple[Curve, bool, str]:
    """The winning curve, whether it meets the threshold, and why it wins."""

    def value(curve: Curve, kind: str = measure) -> float:
        # Rounded, so that SO wins its tie with the subspace of all the components.
        return round(float(curve.measure(kind)[elbows[curve.name] - 1]), 12)

    def account(curve: Curve) -> str:
        return f"{curve.name} (k = {elbows[curve.name]}, {measure} measure {value(curve):.4f})"

    meeting = [curve for curve in curves if value(curve) >= threshold]
    if not meeting:
        best = max(curves, key=value)
        return best, False, f"No elbow reaches {threshold:g}; the nearest is in {account(best)}."
    if meeting[0].name == "SO":
        reason = f"The elbow in {account(meeting[0])} reaches {threshold:g} without a subspace."
        return meeting[0], True, reason
    best = max(meeting, key=lambda curve: value(curve, "global"))
    standing = (
        "is the only one that does"
        if len(meeting) == 1
        else "has the highest global measure of those that do"
    )
    reason = f"The elbow in SO does not reach {threshold:g}; the one in {account(best)} {standing}."
    return best, True, reason
