"""A k-d tree whose leaves are smallest where the sum of squares is greatest."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel

_BATCH = 64  # rows that go down the tree side by side, so that none waits for its own last step
_TIE = 1 + 1e-9  # scaled columns have equal spreads, and rounding must not choose among them


@kernel
def grow_tree(rows: Floats, weights: Floats, axes: Ints, cuts: Floats, children: Ints) -> int:
    """Grow a tree of at most `len(cuts)` nodes on `rows`, stored by row. Returns their number.

    A row goes from a node to `children[node]`, or to the node after that if its value in column
    `axes[node]` exceeds `cuts[node]`. A leaf is its own child. Each round cuts the leaves that have
    over half the largest sum of squares, at the mean of the column that varies most.
    """
    limit, width = len(cuts), rows.shape[1]
    order = np.empty(len(rows), np.int64)  # each node holds a stretch of this
    for row in range(len(rows)):
        order[row] = row
    begin, end = np.empty(limit, np.int64), np.empty(limit, np.int64)
    squares, means = np.empty(limit), np.empty(limit)
    sums, seconds = np.empty(width), np.empty(width)
    begin[0], end[0] = 0, len(rows)
    measured, nodes = 0, 1
    while True:
        for node in range(measured, nodes):
            origin, mass = np.uint64(order[begin[node]]), 0.0
            for d in range(width):
                sums[d] = seconds[d] = 0.0
            for place in range(np.uint64(begin[node]), np.uint64(end[node])):
                i = np.uint64(order[place])
                weight = weights[i]
                mass += weight
                for d in range(width):
                    offset = rows[i, d] - rows[origin, d]
                    sums[d] += weight * offset
                    seconds[d] += weight * offset * offset
            squares[node], axis = 0.0, 0
            for d in range(width):
                seconds[d] -= sums[d] * sums[d] / mass
                squares[node] += seconds[d]
                if seconds[d] > seconds[axis] * _TIE:
                    axis = d
            axes[node], cuts[node], children[node] = axis, np.inf, node
            means[node] = rows[origin, axis] + sums[axis] / mass
        measured, largest = nodes, 0.0
        for node in range(nodes):
            if squares[node] > largest:
                largest = squares[node]
        if largest == 0.0 or nodes + 2 > limit:
            return nodes
        for node in range(measured):
            if 2 * squares[node] <= largest or nodes + 2 > limit:
                continue
            squares[node], middle = 0.0, begin[node]
            column, cut = np.uint64(axes[node]), means[node]
            for place in range(np.uint64(begin[node]), np.uint64(end[node])):  # with no branch
                row = order[place]
                order[place], order[np.uint64(middle)] = order[np.uint64(middle)], row
                middle += rows[np.uint64(row), column] <= cut
            if begin[node] < middle < end[node]:  # or else only rounding spreads the leaf
                cuts[node], children[node] = cut, nodes
                begin[nodes], end[nodes] = begin[node], middle
                begin[nodes + 1], end[nodes + 1] = middle, end[node]
                nodes += 2


@kernel
def find_leaves(columns: Floats, axes: Ints, cuts: Floats, children: Ints, nodes: Ints) -> None:
    """Take each row down the tree from its place in `nodes` to a leaf."""
    for start in range(0, len(nodes), _BATCH):
        moved = 1
        while moved:
            moved = 0
            for i in range(np.uint64(start), np.uint64(min(start + _BATCH, len(nodes)))):
                node = np.uint64(nodes[i])
                child = children[node] + (columns[np.uint64(axes[node]), i] > cuts[node])
                moved |= child ^ nodes[i]
                nodes[i] = child
