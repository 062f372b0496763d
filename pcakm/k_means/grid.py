"""The best partition for every k in every one of a family of nested spaces."""

from collections.abc import Iterator

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled
from pcakm.engine.threads import run_all
from pcakm.k_means.explore import Explorer
from pcakm.k_means.passes import refine
from pcakm.k_means.refine import Partition, best_on_sample

GRID_PASSES = 3  # over a table too long to hold whole; they leave under 1e-4 of the cost to gain
_PASS_TOLERANCE = 1e-4
# A step's gain, as a share of the cost, at which refinement stops. The range keeps the fourth
# decimal of the share explained, which needs less where little is left to explain.
_TOLERANCE, _TIGHTEST, _LOOSEST = 4e-7, 2e-6, 2e-4
_CHAINED_TOLERANCE = 3e-5  # each k carries on the refinement of the one before it
_AFRESH_UP_TO = 10  # a fresh search costs about k cubed, so each larger k extends the one before
_REPAIR_ROUNDS = 10  # a guard: a repair seldom calls for another
_ROUNDING = 1e-11  # of the total sum of squares

Problem = tuple[int, int]  # the number of leading columns, and k
Grid = dict[Problem, Partition]


def solve_grid(table: Sampled, widths: list[int], k_max: int, seed: int) -> Grid:
    """Cluster the leading `widths` columns of a centred table, for k from 1 to `k_max`."""
    sample, widths = table.sample, sorted(widths, reverse=True)

    def explorer_for(width: int, k: int) -> Explorer:
        """One column's exact solution serves every k, but a summary is no finer than k needs."""
        return Explorer(sample.leading(width), k_max if width == 1 else min(k, k_max), seed)

    made = run_all(lambda width: explorer_for(width, _AFRESH_UP_TO), widths)
    explorers = dict(zip(widths, made, strict=True))

    def solve(task: tuple[int, range]) -> Grid:
        width, ks = task
        explorer, found = explorers[width], Grid()
        for k in ks:
            if k > 1 and k % _AFRESH_UP_TO == 1 and not explorer.exact:
                explorer = explorer_for(width, k + _AFRESH_UP_TO - 1)
            fewer = found.get((width, k - 1))
            candidates = explorer.extended(fewer.means) if fewer else explorer.candidates(k)
            needed = _TOLERANCE / (explorer.residual(candidates[0]) ** 2 + _ROUNDING)
            tolerance = min(max(needed, _CHAINED_TOLERANCE if fewer else _TIGHTEST), _LOOSEST)
            found[width, k] = best_on_sample(sample, candidates, tolerance)
        return found

    # The slowest go first, so that the threads finish together.
    runs = [range(_AFRESH_UP_TO + 1, k_max + 1)]
    runs += [range(k, k + 1) for k in range(min(k_max, _AFRESH_UP_TO), 0, -1)]
    parts = run_all(solve, [(width, ks) for ks in runs for width in widths], "Clustering")
    grid = {problem: partition for part in parts for problem, partition in part.items()}
    _repair(grid, sample)
    if not table.whole:
        starts = [partition.means for partition in grid.values()]
        rounds = refine(table, starts, _PASS_TOLERANCE, GRID_PASSES)
        grid = {problem: last.partition for problem, last in zip(grid, rounds, strict=True)}
    return grid


def _repair(grid: Grid, sample: Block) -> None:
    """Restart a problem from any neighbour which proves that it has missed its optimum."""
    for _ in range(_REPAIR_ROUNDS):
        restarts = list(_better_starts(grid, sample))
        if not restarts:
            return
        restarted = run_all(lambda start: best_on_sample(sample, [start[1]], _TIGHTEST), restarts)
        for (problem, _), partition in zip(restarts, restarted, strict=True):
            grid[problem] = min(grid[problem], partition, key=lambda partition: partition.cost)


def _better_starts(grid: Grid, sample: Block) -> Iterator[tuple[Problem, Floats]]:
    widths = sorted({width for width, _ in grid})
    for (width, k), partition in grid.items():
        together = grid[width, 1]
        limit = partition.cost - _ROUNDING * together.cost
        if k > 1 and (fewer := grid[width, k - 1]).cost < limit:
            columns = sample.columns[:width]
            farthest = nearest(columns, fewer.means)[1].argmax()
            yield (width, k), np.vstack([fewer.means, columns[:, farthest]])
        for other in set(widths) - {width}:
            # Another space's clusters explain here at least what they do in the shared columns.
            rival = grid[other, k]
            offsets = (rival.means - grid[other, 1].means)[:, :width]
            if together.cost - (rival.masses @ np.square(offsets)).sum() < limit:
                padding = (0, 0), (0, max(0, width - other))
                yield (width, k), together.means + np.pad(offsets, padding)
