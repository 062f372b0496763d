"""The default rule: how many groups a table has, which rows they hold, and how sure that is."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcakm.choose.candidates import CLASSES, FREE, PROPORTIONAL, Candidate, fit, sweep
from pcakm.choose.cloud import CloudTest, Support
from pcakm.choose.points import Observed, Points, draw_points
from pcakm.components.pca import Components, components
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.moments import table_moments
from pcakm.engine.rows import Block
from pcakm.engine.space import Space
from pcakm.engine.threads import serial_blas
from pcakm.mixture.model import Mixture
from pcakm.mixture.tiles import Tiles

COMPONENTS = 8  # room for nine groups in general position; further ones mostly add noise
FAINT = 1e-3  # of the first component's variance; a fainter one is rounding, or a formula
ROWS_PER_COMPONENT = 3  # with fewer, any division of the rows can be separated
TRUSTED_ROWS = 150  # with more, BIC spends components on the shapes of real groups
ENOUGH = 0.9  # of the best score; the groups that bring the rest are details of those found
FREE_PRICE = 2.0  # the log-likelihood that each further parameter of free shapes must bring
_USUAL_K = 10  # so many are always tried, so that a short range cannot change the answer


@dataclass(frozen=True)
class Penalties:
    """Multiples of BIC's penalty, which is too mild for groups of uneven shape."""

    coarse: float  # on at most TRUSTED_ROWS rows
    fine: float  # on all the points, for groups that lie apart
    reach: float  # the fine count stands only if it is under this many times the coarse one


NUMERIC = Penalties(coarse=1.25, fine=1.5, reach=math.inf)
# Classes cannot express correlation, so they are spent on it, and then seem to lie apart.
MIXED = Penalties(coarse=2.0, fine=1.0, reach=3.0)


@dataclass(frozen=True)
class Groups:
    """A candidate mixture for each k, and the evidence that chooses among them."""

    table: Observed
    points: Points
    space: Space  # the candidates': leading components or, with categories, the scaled variables
    tiles: Tiles  # the smooth points in that space
    candidates: dict[int, Candidate]  # empty if the points cannot bear even one
    test: CloudTest

    @property
    def penalties(self) -> Penalties:
        return MIXED if self.table.levels else NUMERIC

    def scores(self, rows: float, penalty: float) -> dict[int, float]:
        """Each k's gain over one group, less `penalty` times BIC's, as if on so many `rows`."""
        share, price = rows / len(self.points), penalty * math.log(rows) / 2
        return {
            k: share * (each.loglik - one.loglik) - price * (each.parameters - one.parameters)
            for k, each in self.candidates.items()
            for one in [self.candidates[1]]
        }

    @cached_property
    def coarse(self) -> dict[int, float]:
        return self.scores(min(len(self.points), TRUSTED_ROWS), self.penalties.coarse)

    @cached_property
    def fine(self) -> dict[int, float]:
        return self.scores(len(self.points), self.penalties.fine)

    @cached_property
    def best(self) -> tuple[int, dict[int, float]]:
        """The best number from 2 on, and the scores that chose it.

        It is the least with nearly the best coarse score, unless the fine scores peak at more
        groups, which all lie apart.
        """
        if len(self.candidates) < 2:
            return 1, self.coarse
        top, fine = self.coarse[best_k(self.coarse, 2)], best_k(self.fine, 2)
        least = min(top, ENOUGH * top)
        coarse = min(k for k, score in self.coarse.items() if k > 1 and score >= least)
        peaks = fine < max(self.candidates) and self.candidates[fine].apart
        if peaks and coarse < fine < self.penalties.reach * coarse:
            return fine, self.fine
        return coarse, self.coarse

    @cached_property
    def k(self) -> int:
        """The best number, if it or any clear division beats one cloud, and otherwise 1."""
        best = self.best[0]
        others = (self.test.clear(k) for k in self.candidates if k > 1)
        return best if self.test.support(best) != Support.NONE or any(others) else 1

    def support(self, k: int) -> Support:
        if self.k == 1:
            return Support.NONE
        own = self.test.support(k)
        return Support.WEAK if k == self.k and own == Support.NONE else own

    def freed(self, k: int) -> Candidate | None:
        """The candidate refitted with a shape for each group. Latent classes have their own."""
        if self.table.levels or self.tiles.width == 1:
            return None
        return fit(self.tiles, self.candidates[k].labels, k, FREE)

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


def best_k(scores: dict[int, float], least: int, most: float = math.inf) -> int:
    """The k in a range with the highest score; `least` if none has one."""
    return max((k for k in scores if least <= k <= most), key=scores.__getitem__, default=least)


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
        candidates = sweep(tiles, views, max(k_max, _USUAL_K) + 1, family)
    candidates = candidates if 1 in candidates else {}
    test = CloudTest(smooth, table.levels, reduced, candidates)
    return Groups(table, points, space, tiles, candidates, test)


def _leading(pca: Components, rows: int) -> Space:
    strong = int(np.sum(pca.explained > FAINT * pca.explained[0]))
    return pca.space.leading(max(1, min(COMPONENTS, strong, rows // ROWS_PER_COMPONENT)))


def _sphered(scores: Floats) -> Floats:
    return scores / np.maximum(scores.std(axis=1, keepdims=True), 1e-300)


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
