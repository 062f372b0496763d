"""The rows that R picks as random starts: `set.seed`, `sample.int` and `unique`, as from R 3.6.

The generator is MT19937 (Matsumoto and Nishimura, 1998). numpy has it too, but loading a state
into numpy's takes longer than clustering a small table.
"""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel

WORDS = 624  # of 32 bits; one more entry in the stream holds the position of the next word
REDRAW_ABOVE = 10_000_000  # R samples a larger population by drawing again after a repeat


def seeded_stream(seed: int) -> Ints:
    """The generator's state after `set.seed(seed)`."""
    stream = np.zeros(WORDS + 1, np.int64)
    _fill_words(stream, seed)
    return stream


@kernel
def _fill_words(stream: Ints, seed: int) -> None:
    for position in range(-51, WORDS):  # R discards the first 51 values
        seed = (69069 * seed + 1) & 0xFFFFFFFF
        stream[max(position, 0)] = seed


@kernel
def _next_word(stream: Ints) -> int:
    position = stream[WORDS]
    following = stream[WORDS] = (position + 1) % WORDS
    joined = (stream[position] & 0x80000000) | (stream[following] & 0x7FFFFFFF)
    word = stream[(position + 397) % WORDS] ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF)
    stream[position] = word
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@kernel
def _next_below(stream: Ints, bound: int) -> int:
    """Join the upper halves of words, keep the bits needed, and reject a value out of range."""
    bits = 0
    while 1 << bits < bound:
        bits += 1
    value = bound
    while value >= bound:
        for _ in range(bits // 16 + 1):
            value = (value << 16) | (_next_word(stream) >> 16)
        value &= (1 << bits) - 1
    return value


@kernel
def draw_sample(stream: Ints, population: int, sample: Ints) -> None:
    """Set `sample` to `sample.int(population, len(sample)) - 1`, and advance the stream."""
    redraws = population > REDRAW_ABOVE and 2 * len(sample) <= population
    slots = np.empty(len(sample), np.int64)
    count = 0
    while count < len(sample):
        pick = slots[count] = _next_below(stream, population if redraws else population - count)
        repeated = False
        # Each draw refills its slot from the last one. Tracing that back spares listing them all.
        for earlier in range(count - 1, -1, -1):
            if slots[earlier] == pick:
                repeated = True
                pick = population - 1 - earlier
        sample[count] = pick
        count += not (redraws and repeated)


def distinct_rows(columns: Floats) -> Ints:
    """The position of each row that repeats no earlier one, in order."""
    positions = np.empty(columns.shape[1], np.int64)
    return positions[: _find_distinct(columns, positions)]


@kernel
def _find_distinct(columns: Floats, positions: Ints) -> int:
    width, rows = columns.shape
    table = np.zeros(2 * rows, np.int64)  # a hash table of positions plus one
    count = 0
    for i in range(rows):
        code = np.int64(0)
        for d in range(width):
            bits = np.float64(columns[d, i] + 0.0).view(np.int64)  # the sum turns -0 into 0
            code = (code ^ bits ^ (bits >> 32)) * 0x2545F4914F6CDD1D
            code ^= code >> 29
        slot = code % len(table)
        while table[slot] and not _same_row(columns, i, table[slot] - 1):
            slot = (slot + 1) % len(table)
        if not table[slot]:
            table[slot] = i + 1
            positions[count] = i
            count += 1
    return count


@kernel
def _same_row(columns: Floats, one: int, other: int) -> bool:
    same = True
    for d in range(len(columns)):
        same &= columns[d, one] == columns[d, other]
    return same
