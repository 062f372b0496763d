"""The engine's view of a table: blocks of weighted rows, wherever they are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.threads import run_all

Sums = TypeVar("Sums")

STRETCH_WORK = 2**23
PIECE_CELLS = 2**17  # a piece and its temporary copies stay in the processor's cache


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


@dataclass(frozen=True)
class _Pieces:
    block: Block
    size: int

    def map(self, task: Callable[[Block], Sums]) -> list[Sums]:
        def on_piece(start: int) -> Sums:
            rows = slice(start, start + self.size)
            return task(Block(self.block.columns[:, rows], self.block.weights[rows], start))

        return run_all(on_piece, range(0, max(len(self.block), 1), self.size))


def pieces(rows: Rows, least: int = 256) -> Rows:
    """Share a large block among the threads, in pieces of `least` rows or more.

    The pieces are views and so not contiguous: they suit numpy, not kernels.
    """
    if not isinstance(rows, Block):
        return rows
    return _Pieces(rows, max(least, PIECE_CELLS // len(rows.columns)))
