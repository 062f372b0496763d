"""Finds promising centres on a small weighted summary of the rows."""

import numpy as np

from pcakm.core.line import Line
from pcakm.core.pca import leading_span
from pcakm.core.refine import refine
from pcakm.core.rows import Block
from pcakm.core.sample import thin
from pcakm.core.space import Space
from pcakm.core.threads import checkpoint, run_all
from pcakm.kernels.cells import cut_cells
from pcakm.kernels.distances import nearest
from pcakm.kernels.draws import stream
from pcakm.kernels.genetic import breed
from pcakm.kernels.jit import Floats
from pcakm.kernels.sums import move_to_means

_CELLS, _CELLS_PER_CLUSTER = 1024, 64
_GUIDE_WIDTH, _GUIDE_CELLS, _GUIDE_ROWS = 64, 2**19, 2048
_POPULATION = 10
_CANDIDATES = 4
_CONTENDER = 1.03  # a summary may misjudge an optimum by about this factor
_WORK = 4e7  # per unit of effort; see `_evolve`


class Explorer:
    """A summary of a block's rows, and the search on it.

    One column is solved exactly. A wide table is explored in its leading components, which is the
    PCA-guided search. A long one is cut into cells whose means stand for their rows: unlike a
    sample, they give the exact cost of any partition that keeps cells whole.
    """

    def __init__(self, block: Block, k_max: int, seed: int) -> None:
        self._block, self._seed = block, seed
        self._line = Line(block, k_max) if len(block.columns) == 1 else None
        self._guide = _guide(block, seed)
        self._guided = self._summary = block
        if self._guide:
            self._guided = self._summary = Block(self._guide.project(block.columns), block.weights)
        cells = max(_CELLS, _CELLS_PER_CLUSTER * k_max)
        if not self._line and len(block) > 2 * cells:
            self._summary = _cell_means(self._guided, cells)

    @property
    def exact(self) -> bool:
        return self._line is not None

    def candidates(self, k: int, effort: float, islands: int = 1) -> list[Floats]:
        """A few different sets of `k` centres, best first. Islands search side by side."""
        if self._line:
            return [self._line.centres(k)]
        if k == 1:
            return [np.average(self._block.columns, 1, self._block.weights)[None]]
        rough = self._summary is not self._guided

        def search(island: int) -> list[tuple[float, Floats]]:
            return _evolve(self._summary, k, effort, rough, stream(self._seed, k, island))

        found = [optimum for optima in run_all(search, range(islands)) for optimum in optima]
        found.sort(key=lambda optimum: optimum[0])
        different = {f"{cost:.9e}": (cost, centres) for cost, centres in reversed(found)}
        best = [centres for cost, centres in different.values() if cost <= _CONTENDER * found[0][0]]
        best = best[::-1][: 1 if self._summary is self._block else _CANDIDATES]
        return run_all(self._carry_back, best) if self._guide else best

    def _carry_back(self, centres: Floats) -> Floats:
        """The full-width means of the partition that `centres` lead to in the guiding space."""
        assert self._guide is not None
        guided, block = self._guided, self._block
        centres = refine(guided, guided, len(guided), [centres], 1e-4, 10)[0].centres
        means = np.ascontiguousarray(self._guide.restore(centres))
        labels = nearest(guided.columns, centres)[0]
        move_to_means(block.columns, block.weights, labels, means, np.empty(len(means)))
        return means


def explore(block: Block, ks: list[int], seed: int, effort: float = 1.0) -> list[list[Floats]]:
    """For each of `ks`, a few good sets of centres, best first."""
    explorer = Explorer(block, max(ks), seed)
    return run_all(lambda k: explorer.candidates(k, effort), ks, "Starting")


def _guide(block: Block, seed: int) -> Space | None:
    """The span of the leading components, where that is much narrower than the table."""
    width = min(max(_GUIDE_WIDTH, _GUIDE_CELLS // len(block)), len(block))
    if len(block.columns) <= 2 * width:
        return None
    return leading_span(thin(block, _GUIDE_ROWS, seed), width, seed)


def _cell_means(block: Block, limit: int) -> Block:
    labels = np.empty(len(block), np.int64)
    count = cut_cells(np.ascontiguousarray(block.columns.T), block.weights, limit, labels)
    means, masses = np.zeros((count, len(block.columns))), np.empty(count)
    move_to_means(block.columns, block.weights, labels, means, masses)
    return Block(np.ascontiguousarray(means.T), masses)


def _evolve(
    points: Block, k: int, effort: float, rough: bool, state: np.ndarray
) -> list[tuple[float, Floats]]:
    """Breed until the best has stood for long enough, or the work allowed is spent."""
    width = len(points.columns)
    trial_work = len(points) * (k + 4) * (width + 4)
    allowed = max(_POPULATION + 2 * min(k, 10), int(effort * _WORK / trial_work))
    patience = max(_POPULATION, int(effort * k * (3 + k / 2)))
    batch = max(1, int(_WORK / trial_work))  # short calls leave room for Ctrl-C
    tolerance = 1e-4 if rough else 0.0
    population, costs = np.empty((_POPULATION, k, width)), np.full(_POPULATION, np.inf)
    done = improved = 0
    while done < (end := min(allowed, improved + patience, done + batch)):
        checkpoint()
        latest = breed(
            points.columns, points.weights, population, costs, done, end, tolerance, state
        )
        done, improved = end, max(improved, latest)
    return [
        (cost, centres) for cost, centres in zip(costs, population, strict=True) if cost < np.inf
    ]
