"""Cuts a table into many small cells, finest where the sum of squares is greatest."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel


@kernel
def cut_cells(rows: Floats, weights: Floats, means: Floats, masses: Floats) -> tuple[int, float]:
    """Fill `means` and `masses` with cells of `rows`, which are stored by row.

    The cell with the largest sum of squares is cut at the mean of its widest column, again and
    again, so small far groups get cells of their own. Returns the number of cells, which is less
    than asked if the rows repeat, and the sum of squares inside them.
    """
    limit = len(masses)
    order = np.empty(len(rows), np.int64)  # each cell is a stretch of this
    for row in range(len(rows)):
        order[row] = row
    begin, end, axis = (
        np.empty(limit, np.int64),
        np.empty(limit, np.int64),
        np.empty(limit, np.int64),
    )
    squares, work = np.empty(limit), np.empty(rows.shape[1])
    begin[0], end[0] = 0, len(rows)
    cells, parent = 1, 0
    while True:
        for cell in range(parent, cells, max(1, cells - 1 - parent)):  # the two newest cells
            members = order[begin[cell] : end[cell]]
            masses[cell], squares[cell], axis[cell] = _measure(
                rows, weights, members, means[cell], work
            )
        left = size = 0
        while not 0 < left < size and cells < limit:
            largest = 0.0
            for cell in range(cells):
                if squares[cell] > largest:
                    parent, largest = cell, squares[cell]
            if largest == 0.0:
                return cells, 0.0
            members = order[begin[parent] : end[parent]]
            left, size = (
                _divide(rows, members, axis[parent], means[parent, axis[parent]]),
                len(members),
            )
            squares[parent] = 0.0  # if only rounding spreads the cell, it stays whole
        if cells == limit:
            hidden = 0.0
            for cell in range(cells):
                hidden += squares[cell]
            return cells, hidden
        begin[cells], end[cells] = begin[parent] + left, end[parent]
        end[parent] = begin[cells]
        cells += 1


@kernel
def _measure(
    rows: Floats, weights: Floats, members: Ints, mean: Floats, second: Floats
) -> tuple[float, float, int]:
    """Set a cell's `mean`, and return its mass, its sum of squares and its widest column."""
    origin, mass = np.uint64(members[0]), 0.0
    for d in range(len(mean)):
        mean[d] = second[d] = 0.0
    for place in range(len(members)):
        i = np.uint64(members[place])
        weight = weights[i]
        mass += weight
        for d in range(len(mean)):
            offset = rows[i, d] - rows[origin, d]
            mean[d] += weight * offset
            second[d] += weight * offset * offset
    squares, widest = 0.0, 0
    for d in range(len(mean)):
        second[d] -= mean[d] * mean[d] / mass
        mean[d] = rows[origin, d] + mean[d] / mass
        squares += second[d]
        if second[d] > second[widest] * (1 + 1e-9):  # scaled columns tie, but for rounding
            widest = d
    return mass, squares, widest


@kernel
def _divide(rows: Floats, members: Ints, axis: int, cut: float) -> int:
    """Move the members below `cut` to the front, without branches, and count them."""
    below = 0
    for place in range(len(members)):
        row = members[place]
        members[place], members[np.uint64(below)] = members[np.uint64(below)], row
        below += rows[np.uint64(row), np.uint64(axis)] < cut
    return below
