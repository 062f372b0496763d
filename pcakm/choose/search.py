"""The paper's Table 1: curves in the scaled table and its leading subspaces, then a decision."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcakm.choose import decision as rules
from pcakm.choose.criteria import silhouette_widths
from pcakm.choose.curve import WHOLE, FittedCurve
from pcakm.choose.decision import Decision, Method
from pcakm.choose.groups import Groups
from pcakm.components.pca import Components
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.moments import Moments
from pcakm.engine.rows import Block, Rows
from pcakm.engine.sample import Sampled, sampled
from pcakm.engine.space import Space
from pcakm.engine.threads import serial_blas
from pcakm.k_means.fit import Fit, finish
from pcakm.k_means.grid import solve_grid
from pcakm.mixture.model import Mixture


@dataclass(frozen=True)
class Request:
    """What the user asked of a search."""

    threshold: float
    k_min: int
    k_max: int
    measure: str
    elbow: str
    method: str
    seed: int


@dataclass(frozen=True)
class Family:
    """Nested spaces, each of which is some leading columns of one projected table."""

    space: Space
    table: Sampled
    widths: dict[int, int]  # by space


def consistent_families(
    rows: Rows, count: int, moments: Moments, pca: Components, request: Request
) -> list[Family]:
    """SO, and the subspaces j - 1, j and j + 1 of the scores Z V. SO is all of Z V, rotated."""
    j = pca.needed_for(request.threshold)
    subspaces = {width: width for width in (j - 1, j, j + 1) if 1 <= width <= pca.rank}
    scores = pca.space.leading(pca.rank)
    table = sampled(rows, count, moments, scores, request.seed)
    return [Family(scores, table, {WHOLE: pca.rank} | subspaces)]


def paper_families(
    rows: Rows, count: int, moments: Moments, pca: Components, request: Request
) -> list[Family]:
    """SO, and every subspace as the paper made it: the unscaled table times V / d."""
    (whole,) = consistent_families(rows, count, moments, pca, request)
    assert whole.space.basis is not None
    basis = whole.space.basis / pca.singular_values[: pca.rank]
    skewed = Space(whole.space.origin, np.ones(len(basis)), basis)
    widths = {width: width for width in range(1, pca.rank + 1)}
    table = sampled(rows, count, moments, skewed, request.seed)
    return [replace(whole, widths={WHOLE: pca.rank}), Family(skewed, table, widths)]


def solve_curves(families: list[Family], pca: Components, request: Request) -> list[FittedCurve]:
    """Steps 1 and 3, with SO first. k stops at the number of distinct rows."""
    k_max, curves = min(request.k_max, len(families[0].table.sample)), []
    for family in families:
        grid = solve_grid(family.table, sorted(set(family.widths.values())), k_max, request.seed)
        for space, width in family.widths.items():
            partitions = [grid[width, k] for k in range(1, k_max + 1)]
            costs = np.array([partition.cost for partition in partitions])
            centres = [partition.centres for partition in partitions]
            sample = family.table.sample.leading(width)
            share = share_of(pca, width)
            curves.append(FittedCurve(space, 1 - costs / costs[0], share, sample, centres))
    return curves


def share_of(pca: Components, width: int) -> float:
    """The share of the whole table in its first `width` components."""
    return 1.0 if width >= pca.rank else float(pca.cumulative[width - 1])


@dataclass(frozen=True)
class Search:
    """All that was fitted, from which the answer for any k is drawn."""

    request: Request
    pca: Components
    families: list[Family]
    curves: list[FittedCurve]
    groups: Groups | None  # None for an explicit elbow

    @property
    def k_max(self) -> int:
        return len(self.curves[0].local)

    def curve(self, space: int) -> FittedCurve:
        return next(curve for curve in self.curves if curve.space == space)

    def decide(self, k: int | None = None) -> tuple[Decision, Mixture | None]:
        """The decision for the rule's k or a given one, with the mixture if that assigns rows."""
        if not self.groups:
            return self._by_elbows(k), None
        groups, request = self.groups, self.request
        k = k or self._ruled_k(groups)
        elbows = {curve.space: k for curve in self.curves}
        evidence = groups.k, groups.support(k), groups.ranking.scores
        decision = Decision(k, WHOLE, Method.K_MEANS, elbows, *evidence)
        # One cloud has no borders to follow, so k-means cuts it into compact segments.
        divided = groups.k > 1 or request.method == "mixture"
        if k == 1 or k not in groups.candidates or not divided:
            return decision, None
        with serial_blas():
            mixture = groups.mixture(k)
            shares, standing = self._standing(groups, mixture)
        if standing:
            space = rules.winner(
                standing, elbows, request.threshold, request.measure, "global"
            ).space
            return replace(decision, space=space, agreement=shares[space]), None
        whole = groups.table.levels or groups.space.width == self.pca.rank
        space = WHOLE if whole else groups.space.width
        best = max(shares.values())
        return replace(decision, space=space, method=Method.MIXTURE, agreement=best), mixture

    def finished(self, decision: Decision) -> tuple[Space, Fit]:
        """The chosen k-means partition, taken to convergence on all the rows."""
        family = next(family for family in self.families if decision.space in family.widths)
        fit = finish(family.table, self.curve(decision.space).centres[decision.k - 1])
        return family.space.leading(family.widths[decision.space]), fit

    def _by_elbows(self, k: int | None) -> Decision:
        request = self.request
        elbows = self._elbows if k is None else dict.fromkeys(self._elbows, k)
        chosen = rules.winner(self.curves, elbows, request.threshold, *[request.measure] * 2).space
        found = elbows[chosen] if k is None else self._by_elbows(None).k
        return Decision(elbows[chosen], chosen, Method.K_MEANS, elbows, found)

    @cached_property
    def _elbows(self) -> dict[int, int]:
        request = self.request
        rule = request.elbow, request.k_min, request.seed
        return {curve.space: rules.elbow_of(curve, *rule) for curve in self.curves}

    def _ruled_k(self, groups: Groups) -> int:
        """The number of groups, or the best k in the range if that is outside it."""
        k_min, k_max = self.request.k_min, self.k_max
        if groups.k >= k_min:
            return min(groups.k, k_max)
        if groups.k > 1:
            return groups.ranking.best(k_min, k_max)
        # Likelihood cannot rank the divisions of one cloud, but compactness can.
        points = Block(self._scores, groups.points.weights)
        labellings = [self._clusters(self.curves[0], k) for k in range(k_min, k_max + 1)]
        return k_min + int(np.argmax(silhouette_widths(points, labellings) @ points.weights))

    def _standing(
        self, groups: Groups, mixture: Mixture
    ) -> tuple[dict[int, float], list[FittedCurve]]:
        """How far k-means agrees with the mixture in each space, and the spaces where it stands."""
        request, k, labels = self.request, mixture.k, groups.labels(mixture)
        shares, matching = {}, []
        for curve in self.curves:
            clusters = self._clusters(curve, k)
            shares[curve.space], matched = rules.agreement(
                labels, clusters, groups.points.weights, k
            )
            matching += [curve] * matched
        standing = [curve for curve in matching if shares[curve.space] >= rules.SAME] or [
            curve
            for curve in matching
            if shares[curve.space] >= rules.SAME_IF_MET
            and rules.measured(curve, k, request.measure) >= request.threshold
        ]
        if request.method == "kmeans" and not standing:
            least = rules.SAME * max(shares.values())
            standing = [curve for curve in self.curves if shares[curve.space] >= least]
        return shares, [] if request.method == "mixture" else standing

    def _clusters(self, curve: FittedCurve, k: int) -> Ints:
        """The k-means clusters of the rows that the rule drew."""
        centres = curve.centres[k - 1]
        return nearest(self._scores[: centres.shape[1]], centres)[0]

    @cached_property
    def _scores(self) -> Floats:
        assert self.groups is not None
        features = self.groups.table.features(self.groups.points.rows)
        return self.families[0].space.project(features)
