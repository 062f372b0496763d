"""The two stages of Hartigan and Wong's algorithm AS 136 (Applied Statistics 28, 1979).

A row moves when joining another cluster adds less to the sum of squares than leaving its own
saves. A stage visits the rows in turn, one a step, counting from step 1. A move keeps both its
clusters live for one more round of the rows, and a pair of clusters is compared only while one
of them is live. Ties are settled by rounding, so the form of each comparison matters.

Each stage runs the steps after `done` up to `pause`, so that it can be resumed. It ends sooner at
step `end`, which every move puts off to a round later, and returns the new `end`.
"""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel
from pcakm.engine.kernels.distances import fill_distances

_TILE = 256  # rows whose distances to ten centres stay in the first-level cache

# Between clusters of LARGE rows or more, the two factors shift the boundary by about 1%. So a row
# stays put while its distance to its own centre is under SAFE_RATIO of that to its rival.
LARGE, SAFE_RATIO = 100, 0.98


@kernel
def find_nearest_two(columns: Floats, centres: Floats, labels: Ints, rivals: Ints) -> None:
    """Give each row its nearest centre and its next nearest, the earlier first on a tie."""
    distances = np.empty((len(centres), _TILE))
    for start in range(0, len(labels), _TILE):
        count = min(_TILE, len(labels) - start)
        fill_distances(columns, start, count, centres, distances)
        for i in range(count):
            own, rival = 0, 1
            least = second = np.inf
            for c in range(len(centres)):
                distance = distances[c, i]
                if distance < least:
                    own, rival, least, second = c, own, distance, least
                elif distance < second:
                    rival, second = c, distance
            labels[start + i], rivals[start + i] = own, rival


@kernel
def optimal_transfers(
    columns: Floats,
    centres: Floats,
    sizes: Floats,
    labels: Ints,
    rivals: Ints,
    live_until: Ints,
    done: int,
    pause: int,
    end: int,
) -> int:
    """Find each row's best other cluster, and move it there or note that as its rival."""
    step = done
    while step < min(pause, end):
        i = np.uint64(step)
        step += 1
        own, former = np.uint64(labels[i]), np.uint64(rivals[i])
        if sizes[own] == 1:
            continue
        rival = former
        cost = row_distance(columns, i, centres, rival) * _joining_factor(sizes[rival])
        for cluster in range(len(centres)):
            c = np.uint64(cluster)
            if c != own and c != former and step < max(live_until[own], live_until[c]):
                distance, factor = row_distance(columns, i, centres, c), _joining_factor(sizes[c])
                if distance < cost / factor:
                    rival, cost = c, distance * factor
        rivals[i] = rival
        if cost < row_distance(columns, i, centres, own) * _leaving_factor(sizes[own]):
            _shift_centre(columns, i, centres, sizes, own, -1.0)
            _shift_centre(columns, i, centres, sizes, rival, 1.0)
            labels[i], rivals[i] = rival, own
            end = live_until[own] = live_until[rival] = step + len(labels)
    return end


@kernel
def quick_transfers(
    columns: Floats,
    centres: Floats,
    sizes: Floats,
    labels: Ints,
    rivals: Ints,
    live_until: Ints,
    done: int,
    pause: int,
    end: int,
) -> int:
    """Go round and round the rows, trying each only against its rival.

    A row that is well inside its cluster is passed over until the two centres have travelled far
    enough to close the gap. That saves most of the work and changes no decision.
    """
    travelled, safe_until = np.zeros(len(centres)), np.zeros(len(labels))
    step, position = done, done % len(labels)
    while step < min(pause, end):
        i = np.uint64(position)
        step += 1
        position = position + 1 if position + 1 < len(labels) else 0
        own, rival = np.uint64(labels[i]), np.uint64(rivals[i])
        travel = travelled[own] + travelled[rival]
        if travel < safe_until[i] and min(sizes[own], sizes[rival]) >= LARGE:
            continue
        if sizes[own] == 1 or step >= max(live_until[own], live_until[rival]):
            continue
        to_own = row_distance(columns, i, centres, own)
        to_rival = row_distance(columns, i, centres, rival)
        if to_rival < to_own * _leaving_factor(sizes[own]) / _joining_factor(sizes[rival]):
            travelled[own] += _shift_centre(columns, i, centres, sizes, own, -1.0)
            travelled[rival] += _shift_centre(columns, i, centres, sizes, rival, 1.0)
            labels[i], rivals[i], safe_until[i] = rival, own, 0.0
            end = live_until[own] = live_until[rival] = step + len(labels)
        else:
            gap = np.sqrt(to_rival) * SAFE_RATIO - np.sqrt(to_own)
            safe_until[i] = travel * (1 - 1e-9) + gap  # less the rounding in a long journey
    return end


@kernel
def row_distance(columns: Floats, i: np.uint64, centres: Floats, c: np.uint64) -> float:
    """The squared distance from row `i` to centre `c`. Tiles are no gain while centres move."""
    total = 0.0
    for d in range(len(columns)):
        total += (columns[d, i] - centres[c, d]) ** 2
    return total


@kernel
def _joining_factor(size: float) -> float:
    return size / (size + 1)


@kernel
def _leaving_factor(size: float) -> float:
    return size / (size - 1)


@kernel
def _shift_centre(
    columns: Floats, i: np.uint64, centres: Floats, sizes: Floats, c: np.uint64, change: float
) -> float:
    """Add row `i` to cluster `c`, or remove it with a change of -1. Return how far `c` moves."""
    size, shift = sizes[c], 0.0
    sizes[c] += change
    for d in range(len(columns)):
        mean = (centres[c, d] * size + change * columns[d, i]) / (size + change)
        shift += (mean - centres[c, d]) ** 2
        centres[c, d] = mean
    return np.sqrt(shift)


@kernel
def add_squares_by_column(columns: Floats, centres: Floats, labels: Ints, sums: Floats) -> None:
    """Add each cluster's squared deviations to `sums`, in the order that AS 136 adds them."""
    for d in range(len(columns)):
        for i in range(len(labels)):
            own = np.uint64(labels[i])
            gap = columns[d, i] - centres[own, d]
            sums[own] += gap * gap
