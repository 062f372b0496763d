"""A block's rows, laid out for the kernels."""

import ctypes
import math
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.rows import Block
from pcakm.engine.threads import serial_blas
from pcakm.mixture.kernels.gaps import FEW_PATTERNS, SCRATCH, TALLIES, Gaps
from pcakm.mixture.kernels.lanes import LANES

_THREADED = 2**18  # BLAS keeps a smaller product on one thread, and so rounds it one way


def aligned(*shape: int) -> Floats:
    """Room for lanes, placed so that no register's worth straddles two cache lines."""
    memory = np.empty(math.prod(shape) * LANES + 8)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(memory)) % 64 // 8
    return memory[skip : skip - 8].reshape(*shape, LANES)


def _triangle(side: int) -> int:
    return side * (side + 1) // 2


class Seeding(NamedTuple):
    """The rows' shares from which any model can make its first M-step."""

    shares: Floats  # (tiles, k, LANES)
    means: Floats  # about which to sum
    variances: Floats | float  # by which gaps are first filled


@dataclass(frozen=True, eq=False)
class Tiles:
    """Rows in tiles of `LANES`. Make them once for all the fits to one block.

    The block has numeric columns, then one of codes from 0 for each entry of `levels`, which
    counts that column's levels. NaN is a gap.
    """

    block: Block
    levels: tuple[int, ...] = ()

    @cached_property
    def width(self) -> int:
        """How many columns are numeric."""
        return len(self.block.columns) - len(self.levels)

    @cached_property
    def mass(self) -> float:
        return float(self.block.weights.sum())

    @cached_property
    def has_gaps(self) -> bool:
        """Whether a numeric column has any."""
        return self.order is not None

    @cached_property
    def order(self) -> Ints | None:
        """The rows by their gaps, fewest first, so that those of a tile need like work."""
        gaps = np.isnan(self.block.columns[: self.width])
        return np.lexsort((*np.packbits(gaps, axis=0), gaps.sum(axis=0))) if gaps.any() else None

    @cached_property
    def values(self) -> Floats:
        """(tiles, columns + 1, LANES). The last column is the weights, which are 0 past the end."""
        columns, weights = self.block.columns, self.block.weights
        values = aligned(-(-len(weights) // LANES), len(columns) + 1)
        self.put(columns, values[:, :-1])
        self.put(weights[None], values[:, -1:])
        return values

    def lay_out(self) -> None:
        """Make the tiles now, before several threads would each make their own."""
        _ = self._patterns if self.has_gaps else self.values

    def put(self, rows: Any, out: Floats) -> None:
        """Copy an array with a column for each of the block's rows into tiles."""
        rows = rows if self.order is None else rows.take(self.order, axis=1)
        whole, rest = divmod(rows.shape[1], LANES)
        out[:whole] = rows[:, : whole * LANES].reshape(len(rows), whole, LANES).swapaxes(0, 1)
        if rest:
            out[whole, :, :rest], out[whole, :, rest:] = rows[:, -rest:], 0.0

    def take(self, tiled: Floats) -> Floats:
        """The inverse of `put`."""
        rows = tiled.swapaxes(0, 1).reshape(tiled.shape[1], -1)[:, : len(self.block)]
        return rows if self.order is None else rows.take(self._places, axis=1)

    @cached_property
    def _places(self) -> Ints:
        assert self.order is not None
        return np.argsort(self.order)

    def seeding(self, shares: Any) -> Seeding:
        """What it takes to start from the rows' `shares`, which have shape (k, rows)."""
        tiled = aligned(len(self.values), len(shares))
        self.put(shares, tiled)
        columns, masses = self.block.columns[: self.width], shares * self.block.weights + 1e-300
        with serial_blas() if masses.size * self.width > _THREADED else nullcontext():
            if not self.has_gaps:
                means = masses @ columns.T / masses.sum(axis=1, keepdims=True)
                return Seeding(tiled, means, self._any_variance)
            seen = ~np.isnan(columns)
            values = np.where(seen, columns, 0.0)
            means = masses @ values.T / (masses @ seen.T + 1e-320)
            squares = np.square(values - means.T @ shares) * seen @ self.block.weights
        return Seeding(
            tiled, means, np.where(squares > 0, squares, 1.0) / (seen @ self.block.weights + 1)
        )

    def partitioning(self, labels: Ints, k: int) -> Seeding:
        """The same for `labels`, numbered from 0."""
        return self.seeding(labels == np.arange(k)[:, None])

    @cached_property
    def _any_variance(self) -> float:
        """Without gaps the first variances go unused, but must not look like a collapse."""
        numbers = self.block.columns[: self.width]
        return float(max(1.0, -numbers.min(initial=0), numbers.max(initial=0)) ** 2)

    def gaps(self, k: int, correlated: bool, tiles: slice) -> Gaps:
        """Where some tiles' numeric gaps are, with room for `k` components to fill them."""
        counts, columns, firsts, incomplete = self._patterns
        most = int(counts[tiles].max(initial=0)) if correlated else 0
        size, square = self.width + most, self.width if correlated else 0
        pairs, gap_pairs = _triangle(size) if correlated else size, _triangle(most)
        room = aligned(k + SCRATCH, size)
        room[:, self.width :] = 0.0
        return Gaps(
            counts=counts[tiles],
            columns=columns[tiles],
            firsts=firsts[tiles],
            masks=aligned(1, FEW_PATTERNS),
            places=np.empty((gap_pairs, LANES), np.uint32),
            precisions=np.empty((k, square, square)),
            packed=np.zeros((k, pairs)),
            tallies=np.zeros((k, pairs, TALLIES)),
            offsets=room[:k],
            doubts=aligned(k, gap_pairs),
            incomplete=incomplete[tiles],
            densities=aligned(k, 2),
            scratch=room[k:],
        )

    @cached_property
    def _patterns(self) -> tuple[Ints, Any, Any, Any]:
        """The `counts`, `columns`, `firsts` and `incomplete` of `Gaps`."""
        gaps = np.isnan(self.values[:, : self.width])
        own = gaps.sum(axis=1, dtype=np.uint16)
        ranks = np.arange(own.max(), dtype=np.uint16)[:, None]
        columns = np.repeat((self.width + ranks)[None], len(gaps), 0).repeat(LANES, 2)
        filled = np.zeros(own.shape, np.uint16)
        for a in range(self.width):
            tile, lane = gaps[:, a].nonzero()
            columns[tile, filled[tile, lane], lane] = a
            filled += gaps[:, a]
        new = np.ones(own.shape, bool)
        new[:, 1:] = (gaps[:, :, 1:] != gaps[:, :, :-1]).any(axis=1)
        patterns = new.sum(axis=1, keepdims=True)
        starts = np.argsort(~new, axis=1, kind="stable")[:, :FEW_PATTERNS]
        firsts = np.hstack([np.where(patterns > FEW_PATTERNS, 0, patterns), starts])
        return own.max(axis=1).astype(np.int64), columns, firsts.astype(np.uint8), gaps.any(axis=2)
