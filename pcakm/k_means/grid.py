"""The best partition for every k in every one of a family of nested spaces."""

from collections.abc import Iterator

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled
from pcakm.engine.threads import run_all
from pcakm.k_means.explore import Explorer
from pcakm.k_means.fit import best_on_sample
from pcakm.k_means.refine import Partition, refine

GRID_PASSES = 3  # over a table too long to hold whole
_PASS_TOLERANCE = 1e-4
_POLISH, _TIGHTEST, _LOOSEST = 2.5e-6, 1e-5, 1e-3  # a pass's gain, as a share of the cell's cost
_REPAIR_ROUNDS = 10

Cell = tuple[int, int]  # the number of leading columns, and k
Grid = dict[Cell, Partition]


def solve_grid(table: Sampled, widths: list[int], k_max: int, seed: int) -> Grid:
    """Cluster the leading `widths` columns of a centred table, for k from 1 to `k_max`."""
    sample = table.sample
    explorers = run_all(lambda width: Explorer(sample.leading(width), k_max, seed), widths)
    explorer_of = dict(zip(widths, explorers, strict=True))
    # The slowest cells go first, so that the threads finish together.
    cells = [(width, k) for k in range(k_max, 0, -1) for width in sorted(widths, reverse=True)]

    def solve(cell: Cell) -> Partition:
        width, k = cell
        explorer = explorer_of[width]
        candidates = explorer.candidates(k)
        # What counts is the share explained, so a cell that leaves little needs less polish.
        tolerance = _POLISH / explorer.residual(candidates[0]) ** 2
        return best_on_sample(sample, candidates, min(max(tolerance, _TIGHTEST), _LOOSEST))

    grid = dict(zip(cells, run_all(solve, cells, "Clustering"), strict=True))
    _repair(grid, sample)
    if not table.whole:
        starts = [partition.means for partition in grid.values()]
        steps = refine(table.rows, sample, table.count, starts, _PASS_TOLERANCE, GRID_PASSES)
        grid = {cell: step.partition for cell, step in zip(grid, steps, strict=True)}
    return grid


def _repair(grid: Grid, sample: Block) -> None:
    """Restart a cell from any neighbour which proves that it has missed its optimum."""
    for _ in range(_REPAIR_ROUNDS):
        restarts = list(_better_starts(grid, sample))
        if not restarts:
            return
        restarted = run_all(lambda start: best_on_sample(sample, [start[1]], _TIGHTEST), restarts)
        for (cell, _), partition in zip(restarts, restarted, strict=True):
            grid[cell] = min(grid[cell], partition, key=lambda partition: partition.cost)


def _better_starts(grid: Grid, sample: Block) -> Iterator[tuple[Cell, Floats]]:
    widths = sorted({width for width, _ in grid})
    for (width, k), partition in grid.items():
        limit = partition.cost - 1e-11 * grid[width, 1].cost
        if k > 1 and (fewer := grid[width, k - 1]).cost < limit:
            columns = sample.columns[:width]
            farthest = nearest(columns, fewer.means)[1][0].argmax()
            yield (width, k), np.vstack([fewer.means, columns[:, farthest]])
        for other in widths:
            # Another space's clusters explain here at least what they do in the shared columns.
            rival, together = grid[other, k], grid[width, 1]
            offsets = (rival.means - grid[other, 1].means)[:, :width]
            if together.cost - rival.masses @ np.square(offsets).sum(axis=1) < limit:
                yield (
                    (width, k),
                    together.means + np.pad(offsets, ((0, 0), (0, max(0, width - other)))),
                )
