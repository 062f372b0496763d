"""The bounded set of points on which the default rule looks for groups."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcakm.choose.screening import WIDE
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.rows import Block, stack

ROWS = 1200  # enough to show a group of one row in a hundred, in a few milliseconds
REMOTE_ROWS = 60  # enough for several far groups, and too few to sway the others
TIED = 0.75  # a variable with fewer distinct values than this share of the rows is discrete
_HEAP, _FEWEST_HEAPS = 8, 5  # a heap holds this many times the rows of the typical level
_CELLS_PER_ROW = 10  # a grid of values with no more cells than this is bound to repeat its rows


@dataclass(frozen=True)
class Observed:
    """What the rule sees of a table: its transformed numeric variables, then its category codes."""

    sample: Block  # distinct rows, with NaN for gaps
    levels: tuple[int, ...]  # of each category
    features: Callable[[Floats], Floats]  # such rows as the complete numbers that PCA takes
    remote: Block | None = None  # the rows of far groups too small to show in the sample

    @property
    def width(self) -> int:
        """How many variables are numeric."""
        return len(self.sample.columns) - len(self.levels)


@dataclass(frozen=True)
class Points:
    """Observations drawn from a table, stored by column."""

    rows: Floats  # as they are
    filled: Floats  # with numeric gaps filled from similar rows
    smooth: Floats  # and with discrete values spread over their rounding intervals
    weights: Floats  # they add up to Kish's effective number of rows

    def __len__(self) -> int:
        return len(self.weights)


def draw_points(table: Observed) -> Points:
    """The draws are fixed, so the points depend on the table alone, and not on a seed."""
    drawn, width = _drawn(table.sample, ROWS), table.width
    if table.remote:
        drawn = stack([drawn, _drawn(table.remote, REMOTE_ROWS)])
    rows, filled, weights = drawn.columns, drawn.columns.copy(), drawn.weights
    if np.isnan(rows[:width]).any():
        _hot_deck(filled[:width], table.features(rows)[:width])
    smooth, rng = filled.copy(), np.random.default_rng(0)
    if 0 < width <= WIDE:  # the steps of more variables than that blur each other
        counts = _level_counts(filled[:width])
        for column in np.flatnonzero((counts > 1) & (counts <= TIED * len(drawn))):
            smooth[column] += _blur(filled[column], rng)
    return Points(rows, filled, smooth, weights * (weights.sum() / (weights @ weights)))


def _drawn(sample: Block, most: int) -> Block:
    """A row for each observation or, if there are too many, for `most` at even steps."""
    expected = _observations(sample)
    expected = expected * min(1.0, most / expected.sum())
    ends = np.cumsum(expected)
    origins = np.searchsorted(ends, np.arange(0.5, ends[-1]), side="right")
    weights = sample.weights[origins] / expected[origins]
    return Block(sample.columns.take(origins, axis=1), weights / weights.mean())


def _observations(sample: Block) -> Floats:
    """How many independent observations each row is worth.

    That is its weight, unless three rows in four repeat though the table has room for them to
    differ, as with survey weights. Every row would then be a peak, so each counts once.
    """
    typical = np.sort(sample.weights)[len(sample) // 4]
    if typical == 1 or len(sample) > 2 * ROWS:
        return sample.weights / typical
    cells = np.log(_level_counts(np.nan_to_num(sample.columns))).sum()
    counts = typical > 1 and cells <= np.log(_CELLS_PER_ROW * len(sample))
    return sample.weights if counts else np.ones(len(sample))


def _hot_deck(columns: Floats, complete: Floats) -> None:
    """Fill each gap with the value of the nearest row that has one, by the values that it has.

    Expected values would lie on lines and planes, which look like groups.
    """
    gaps, standard = np.isnan(columns), complete - complete.mean(axis=1, keepdims=True)
    standard /= np.maximum(standard.std(axis=1, keepdims=True), 1e-300)
    takers = np.flatnonzero(gaps.any(axis=0))
    seen = ~gaps[:, takers]
    distances = seen.T @ np.square(standard) - 2 * (standard[:, takers] * seen).T @ standard
    # Donors that are equally near, as with ratings, take turns.
    distances += 1e-6 * np.random.default_rng(0).random(distances.shape)
    for column in np.flatnonzero(gaps.any(axis=1)):
        donors, wanting = np.flatnonzero(~gaps[column]), ~seen[column]
        if len(donors):
            nearest = donors[distances[wanting][:, donors].argmin(axis=1)]
            columns[column, takers[wanting]] = columns[column, nearest]
            # The value now counts as the row's own, so that its other gaps are filled to match.
            distances[wanting] += np.square(standard[column] - standard[column, nearest, None])
        else:
            columns[column] = complete[column]


def _level_counts(columns: Floats) -> Ints:
    return 1 + (np.diff(np.sort(columns)) > 0).sum(axis=1)


def _blur(column: Floats, rng: np.random.Generator) -> Floats:
    """Shifts that spread each value halfway to the next levels, so that no step is a valley.

    Where most values are rounded and a few are not, as in reported heights, each heap is spread
    halfway to the next heaps.
    """
    levels, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    steps = _steps(levels)
    heaps = counts >= _HEAP * np.median(counts)
    if heaps.sum() >= _FEWEST_HEAPS:
        steps[:, heaps] = _steps(levels[heaps])
    return rng.uniform(-steps[0, level], steps[1, level]) / 2


def _steps(levels: Floats) -> Floats:
    """The step below each level, and the step above it.

    A gap more than twice as wide as those beside it is no rounding step, and mostly stays open.
    """
    gaps = np.pad(np.diff(levels), 1, "reflect")
    steps = np.pad(np.minimum(gaps[1:-1], 2 * np.maximum(gaps[:-2], gaps[2:])), 1, "edge")
    return np.array([steps[:-1], steps[1:]])
