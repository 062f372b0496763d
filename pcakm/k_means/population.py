"""How long the genetic algorithm runs, and with how many members."""

from typing import NamedTuple

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.rows import Block
from pcakm.engine.threads import checkpoint
from pcakm.k_means.kernels.genetic import evolve

_WORK = 2.5e7  # what an effort of one may spend: about 3 ms
_BATCH_WORK = 1e9  # the most in one call, which cannot hear Ctrl-C
_FEWEST_TRIALS = 32  # whatever they cost: with fewer, ten k-means++ starts often do better
_HASTY_TRIALS = 9  # for an effort of zero, which is enough to start EM
_DEAR = 4  # where one effort pays for fewer trials than this, only one k in so many gets any
_SIZE = 7  # a larger population takes longer to agree, and finds no more
_MANY = 30  # clusters; above this, the proven optima need twice the members and the work
# A summary's fine differences are not the table's, so there variety counts for more than depth.
_SUMMARY_SIZE, _SUMMARY_TOLERANCE = 12, 1e-4


class Optimum(NamedTuple):
    cost: float
    centres: Floats


class Population:
    """Local optima for `k` centres on some points: the rows, or a `summary` of them."""

    def __init__(self, points: Block, k: int, summary: bool, state: Ints) -> None:
        self._points, self._k, self._summary, self._state = points, k, summary, state
        width = len(points.columns)
        self._breadth, self._tolerance = 1 + (k > _MANY), _SUMMARY_TOLERANCE if summary else 0.0
        size = _SUMMARY_SIZE if summary else _SIZE * self._breadth
        self._members, self._costs = np.zeros((size, k, width)), np.full(size, np.inf)
        # Fitted to timings: distances, sums and Ward's merges, with the fixed cost of each.
        self._trial_work = (len(points) * (k + 4) + 10 * k**2) * (width + 12)

    @property
    def optima(self) -> list[Optimum]:
        """The members, best first."""
        members = map(Optimum, self._costs.tolist(), self._members)
        return [member for member in members if member.cost < np.inf]

    def search(self, effort: float) -> None:
        """Breed from random starts until the best has stood for long, or the work is spent."""
        if self._summary:
            # Optima grow more numerous with k. Twice this patience gains under 0.01% of the cost.
            work, patience = 2 * effort * _WORK, int(max(effort, 1) ** 0.5 * (10 + self._k**2 / 6))
        else:
            # Six times the mean wait for the best optimum in the hardest of the small tables tried.
            work, patience = self._breadth * effort**2 * _WORK, 40 + 4 * self._k**2
        allowed = max(_FEWEST_TRIALS, int(work / self._trial_work)) if effort else _HASTY_TRIALS
        self._breed(len(self._costs), allowed, patience)

    def improve(self, centres: Floats) -> Optimum | None:
        """The best optimum that one effort's work finds from `centres`.

        On a summary it is None unless it clearly beats the optimum just below `centres`.
        """
        allowed = int(_WORK / self._trial_work)
        if self._summary and allowed < _DEAR and self._k % _DEAR:
            return None
        self._members[0] = centres
        self._evolve(0, -1, 0)
        to_beat = self._costs[0] * (1 - 5 * self._tolerance)  # by more than a descent leaves undone
        self._breed(allowed // 4, max(allowed, _DEAR), 2 * _FEWEST_TRIALS)
        return self.optima[0] if self._costs[0] <= to_beat else None

    def _breed(self, founders: int, allowed: int, patience: int) -> None:
        batch = max(1, int(_BATCH_WORK / self._trial_work))
        done = improved = 0
        while done < (end := min(allowed, improved + patience, done + batch)):
            checkpoint()
            done, improved = end, max(improved, self._evolve(founders, done, end))

    def _evolve(self, founders: int, first: int, last: int) -> int:
        arrays = self._points.columns, self._points.weights, self._members, self._costs
        return evolve(*arrays, founders, first, last, self._tolerance, self._state)
