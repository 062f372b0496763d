"""The bootstraps of a mixture: the test of k against k - 1, and the errors of its parameters."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.rows import Block
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Run, for_each
from pcakm.mixture.spurious import Judge
from pcakm.mixture.starts import Starts
from pcakm.mixture.tiles import Tiles

_GAIN, _PASSES = 2e-4, 300  # a resample's fit stops at a step that gains this much log-likelihood
# Where the first resamples, searched in full, all stay under this share of the observed statistic,
# further starts would not bring a later one up to it either.
_PILOT, _OUT_OF_REACH = 20, 0.5


@dataclass(frozen=True)
class LikelihoodRatioTest:
    """McLachlan's (1987) test. Resamples come from `null`, with the gaps and weights of `rows`."""

    rows: Block
    null: Mixture
    alternative: Mixture  # with one more component
    statistic: float  # twice the gain in log-likelihood
    seed: int

    def p_value(self, resamples: int) -> float:
        """The share of the resamples, counting the table as one, whose statistic is as large."""
        label, pilot = f"Testing k = {self.alternative.k}", range(min(_PILOT, resamples))
        found = self._each(partial(self._statistic, thorough=True), pilot, label)
        thorough = max(found) >= _OUT_OF_REACH * self.statistic
        rest = range(len(pilot), resamples)
        found += self._each(partial(self._statistic, thorough=thorough), rest, label)
        return (1 + sum(each >= self.statistic for each in found)) / (1 + resamples)

    def _statistic(self, number: int, thorough: bool) -> float:
        """A resample's statistic, or infinity once it has reached the table's."""
        draws = np.random.default_rng([self.seed, self.alternative.k, number])
        tiles = Tiles(Block(self._simulated(draws), self.rows.weights), self.null.levels)
        tolerance = math.sqrt(_GAIN / tiles.mass)
        null = self._runs[0].restarted().advance(tiles, tolerance, _PASSES)
        if null.fault:  # its best point stands, if it has one
            null = self._runs[0].restarted().advance(tiles, tolerance, 1)
        if null.loglik == -math.inf:
            return math.inf
        best, enough = null.loglik, null.loglik + self.statistic / 2
        starts = (
            list(self._starts(tiles, null, number)) if thorough else [self._runs[1].restarted()]
        )
        # The starts race as the table's did, since a keener or a lazier search would bias the test.
        for run in sorted(
            starts, key=lambda run: -run.advance(tiles, tolerance, 2 * thorough).loglik
        ):
            run.advance(tiles, tolerance, _PASSES, best if thorough else enough)
            if run.loglik > best and not self._judge.fault(run):
                best = run.loglik
            if best >= enough:
                return math.inf
        return 2 * (best - null.loglik)

    def _starts(self, tiles: Tiles, null: Run, number: int) -> Iterator[Run]:
        """The starts that the table had, with its own fit in place of those from k-means."""
        yield self._runs[1].restarted()
        yield from Starts(tiles, number).runs(self.alternative.k, self.null.family, [null])

    def _simulated(self, draws: np.random.Generator) -> Floats:
        null, count = self.null, len(self.rows)
        sizes = draws.multinomial(count, null.proportions / null.proportions.sum())
        columns = np.empty(self.rows.columns.shape)
        for c, own in enumerate(np.split(columns, sizes.cumsum()[:-1], axis=1)):
            noise = self._roots[c] @ draws.standard_normal((null.width, sizes[c]))
            if math.isfinite(null.freedom):
                noise /= np.sqrt(draws.chisquare(null.freedom, sizes[c]) / null.freedom)
            own[: null.width] = noise + null.means[c, :, None]
            for codes, chances in zip(own[null.width :], null.level_probabilities, strict=True):
                codes[:] = np.searchsorted(chances[c, :-1].cumsum(), draws.random(sizes[c]))
        if self._rows_differ:
            columns = columns.take(draws.permutation(count), axis=1)
            columns[np.isnan(self.rows.columns)] = np.nan
        return columns

    def _each(self, task: Callable[[int], float], numbers: range, label: str) -> list[float]:
        return for_each(task, numbers, label, self._runs[1].is_costly(len(self.rows)))

    @cached_property
    def _rows_differ(self) -> bool:
        return bool(np.isnan(self.rows.columns).any() or np.ptp(self.rows.weights))

    @cached_property
    def _roots(self) -> Floats:
        return np.linalg.cholesky(self.null.covariances)

    @cached_property
    def _runs(self) -> tuple[Run, Run]:
        return self.null.run(), self.alternative.run()

    @cached_property
    def _judge(self) -> Judge:
        return Judge(Tiles(self.rows, self.null.levels))


def refits(mixture: Mixture, rows: Block, counts: bool, resamples: int, seed: int) -> list[Mixture]:
    """Fits to the rows under random weights, each from `mixture` so that components keep their
    order. This is the weighted likelihood bootstrap (O'Hagan and others 2019).
    """
    start = mixture.run()

    def refit(number: int) -> Run:
        draws = np.random.default_rng([seed, number])
        weights = (
            draws.gamma(rows.weights)
            if counts
            else rows.weights * draws.exponential(size=len(rows))
        )
        tiles = Tiles(Block(rows.columns, weights), mixture.levels)
        return start.restarted().advance(tiles, math.sqrt(_GAIN / tiles.mass), _PASSES)

    def kept(number: int) -> Mixture | None:
        run = refit(number)
        return None if run.fault else Mixture.of(run)

    return list(
        filter(None, for_each(kept, range(resamples), "Resampling", start.is_costly(len(rows))))
    )
