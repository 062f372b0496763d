"""The best partition for every k in every one of a family of nested spaces."""

from collections.abc import Iterator

import numpy as np

from pcakm.core.explore import Explorer
from pcakm.core.kmeans import best_on_sample, improve
from pcakm.core.refine import Partition, refine
from pcakm.core.sample import Sampled
from pcakm.core.threads import run_all
from pcakm.kernels.distances import nearest
from pcakm.kernels.jit import Floats

GRID_PASSES = 3  # over a table too long to hold whole
_EFFORT = 1.0
_TOLERANCE = 2e-5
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
        return best_on_sample(sample, explorer_of[width].candidates(k, _EFFORT), _TOLERANCE)

    grid = dict(zip(cells, run_all(solve, cells, "Clustering"), strict=True))
    _repair(grid, table)
    if not table.whole:
        starts = [partition.means for partition in grid.values()]
        steps = refine(table.rows, sample, table.count, starts, _TOLERANCE, GRID_PASSES)
        grid = {cell: step.partition for cell, step in zip(grid, steps, strict=True)}
    return grid


def _repair(grid: Grid, table: Sampled) -> None:
    """Where a neighbouring cell proves that a cell has missed its optimum, restart it from there."""
    for _ in range(_REPAIR_ROUNDS):
        restarts = list(_better_starts(grid, table))
        if not restarts:
            return
        for cell, centres in restarts:
            restarted = improve(table.sample, centres, _TOLERANCE).partition
            grid[cell] = min(grid[cell], restarted, key=lambda partition: partition.cost)


def _better_starts(grid: Grid, table: Sampled) -> Iterator[tuple[Cell, Floats]]:
    widths = sorted({width for width, _ in grid})
    for (width, k), partition in grid.items():
        limit = partition.cost - 1e-12 * grid[width, 1].cost
        if k > 1 and (fewer := grid[width, k - 1]).cost < limit:
            columns = table.sample.columns[:width]
            farthest = nearest(columns, fewer.means)[1][0].argmax()
            yield (width, k), np.vstack([fewer.means, columns[:, farthest]])
        for other in widths:
            means = grid[other, k].means
            # Dropping columns cannot raise a cost; adding them raises it by at most their total.
            added = max(0.0, grid[width, 1].cost - grid[other, 1].cost)
            if grid[other, k].cost + added < limit:
                padded = np.pad(means, ((0, 0), (0, max(0, width - other))))
                yield (width, k), np.ascontiguousarray(padded[:, :width])
