"""The engine's view of a table: blocks of weighted rows, wherever they are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.threads import run_all, serial_blas

Sums = TypeVar("Sums")

STRETCH_WORK = 2**23  # multiplications: about a millisecond, ten times the cost of a task
# A piece and its temporary copies should stay in the processor's cache and be small beside the
# table, but be worth the cost of a task.
_FEWEST_VALUES, _MOST_VALUES, _PIECES = 2**15, 2**17, 32
_THREADED_VALUES = 2**19  # one thread passes over fewer in the time that a pool takes to start
_LEAST_ROWS = 256  # numpy's loops are slow to start, so they should not be short


class Rows(Protocol):
    """A table that can be read block by block. One call of `map` is one pass over it."""

    def map(self, task: Callable[["Block"], Sums]) -> list[Sums]:
        """`task` of each block, in row order. A task may run in another process."""


@dataclass(frozen=True)
class Block:
    """Rows held in memory. A block is also a table of one block.

    Only moments, `distinct` and mixtures accept gaps, which are NaN.
    """

    columns: Floats  # C-contiguous, with shape (columns, rows)
    weights: Floats  # positive; a weight counts as that many copies of its row
    start: int = 0  # the first row's position in the whole table

    def __len__(self) -> int:
        return len(self.weights)

    def map(self, task: Callable[["Block"], Sums]) -> list[Sums]:
        return [task(self)]

    @property
    def mean(self) -> Floats:
        return self.columns @ self.weights / self.weights.sum()

    def take(self, positions: Ints) -> "Block":
        return Block(self.columns.take(positions, axis=1), self.weights[positions])

    def contiguous(self) -> "Block":
        """A piece as kernels need it."""
        return Block(np.ascontiguousarray(self.columns), self.weights, self.start)

    def leading(self, width: int) -> "Block":
        """The first `width` columns, without a copy."""
        return Block(self.columns[:width], self.weights, self.start)


def stack(blocks: list[Block]) -> Block:
    """The rows of all the blocks, in order."""
    if len(blocks) == 1:
        return blocks[0]
    return Block(
        np.concatenate([block.columns for block in blocks], axis=1),
        np.concatenate([block.weights for block in blocks]),
    )


def stretches(rows: int, work_per_row: int) -> list[range]:
    """Even ranges of rows, each worth a thread's while and short enough to heed Ctrl-C."""
    count = max(1, min(rows // 1024, rows * work_per_row // STRETCH_WORK))
    return [range(rows * part // count, rows * (part + 1) // count) for part in range(count)]


def spans(rows: int, width: int, least: int = _LEAST_ROWS) -> list[slice]:
    """Runs of `least` rows or more that are small enough to stay in the processor's cache."""
    values = min(max(rows * width // _PIECES, _FEWEST_VALUES), _MOST_VALUES)
    size = max(least, values // width)
    return [slice(start, start + size) for start in range(0, max(rows, 1), size)]


def by_span(
    task: Callable[[slice], Sums], rows: int, width: int, least: int = _LEAST_ROWS
) -> list[Sums]:
    """`task` of each span, shared among the threads if the table is large enough to pay them."""
    if rows * width > _THREADED_VALUES:
        return run_all(task, spans(rows, width, least))
    with serial_blas():
        return [task(span) for span in spans(rows, width, least)]


@dataclass(frozen=True)
class _Pieces:
    block: Block
    least: int

    def map(self, task: Callable[[Block], Sums]) -> list[Sums]:
        columns, weights, start = self.block.columns, self.block.weights, self.block.start
        return by_span(
            lambda span: task(Block(columns[:, span], weights[span], start + span.start)),
            len(weights),
            len(columns),
            self.least,
        )


def pieces(rows: Rows, least: int = _LEAST_ROWS) -> Rows:
    """Share a large block among the threads, in pieces of `least` rows or more.

    The pieces are views and so not contiguous: they suit numpy, not kernels.
    """
    return _Pieces(rows, least) if isinstance(rows, Block) else rows
