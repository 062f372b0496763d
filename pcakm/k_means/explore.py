"""Finds promising centres on a small stand-in for the rows."""

from itertools import chain

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.distances import fill_distances, nearest
from pcakm.engine.kernels.draws import stream
from pcakm.engine.rows import Block
from pcakm.engine.threads import run_all
from pcakm.k_means.guide import Guide
from pcakm.k_means.one_column import OneColumn
from pcakm.k_means.population import Optimum, Population
from pcakm.k_means.summary import Summary

_CANDIDATES = 4  # each costs a pass or two over the rows, and a fifth seldom wins
# How far behind on the stand-in an optimum may be and still win on the rows. For a summary it is a
# share of the cost, or of what the leaves hide if that is less; a guide leaves out more.
_DOUBT, _DOUBT_HIDDEN, _GUIDE_DOUBT = 0.006, 0.1, 0.03
_ADDITIONS = 16  # the points that are tried as a further centre


class Explorer:
    """The search for good centres in a block, for any k up to `k_max`.

    One column is solved exactly. Otherwise a genetic algorithm runs on the rows: in their leading
    components if they are wide, and on a summary if they are many.
    """

    def __init__(self, block: Block, k_max: int, seed: int) -> None:
        self._block, self._seed = block, seed
        self._column = OneColumn(block, k_max) if len(block.columns) == 1 else None
        self._guide = Guide.if_wide(block, seed)
        narrow = self._guide.scores if self._guide else block
        self._summary = None if self._column else Summary.if_long(narrow, k_max, seed)
        self._points = self._summary.leaves if self._summary else narrow

    @property
    def exact(self) -> bool:
        return self._column is not None

    def candidates(self, k: int, effort: float = 1.0, islands: int = 1) -> list[Floats]:
        """A few different sets of `k` centres, best first. Islands search side by side."""
        if self._column:
            return [self._column.centres(k)]
        if k == 1:
            return [self._block.mean[None]]

        def search(island: int) -> list[Optimum]:
            population = self._population(k, island)
            population.search(effort)
            return population.optima

        found = list(chain.from_iterable(run_all(search, range(islands), "Exploring")))
        found.sort(key=lambda optimum: optimum.cost)
        if self._points is self._block:
            return [found[0].centres]
        doubt = _GUIDE_DOUBT * found[0].cost
        if self._summary and not self._guide:
            doubt = min(_DOUBT * found[0].cost, _DOUBT_HIDDEN * self._summary.hidden)
        near = [each for each in found if each.cost <= found[0].cost + doubt]
        different = {f"{cost:.9e}": centres for cost, centres in near}  # islands may agree
        return self._in_block(list(different.values())[:_CANDIDATES])

    def extended(self, centres: Floats) -> list[Floats]:
        """Candidates with one centre more than `centres`, which must be good ones."""
        if self._column:
            return [self._column.centres(len(centres) + 1)]
        seen = self._guide.space.project(centres.T).T if self._guide else centres
        added = _best_addition(self._points, seen)
        best = self._population(len(centres) + 1, 0).improve(np.vstack([seen, added]))
        if best and self._points is self._block:
            return [best.centres]
        # The old centres have been refined on the rows, which the stand-in would undo.
        kept = np.vstack([centres, self._guide.space.restore(added) if self._guide else added])
        return [kept, *self._in_block([best.centres])] if best else [kept]

    def residual(self, centres: Floats) -> float:
        """Roughly the share of the sum of squares that `centres` leave; 1 if no summary tells."""
        return self._summary.residual(centres) if self._summary and not self._guide else 1.0

    def _population(self, k: int, island: int) -> Population:
        return Population(self._points, k, bool(self._summary), stream(self._seed, k, island))

    def _in_block(self, starts: list[Floats]) -> list[Floats]:
        return self._guide.carry_back(starts, self._block) if self._guide else starts


def explore(block: Block, ks: list[int], seed: int, effort: float = 1.0) -> list[list[Floats]]:
    """For each of `ks`, a few good sets of centres, best first."""
    explorer = Explorer(block, max(ks), seed)
    return run_all(lambda k: explorer.candidates(k, effort), ks, "Starting")


def _best_addition(points: Block, centres: Floats) -> Floats:
    """Greedy k-means++: of a few likely points, the one that would lower the cost most."""
    least = nearest(points.columns, centres)[1]
    running = np.cumsum(points.weights * least)
    drawn = np.searchsorted(running, (np.arange(_ADDITIONS) + 0.5) / _ADDITIONS * running[-1])
    options = np.ascontiguousarray(points.columns[:, drawn].T)
    distances = np.empty((len(options), len(points)))
    fill_distances(points.columns, 0, len(points), options, distances)
    return options[np.argmin(np.minimum(distances, least, out=distances) @ points.weights)]
