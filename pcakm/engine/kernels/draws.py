"""Seeded random draws whose state is the caller's, so that threads share none."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel
from pcakm.engine.kernels.distances import ZERO, fill_distances


@kernel
def uniform(state: Ints) -> float:
    """Advance the counter `state[0]`, and hash it into [0, 1) with SplitMix64."""
    state[0] += 1
    bits = np.uint64(state[0]) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 9007199254740992.0


@kernel
def fill_uniform(state: Ints, out: Floats) -> None:
    """Fill `out` with successive draws."""
    for i in range(len(out)):
        out[i] = uniform(state)


def stream(*seeds: int) -> Ints:
    """A counter that starts at a point set by all of `seeds`."""
    return np.random.SeedSequence(seeds).generate_state(1, np.uint64).astype(np.int64) >> 2


@kernel
def spread_centres(
    columns: Floats, weights: Floats, centres: Floats, given: int, state: Ints
) -> None:
    """Fill `centres` after the first `given` by k-means++.

    Each is a row, drawn in proportion to its weight times its squared distance to the others.
    """
    rows = len(weights)
    latest = np.empty((1, rows))
    reach = np.empty(rows)
    for i in range(rows):
        reach[i] = 1.0
    for c in range(len(centres)):
        if c >= given:
            total = 0.0
            for i in range(rows):
                total += weights[i] * reach[i]
            remaining, drawn = uniform(state) * total, -1
            while remaining >= 0 and drawn < rows - 1:
                drawn += 1
                remaining -= weights[drawn] * reach[drawn]
            for d in range(len(columns)):
                centres[c, d] = columns[d, drawn]
        if c < len(centres) - 1:
            fill_distances(columns, ZERO, rows, centres[c : c + 1], latest)
            for i in range(rows):
                reach[i] = latest[0, i] if c == 0 or latest[0, i] < reach[i] else reach[i]
