"""Weighted means and sums of squares that merge stably across blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.sums import add_squares, move_to_means
from pcakm.engine.rows import Block, Rows, pieces
from pcakm.engine.threads import run_long


@dataclass(frozen=True)
class Moments:
    """The mass, mean and squared deviations of each of several groups, column by column.

    They pass over gaps.
    """

    masses: Floats  # (groups,)
    present: Floats  # (groups, columns): the mass of the rows that have a value
    means: Floats  # (groups, columns)
    squares: Floats  # (groups, columns)

    @property
    def deviations(self) -> Floats:
        """Standard deviations with R's divisor, n - 1. NaN for a group of one row."""
        return np.sqrt(self.squares / np.where(self.present > 1, self.present - 1, np.nan))

    def pooled(self) -> "Moments":
        """The moments of all the groups as one."""
        return _combine(*(each[:, None] for each in self._arrays))

    def take(self, groups: Ints) -> "Moments":
        return Moments(*(each[groups] for each in self._arrays))

    @property
    def _arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.masses, self.present, self.means, self.squares


def merge(parts: Sequence[Moments]) -> Moments:
    """The moments of the same groups over all the blocks."""
    if len(parts) == 1:
        return parts[0]
    return _combine(*map(np.array, zip(*(part._arrays for part in parts), strict=True)))


def _combine(masses: Floats, present: Floats, means: Floats, squares: Floats) -> Moments:
    """Pool along the first axis, measuring from the heaviest part so that offsets cancel."""
    total = present.sum(axis=0)
    origin = np.take_along_axis(means, present.argmax(axis=0)[None], axis=0)[0]
    offsets = means - origin
    shift = (present / np.where(total > 0, total, 1) * offsets).sum(axis=0)
    between = present * (offsets - shift) ** 2
    return Moments(masses.sum(axis=0), total, origin + shift, (squares + between).sum(axis=0))


def group_moments(block: Block, labels: Ints, groups: int) -> Moments:
    """The moments of each group of the block's rows."""
    masses, means = np.zeros(groups), np.zeros((groups, len(block.columns)))
    squares = np.zeros_like(means)
    if len(block):
        means += block.columns[:, 0]
        move_to_means(block.columns, block.weights, labels, means, masses)
        add_squares(block.columns, block.weights, labels, means, squares)
    present = np.repeat(masses[:, None], len(block.columns), axis=1)
    for place in np.flatnonzero(np.isnan(means).any(axis=0)):  # only gaps cost a second look
        rows = np.flatnonzero(np.isfinite(block.columns[place]))
        alone = Block(block.columns[place, rows][None], block.weights[rows])
        again = group_moments(alone, labels[rows], groups)
        for whole, part in zip((present, means, squares), again._arrays[1:], strict=True):
            whole[:, place] = part[:, 0]
    return Moments(masses, present, means, squares)


def table_moments(rows: Rows) -> Moments:
    """The moments of the whole table, as one group. One pass."""
    return merge([part for parts in pieces(rows).map(_block_moments) for part in parts])


def _block_moments(block: Block) -> list[Moments]:
    if not len(block):
        return []
    # One group needs no labels, and matrix products add it up faster than the kernels do.
    mass, origin = block.weights.sum(), block.columns[:, 0]
    centred = block.columns - origin[:, None]
    shift = centred @ block.weights / mass
    centred -= shift[:, None]
    squares = np.square(centred, out=centred) @ block.weights
    if np.isnan(squares).any():
        return [group_moments(block.contiguous(), np.zeros(len(block), np.int64), 1)]
    present = np.full((1, len(origin)), mass)
    return [Moments(np.array([mass]), present, (origin + shift)[None], squares[None])]


def cross_products(rows: Rows, mean: Floats) -> Floats:
    """The weighted sums of products of the columns' deviations from `mean`. One pass."""
    products = pieces(rows, least=8 * len(mean)).map(partial(_block_products, mean))
    return sum(products[1:], products[0])


def _block_products(mean: Floats, block: Block) -> Floats:
    centred = block.columns - mean[:, None]
    centred *= np.sqrt(block.weights)
    return run_long(lambda: centred @ centred.T, centred.size * len(mean), "Cross-products")
