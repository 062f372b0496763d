"""The default rule: how many groups a table has, which rows they hold, and how sure that is."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcakm.choose.candidates import CLASSES, FREE, PROPORTIONAL, Candidate, fit, sweep
from pcakm.choose.cloud import CloudTest, Support
from pcakm.choose.points import Observed, Points, draw_points
from pcakm.choose.ranking import MIXED, NUMERIC, Ranking, rank
from pcakm.components.pca import Components, components
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.moments import table_moments
from pcakm.engine.rows import Block
from pcakm.engine.space import Space
from pcakm.engine.threads import serial_blas
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Run
from pcakm.mixture.tiles import Tiles

COMPONENTS = 8  # room for nine groups in general position; further ones mostly add noise
FAINT = 1e-3  # of the first component's variance; a fainter one is rounding, or a formula
ROWS_PER_COMPONENT = 3  # with fewer, any division of the rows can be separated
FREE_PRICE = 2.0  # the log-likelihood that each further parameter of free shapes must bring
CLOSE = 3.0  # a score this near the best has a twentieth of its posterior odds, or more
_USUAL_K = 10  # so many are always tried, so that a short range cannot change the answer
_MANY_K = 30  # the cost grows with the square of k, so more are tried only if BIC nears this


@dataclass(frozen=True)
class Groups:
    """The fitted mixtures, their ranking, and the tests against one cloud."""

    table: Observed
    points: Points
    space: Space  # the mixtures': leading components or, with categories, the scaled variables
    runs: list[Run]  # of every sound fit, which the check in R ranks again
    ranking: Ranking
    test: CloudTest

    @property
    def candidates(self) -> dict[int, Candidate]:
        return self.ranking.candidates

    @cached_property
    def k(self) -> int:
        """The best number from 2 on if there is any evidence of groups, and otherwise 1."""
        best = self.ranking.winner
        if best not in self.candidates:
            return 1
        evident = (
            self.test.support(best) != Support.NONE
            or any(self.test.clear(k) for k in self.candidates if k > 1)
            or self.test.halves()
        )
        return best if evident else 1

    def support(self, k: int) -> Support:
        """Weak evidence speaks only for the best k and its close rivals."""
        if self.k == 1 or k not in self.candidates:
            return Support.NONE
        own, scores = self.test.support(k), self.ranking.scores
        if k == self.k and own == Support.NONE:
            return Support.WEAK
        return own if own == Support.CLEAR or scores[k] > scores[self.k] - CLOSE else Support.NONE

    def freed(self, k: int) -> Candidate | None:
        """The candidate refitted with a shape for each group. Latent classes have their own."""
        own = self.candidates[k]
        if self.table.levels or own.tiles.width == 1:
            return None
        return fit(own.tiles, own.labels, k, FREE)

    def mixture(self, k: int) -> Mixture:
        """What assigns the rows to `k` groups: free shapes if they are worth their price."""
        best = self.candidates[k]
        if freed := self.freed(k):
            worth = freed.loglik - best.loglik > FREE_PRICE * (freed.parameters - best.parameters)
            best = freed if worth else best
        return Mixture.of(best.run)

    def labels(self, mixture: Mixture) -> Ints:
        """The groups of the rows that were drawn."""
        rows = self.points.rows
        features = rows if self.table.levels else self.table.features(rows)
        return mixture.assign(self.space.project(features))


def find_groups(table: Observed, pca: Components, k_max: int) -> Groups:
    """Fit the candidates, up to one more than `k_max`, which shows whether the scores peak."""
    with serial_blas():
        points = draw_points(table)
        leading = _leading(pca, len(points))
        scores = leading.project(table.features(points.filled))
        smooth = Block(points.smooth, points.weights)
        if table.levels:
            space, family = _coded(pca.space, table), CLASSES
            views, reduced = [scores, scores[:2]], _own_components(smooth.leading(table.width))
        else:
            space, family = leading, PROPORTIONAL
            # Groups may lie along a slight component, as crabs' species do beside their size.
            views, reduced = [scores, _sphered(scores)], leading
        tiles = Tiles(Block(space.project(points.smooth), points.weights), table.levels)
        fits = sweep(tiles, views, min(max(k_max, _USUAL_K), _MANY_K) + 1, family)
        if k_max > _MANY_K and _by_bic(fits) > _MANY_K - _USUAL_K:
            fits = sweep(tiles, views, k_max + 1, family)
        ranking = rank(fits, scores, MIXED if table.levels else NUMERIC)
    test = CloudTest(smooth, table.levels, reduced, ranking.candidates)
    return Groups(table, points, space, [each.run for each in fits], ranking, test)


def _by_bic(fits: list[Candidate]) -> int:
    def bic(each: Candidate) -> float:
        return each.parameters * math.log(each.tiles.mass) - 2 * each.loglik

    return min(fits, key=bic).k if fits else 1


def _leading(pca: Components, rows: int) -> Space:
    strong = int(np.sum(pca.explained > FAINT * pca.explained[0]))
    return pca.space.leading(max(1, min(COMPONENTS, strong, rows // ROWS_PER_COMPONENT)))


def _sphered(scores: Floats) -> Floats:
    variances, axes = np.linalg.eigh(scores @ scores.T)
    return (axes / np.sqrt(np.maximum(variances, FAINT**2 * variances[-1]) + 1e-300)).T @ scores


def _coded(scaled: Space, table: Observed) -> Space:
    """The numeric variables scaled, and the codes as they are."""
    width, codes = table.width, np.zeros(len(table.levels))
    return Space(
        np.append(scaled.origin[:width], codes), np.append(scaled.scale[:width], codes + 1)
    )


def _own_components(numbers: Block) -> Space:
    """Those of the numeric variables alone, in which one cloud may have any correlations."""
    if not len(numbers.columns):
        return Space(np.empty(0), np.empty(0))
    moments = table_moments(numbers)
    return _leading(components(numbers, moments, bool(moments.squares.all())), len(numbers))
