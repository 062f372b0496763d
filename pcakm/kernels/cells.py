"""Cuts a table into many small cells, finest where the sum of squares is greatest."""

import numpy as np

from pcakm.kernels.jit import Floats, Ints, kernel


@kernel
def cut_cells(rows: Floats, weights: Floats, limit: int, labels: Ints) -> int:
    """Label each of `rows`, stored by row, with one of up to `limit` cells. Returns their number.

    The cell with the largest sum of squares is cut at the mean of its widest column, again and
    again, so small far groups get cells of their own.
    """
    count, width = rows.shape
    order = np.empty(count, np.int64)
    for row in range(count):
        order[row] = row
    begin, end, axis = (
        np.empty(limit, np.int64),
        np.empty(limit, np.int64),
        np.empty(limit, np.int64),
    )
    squares, cut = np.empty(limit), np.empty(limit)
    first, second = np.empty(width), np.empty(width)
    begin[0], end[0] = 0, count
    cells, parent = 1, 0
    while True:
        for cell in (parent, cells - 1):
            origin, mass = np.uint64(order[begin[cell]]), 0.0
            for d in range(width):
                first[d] = second[d] = 0.0
            for place in range(np.uint64(begin[cell]), np.uint64(end[cell])):
                i = np.uint64(order[place])
                weight = weights[i]
                mass += weight
                for d in range(width):
                    offset = rows[i, d] - rows[origin, d]
                    first[d] += weight * offset
                    second[d] += weight * offset * offset
            squares[cell], widest = 0.0, -np.inf
            for d in range(width):
                spread = second[d] - first[d] * first[d] / mass
                squares[cell] += spread
                if spread > widest:
                    widest, axis[cell], cut[cell] = spread, d, rows[origin, d] + first[d] / mass
        middle = -1
        while middle < 0 and cells < limit:
            largest = 0.0
            for cell in range(cells):
                if squares[cell] > largest:
                    parent, largest = cell, squares[cell]
            if largest == 0.0:
                break
            low, along, at = np.uint64(begin[parent]), np.uint64(axis[parent]), cut[parent]
            for place in range(low, np.uint64(end[parent])):  # a partition without branches
                row = order[place]
                order[place], order[low] = order[low], row
                low += np.uint64(rows[np.uint64(row), along] < at)
            if begin[parent] < np.int64(low) < end[parent]:
                middle = int(np.int64(low))
            squares[parent] = 0.0  # if only rounding spreads the cell, it stays whole
        if middle < 0:
            break
        begin[cells], end[cells], end[parent] = middle, end[parent], middle
        cells += 1
    for cell in range(cells):
        for place in range(begin[cell], end[cell]):
            labels[order[place]] = cell
    return cells
