"""Seeded random draws whose state is the caller's, so that threads share none."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel, routine


@routine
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
