"""The k-means++ start of Arthur and Vassilvitskii (2007)."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel
from pcakm.engine.kernels.distances import nearest_two
from pcakm.engine.kernels.draws import uniform
from pcakm.engine.kernels.lanes import LANES, less, load, store, total, where


@kernel
def k_means_plus_plus(
    columns: Floats, weights: Floats, centres: Floats, given: int, state: Ints
) -> None:
    """Fill `centres` after the first `given`.

    Each is a row, drawn in proportion to its weight times its squared distance to the others.
    """
    rows = len(weights)
    odds, subtotals = np.empty(rows), np.empty(rows // LANES + 1)
    for c in range(given, len(centres)):
        unseen = centres[c - 1 if c > given else 0 : c]
        whole = 0.0
        for start in range(0, rows, LANES):
            chance = load(weights, start)
            if c > 0:
                chance = chance * nearest_two(columns, start, unseen, False)[1]
            if c > max(given, 1):
                before = load(odds, start)
                chance = where(less(chance, before), chance, before)
            store(odds, start, chance)
            subtotals[start // LANES] = total(chance)
            whole += subtotals[start // LANES]
        remaining, drawn = uniform(state) * whole, 0
        while drawn + LANES < rows and remaining >= subtotals[drawn // LANES]:
            remaining -= subtotals[drawn // LANES]
            drawn += LANES
        while drawn + 1 < rows and remaining >= odds[drawn]:
            remaining -= odds[drawn]
            drawn += 1
        for d in range(len(columns)):
            centres[c, d] = columns[d, drawn]
