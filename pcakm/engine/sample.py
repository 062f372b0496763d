"""The rows that the engine holds in memory: all of a table, or an importance sample of it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.engine.kernels.distances import fill_distances
from pcakm.engine.kernels.draws import fill_uniform, stream
from pcakm.engine.kernels.sums import fill_keys
from pcakm.engine.moments import Moments, table_moments
from pcakm.engine.rows import Block, Rows, pieces, spans, stack
from pcakm.engine.space import Space

_FEW_DISTINCT = 2048  # a sample with no more distinct rows suggests a table of counts
_REORDER_VALUES = 2**22  # above this, a canonical order is not worth a second copy
# A sample of the most rows misjudges a sum of squares by about 0.3%. A wide table holds fewer.
_MOST_ROWS, _FEWEST_ROWS, _HELD_VALUES = 2**17, 2**13, 2**26
_GAP_KEY = -0.37  # where a gap counts as lying, with a column's range as 0 to 1


@dataclass(frozen=True)
class Sampled:
    """A table together with distinct weighted rows that stand for it."""

    rows: Rows
    sample: Block
    count: int  # rows in the table

    @property
    def whole(self) -> bool:
        """Whether the sample is the table itself."""
        return self.rows is self.sample


def held_rows(width: int) -> int:
    """The most rows of `width` columns that are held whole, and the size of a sample."""
    return min(_MOST_ROWS, max(_FEWEST_ROWS, _HELD_VALUES // width))


def every_row(rows: Rows) -> Block:
    """The whole table as one block."""
    return stack(rows.map(itself))


def sampled(rows: Rows, count: int, moments: Moments, space: Space, seed: int) -> Sampled:
    """The `rows`, whose `moments` are given, in `space`. One pass, or two for counts."""
    if isinstance(rows, Block):
        positions, weights = _first_copies(rows)
        whole = Block(space.project(rows.columns, positions), weights)
        return Sampled(whole, whole, count)
    draw = partial(_draw, moments, space.scale, held_rows(len(space.origin)), seed)
    sample = distinct(stack(rows.map(draw)))
    if len(sample) <= _FEW_DISTINCT:
        return sampled(distinct(stack(rows.map(distinct))), count, moments, space, seed)
    return Sampled(space.view(rows), Block(space.project(sample.columns), sample.weights), count)


def thin(block: Block, size: int, seed: int) -> Block:
    """An importance sample of about `size` of the block's rows."""
    if len(block) <= size:
        return block
    mean = block.mean
    squares = np.empty((1, len(block)))
    fill_distances(np.ascontiguousarray(block.columns), 0, len(block), mean[None], squares)
    totals = block.weights.sum(), squares[0] @ block.weights
    return _coreset(Block(block.columns, block.weights), squares[0], *totals, size, seed)


def thin_standardised(block: Block, size: int, seed: int) -> Block:
    """The same whatever the columns' units, for a block of more rows that may have gaps."""
    moments = table_moments(block)
    spreads = np.where(moments.deviations[0] > 0, moments.deviations[0], 1.0)
    return stack(pieces(block).map(partial(_draw, moments, spreads, size, seed)))


def equal_chance(block: Block, size: int, seed: int) -> Block:
    """The block itself, or `size` draws from the rows that it stands for, merged into weights."""
    if len(block) <= size:
        return block
    counts = np.random.default_rng(seed).multinomial(size, block.weights / block.weights.sum())
    return reweighted(block, counts)


def systematic(block: Block, size: int) -> Block:
    """The block itself, or about `size` of its rows at even steps along their running weight."""
    if len(block) <= size:
        return block
    running = np.cumsum(block.weights)
    step = running[-1] / size
    counts = np.bincount(np.searchsorted(running, (np.arange(size) + 0.5) * step))
    drawn = reweighted(block, counts)
    return Block(drawn.columns, drawn.weights * step)


def reweighted(block: Block, counts: Ints) -> Block:
    """The rows whose count is positive, with their counts as weights."""
    drawn = np.flatnonzero(counts)
    return Block(block.columns.take(drawn, axis=1), counts[drawn].astype(float))


def _draw(moments: Moments, scale: Floats, size: int, seed: int, block: Block) -> Block:
    """One block's part of the coreset of a table that has these `moments`, once scaled."""
    centred = block.columns - moments.means[0, :, None]
    squares = scale**-2.0 @ np.fmax(np.square(centred, out=centred), 0, out=centred)  # gaps add 0
    return _coreset(block, squares, moments.masses[0], scale**-2.0 @ moments.squares[0], size, seed)


def _coreset(
    block: Block, squares: Floats, mass: float, total: float, size: int, seed: int
) -> Block:
    """Keep a row by its share of the table's `mass` and of its `total` sum of squares, half each.

    This is the lightweight coreset of Bachem, Lucic and Krause (2018); it keeps small far clusters.
    The rows' `squares` about the mean are overwritten.
    """
    chances = squares
    chances /= total or 1.0
    chances += 1 / mass
    chances *= block.weights
    chances *= size / 2
    kept = np.flatnonzero(positional_draws(block, seed) < chances)
    return Block(block.columns.take(kept, axis=1), block.weights[kept] / chances[kept].clip(max=1))


def positional_draws(block: Block, seed: int) -> Floats:
    """A uniform draw for each row that depends on its position, not on where blocks begin."""
    draws = np.empty(len(block))
    fill_uniform(stream(seed) + block.start, draws)
    return draws


def distinct(block: Block) -> Block:
    """Merge repeated rows into weights, in an order that the table's order and units do not affect.

    That makes counts and repeated rows the very same input to all that follows. Gaps are equal.
    """
    positions, weights = _first_copies(block)
    return block if positions is None else Block(block.columns.take(positions, axis=1), weights)


def _first_copies(block: Block) -> tuple[Ints | None, Floats]:
    """Where one copy of each distinct row is, or None to keep all as they are, and its weight."""
    if len(block) < 2:
        return None, block.weights
    keys = _keys(block.columns)
    order = np.argsort(keys)
    ordered = keys[order]
    tied = np.flatnonzero(ordered[1:] == ordered[:-1])
    if not len(tied):
        large = block.columns.size > _REORDER_VALUES
        return (None, block.weights) if large else (order, block.weights[order])
    same = _equal_rows(block, order[tied], order[tied + 1])
    if not same.all():  # different rows share a key, so their copies may be interleaved
        order = np.lexsort((*block.columns, keys))
        same = _equal_rows(block, order[tied], order[tied + 1])
    firsts = np.delete(np.arange(len(block)), tied[same] + 1)
    return order[firsts], np.add.reduceat(block.weights[order], firsts)


def _keys(columns: Floats) -> Floats:
    """Each row's place along a direction on which different rows seldom tie."""
    low, high = np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)
    ranges, slopes = np.where(high > low, high - low, 1), 2 + np.sin(np.arange(len(low)) ** 2 + 1.0)
    keys = np.empty(columns.shape[1])
    fill_keys(np.ascontiguousarray(columns), low, slopes / ranges, slopes * _GAP_KEY, keys)
    return keys


def _equal_rows(block: Block, first: Ints, second: Ints) -> Mask:
    def equal(span: slice) -> Mask:
        one, other = (block.columns.take(rows[span], axis=1) for rows in (first, second))
        return ((one == other) | (np.isnan(one) & np.isnan(other))).all(axis=0)

    return np.concatenate([equal(span) for span in spans(len(first), len(block.columns))])


def itself(block: Block) -> Block:
    """The task that brings a block back. Unlike a lambda, it can go to another process."""
    return block
