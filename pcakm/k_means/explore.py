"""Finds promising centres on a small weighted summary of the rows."""

from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from pcakm.components.pca import leading_span
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.kernels.draws import stream
from pcakm.engine.kernels.sums import move_to_means
from pcakm.engine.rows import Block
from pcakm.engine.sample import thin
from pcakm.engine.space import Space
from pcakm.engine.threads import checkpoint, run_all
from pcakm.k_means.kernels.cells import cut_cells
from pcakm.k_means.kernels.genetic import breed
from pcakm.k_means.one_column import Line
from pcakm.k_means.refine import Step, refine

_CELLS, _CELLS_PER_CLUSTER = 1024, 64
_GUIDE_WIDTH, _GUIDE_CELLS, _GUIDE_ROWS = 64, 2**19, 2048
_PATIENCE = 22  # the fewest trials without progress before giving up
_HASTY = 9  # the trials for an effort of zero, which is enough to start EM
_CANDIDATES = 4
_APART = 1 + 3e-5  # optima whose costs are nearer than this differ in a few rows
# A summary may misjudge an optimum by 3% of its cost, or by a tenth of what the cells hide.
_DOUBT, _DOUBT_HIDDEN = 0.03, 0.1
_WORK = 2e7  # what an effort of one may spend: about 10 ms
_CHEAP_WORK, _CHEAP_TRIALS = 1.6e6, 12  # always worth spending; the trials are for each cluster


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
        self._hidden = 0.0  # the sum of squares inside the cells
        cells = max(_CELLS, _CELLS_PER_CLUSTER * k_max)
        if not self._line and len(block) > 2 * cells:
            self._summary, self._hidden = _cell_means(self._guided, cells)

    @property
    def exact(self) -> bool:
        return self._line is not None

    def candidates(self, k: int, effort: float = 1.0, islands: int = 1) -> list[Floats]:
        """A few different sets of `k` centres, best first. Islands search side by side."""
        if self._line:
            return [self._line.centres(k)]
        if k == 1:
            return [np.average(self._block.columns, 1, self._block.weights)[None]]
        rough = self._summary is not self._guided

        def search(island: int) -> list[tuple[float, Floats]]:
            return _evolve(self._summary, k, effort, rough, stream(self._seed, k, island))

        found = list(chain.from_iterable(run_all(search, range(islands), "Exploring")))
        found.sort(key=lambda optimum: optimum[0])
        doubt = min(_DOUBT * found[0][0], np.inf if self._guide else _DOUBT_HIDDEN * self._hidden)
        different = {f"{cost:.9e}": (cost, centres) for cost, centres in reversed(found)}
        best = [centres for cost, centres in different.values() if cost <= found[0][0] + doubt]
        best = best[::-1][: 1 if self._summary is self._block else _CANDIDATES]
        return self._carry_back(best) if self._guide else best

    def residual(self, centres: Floats) -> float:
        """Roughly the share of the sum of squares that `centres` leave; 1 unless cells tell."""
        if not self._hidden or self._guide:
            return 1.0
        return self._cost(centres) / self._total

    def _cost(self, centres: Floats) -> float:
        """The sum of squares about `centres`, with cells kept whole."""
        cells = self._summary
        return float(nearest(cells.columns, centres)[1][0] @ cells.weights + self._hidden)

    @cached_property
    def _total(self) -> float:
        cells = self._summary
        return self._cost((cells.columns @ cells.weights / cells.weights.sum())[None])

    def _carry_back(self, starts: list[Floats]) -> list[Floats]:
        """The full-width means of the different partitions that `starts` lead to in the guide."""
        assert self._guide is not None
        guide, guided, block = self._guide, self._guided, self._block

        def widened(step: Step) -> Floats:
            means = np.ascontiguousarray(guide.restore(step.centres))
            labels = nearest(guided.columns, step.centres)[0]
            move_to_means(block.columns, block.weights, labels, means, np.empty(len(means)))
            return means

        steps = run_all(
            lambda start: refine(guided, guided, len(guided), [start], 1e-4, 10)[0], starts
        )
        steps.sort(key=lambda step: step.promised)
        # Passes at full width are dear, and several starts often end in one optimum.
        others = [step for last, step in pairwise(steps) if step.promised > last.promised * _APART]
        return run_all(widened, steps[:1] + others)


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


def _cell_means(block: Block, limit: int) -> tuple[Block, float]:
    """The cells as weighted rows, and the sum of squares inside them."""
    means, masses = np.empty((limit, len(block.columns))), np.empty(limit)
    count, hidden = cut_cells(np.ascontiguousarray(block.columns.T), block.weights, means, masses)
    return Block(np.ascontiguousarray(means[:count].T), masses[:count]), hidden


def _evolve(
    points: Block, k: int, effort: float, rough: bool, state: Ints
) -> list[tuple[float, Floats]]:
    """Breed until the best has stood for long enough, or the work allowed is spent."""
    width = len(points.columns)
    trial_work = (len(points) * (k + 4) + 10 * k**2) * (width + 12)
    # Fine differences between cells' optima are not the table's, so there variety beats depth.
    size, tolerance, depth = (12, 1e-4, effort**0.5 / 2) if rough else (7, 0.0, effort)
    work = _WORK * (2 * effort if rough else effort**2)
    allowed = max(_PATIENCE + min(k, 10), int(work / trial_work)) if effort else _HASTY
    cheap = min(int(_CHEAP_WORK / trial_work), _CHEAP_TRIALS * k)
    patience = max(_PATIENCE, int(depth * k * (2 + k / 3)), cheap)
    batch = max(1, int(5 * _WORK / trial_work))  # short calls leave room for Ctrl-C
    population, costs = np.zeros((size, k, width)), np.full(size, np.inf)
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
