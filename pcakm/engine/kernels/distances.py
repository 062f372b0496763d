"""Squared distances from rows to centres, for several rows at once.

Squares of differences are added in column order, which is safe under a large offset. With `as_r`
they round exactly as R's do, so that ties fall alike. The search for optima is faster without.
"""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel, routine
from pcakm.engine.kernels.lanes import LANES, Lanes, less, load, plus_product, repeat, store, where


@routine
def distance_pair(
    columns: Floats, start: int, centres: Floats, c: int, as_r: bool
) -> tuple[Lanes, Lanes]:
    """The squared distances of the rows from `start` on to centre `c`, and to the next if any.

    Two centres at once halve the reading of the rows, which is what limits the speed.
    """
    following = min(c + 1, len(centres) - 1)
    to_this = to_following = repeat(0.0)
    for d in range(centres.shape[1]):
        values = load(columns[d], start)
        from_this, from_following = values - centres[c, d], values - centres[following, d]
        if as_r:
            to_this = to_this + from_this * from_this
            to_following = to_following + from_following * from_following
        else:
            to_this = plus_product(to_this, from_this, from_this)
            to_following = plus_product(to_following, from_following, from_following)
    return to_this, to_following


@routine
def nearest_two(
    columns: Floats, start: int, centres: Floats, as_r: bool
) -> tuple[Lanes, Lanes, Lanes]:
    """Each row's nearest centre, the earlier on a tie, and its two least squared distances."""
    label = repeat(0.0)
    least = second = following = repeat(np.inf)
    for c in range(len(centres)):
        distance = following
        if c % 2 == 0:
            distance, following = distance_pair(columns, start, centres, c, as_r)
        nearer = less(distance, least)
        loser = where(nearer, least, distance)
        second = where(less(loser, second), loser, second)
        least, label = where(nearer, distance, least), where(nearer, float(c), label)
    return label, least, second


@kernel
def find_nearest(columns: Floats, first: int, centres: Floats, labels: Ints, least: Floats) -> None:
    """Fill in the nearest centre of each row from `first` on, and its squared distance."""
    for place in range(0, len(labels), LANES):
        label, distance, _ = nearest_two(columns, first + place, centres, True)
        store(labels, place, label)
        store(least, place, distance)


@kernel
def fill_distances(columns: Floats, start: int, count: int, centres: Floats, out: Floats) -> None:
    """Set `out[c, i]` to the squared distance from row `start + i` to centre `c`."""
    for place in range(0, count, LANES):
        for c in range(0, len(centres), 2):
            distance, following = distance_pair(columns, start + place, centres, c, True)
            store(out[c], place, distance)
            store(out[min(c + 1, len(centres) - 1)], place, following)


def nearest(columns: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each row's nearest centre, and its squared distance."""
    labels, least = np.empty(columns.shape[1], np.int64), np.empty(columns.shape[1])
    find_nearest(np.ascontiguousarray(columns), 0, np.ascontiguousarray(centres), labels, least)
    return labels, least
