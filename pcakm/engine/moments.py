"""Weighted means and sums of squares that merge stably across blocks."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.sums import add_squares, move_to_means
from pcakm.engine.rows import Block, Rows, pieces
from pcakm.engine.threads import run_long


@dataclass(frozen=True)
class Moments:
    """The mass, mean and squared deviations of each of several groups, column by column."""

    masses: Floats  # (groups,)
    means: Floats  # (groups, columns)
    squares: Floats  # (groups, columns)

    @property
    def deviations(self) -> Floats:
        """Standard deviations with R's divisor, n - 1. NaN for a group of one row."""
        divisors = np.where(self.masses > 1, self.masses - 1, np.nan)
        return np.sqrt(self.squares / divisors[:, None])

    def pooled(self) -> "Moments":
        """The moments of all the groups as one."""
        return _combine(self.masses[:, None], self.means[:, None], self.squares[:, None])

    def take(self, groups: Ints) -> "Moments":
        return Moments(self.masses[groups], self.means[groups], self.squares[groups])


def merge(parts: list[Moments]) -> Moments:
    """The moments of the same groups over all the blocks."""
    if len(parts) == 1:
        return parts[0]
    return _combine(
        np.array([part.masses for part in parts]),
        np.array([part.means for part in parts]),
        np.array([part.squares for part in parts]),
    )


def _combine(masses: Floats, means: Floats, squares: Floats) -> Moments:
    """Pool along the first axis, measuring from the heaviest part so that offsets cancel."""
    total = masses.sum(axis=0)
    origin = means[masses.argmax(axis=0), np.arange(len(total))]
    offsets = means - origin
    shares = masses / np.where(total > 0, total, 1)
    shift = (shares[..., None] * offsets).sum(axis=0)
    between = masses[..., None] * (offsets - shift) ** 2
    return Moments(total, origin + shift, (squares + between).sum(axis=0))


def group_moments(block: Block, labels: Ints, groups: int) -> Moments:
    """The moments of each group of the block's rows."""
    masses, means = np.zeros(groups), np.zeros((groups, len(block.columns)))
    squares = np.zeros_like(means)
    if len(block):
        means += block.columns[:, 0]
        move_to_means(block.columns, block.weights, labels, means, masses)
        add_squares(block.columns, block.weights, labels, means, squares)
    return Moments(masses, means, squares)


def present_moments(
    values: Iterable[Floats], weights: Floats, labels: Ints, groups: int
) -> Moments:
    """Moments that pass over NaN. Each pair of column and group is a group, column by column."""
    parts = []
    for column in values:
        present = np.isfinite(column)
        block = Block(column[present][None], weights[present])
        parts.append(group_moments(block, labels[present], groups))
    return Moments(
        np.concatenate([part.masses for part in parts]),
        np.concatenate([part.means for part in parts]),
        np.concatenate([part.squares for part in parts]),
    )


def table_moments(rows: Rows) -> Moments:
    """The moments of the whole table, as one group. One pass."""
    return merge([part for parts in pieces(rows).map(_block_moments) for part in parts])


def _block_moments(block: Block) -> list[Moments]:
    if not len(block):
        return []
    mass, origin = block.weights.sum(), block.columns[:, 0]
    centred = block.columns - origin[:, None]
    shift = centred @ block.weights / mass
    centred -= shift[:, None]
    squares = np.square(centred, out=centred) @ block.weights
    return [Moments(np.array([mass]), (origin + shift)[None], squares[None])]


def cross_products(rows: Rows, mean: Floats) -> Floats:
    """The weighted sums of products of the columns' deviations from `mean`. One pass."""
    products = pieces(rows, least=8 * len(mean)).map(partial(_block_products, mean))
    return sum(products[1:], products[0])


def _block_products(mean: Floats, block: Block) -> Floats:
    centred = block.columns - mean[:, None]
    centred *= np.sqrt(block.weights)
    return run_long(lambda: centred @ centred.T, centred.size * len(mean), "Cross-products")
