"""What the default search does to the numeric variables first: logarithms, fences and scaling."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcakm.choose.transform import Transform
from pcakm.engine.arrays import Floats, Mask
from pcakm.engine.rows import Block, stack

LEAST_ROWS = 5  # fewer are outliers, however far
SKEWED = 1.0  # the usual bound of a highly skewed variable
FENCE = 2.0  # ranges beyond the other values: about ten standard deviations of a bell
WIDE = 50  # more variables than this are mostly readings of one kind, such as genes or pixels
ONE_UNIT = 10.0  # if no variable spreads this many times more than the median one, none dominates
MOST_FENCED = 0.05  # of the rows; more are the table's own tails, not mistakes
DETACHED = 0.8  # of a group's rows beyond half a fence are beyond all of it; a tail thins out

Limits = tuple[Floats, Floats]  # the lowest and the highest value of each variable


@dataclass(frozen=True)
class Screening:
    """Variables go by their places, and limits are in the user's units."""

    transforms: dict[int, Transform]
    fences: dict[int, tuple[float, float]]  # a value outside them is a gross outlier
    scale: bool  # False for a wide table of one unit
    remote: Block | None = None  # the rows of far groups too small to show in the sample


def screen(sample: Block, width: int, beyond: Callable[[Limits], Block | None]) -> Screening:
    """Judge the first `width` variables of a sample of raw values, in which NaN is a gap.

    `beyond` gives all the table's rows outside some limits, unless the sample has them already.
    """
    values = sample.leading(width)
    if width > WIDE:
        return _screen_wide(values)
    if not width:
        return Screening({}, {}, scale=True)
    copies = sample.weights / max(sample.weights.min(), 1.0)
    ends, remote = _ends(Block(values.columns, copies)), None
    near = _widened(ends, FENCE / 2)
    if far := beyond(near):
        remote = _detached(far, width, near, _widened(ends, FENCE))
        others = Block(values.columns, copies).take(np.flatnonzero(~any_outside(sample, near)))
        ends = _ends(stack([others, far.leading(width)]))

    lows, highs = _widened(ends, FENCE)
    inside = np.where(_outside(values, (lows, highs)), np.nan, values.columns)
    transforms = {}
    for place in np.flatnonzero(_shape(inside, sample.weights)[1] > SKEWED).tolist():
        if (plain := _logarithm(inside[place])) is not None:
            # A skewed variable has a long tail by nature, so it is fenced on the log scale.
            with np.errstate(over="ignore"):
                floor, high = np.exp(_widened(plain(np.array(ends)[:, [place]]), FENCE))[:, 0]
            highs[place] = high - plain.shift
            least = plain.floor if plain.shift or not floor else min(floor, plain.floor)
            transforms[place] = Transform(plain.shift, least)
    fenced = copies[any_outside(values, (lows, highs))].sum()
    if fenced > max(LEAST_ROWS - 1, MOST_FENCED * copies.sum()):
        return Screening(transforms, {}, True, remote)
    places = np.flatnonzero(np.isfinite(lows) & np.isfinite(highs)).tolist()
    fences = {place: (float(lows[place]), float(highs[place])) for place in places}
    return Screening(transforms, fences, True, remote)


def any_outside(block: Block, limits: Limits) -> Mask:
    """The rows with a value outside the limits of the leading variables."""
    return _outside(block, limits).any(axis=0)


def _screen_wide(values: Block) -> Screening:
    """Readings of one kind are treated alike. Among so many, most rows have an extreme one."""
    deviations, skewness = _shape(values.columns, values.weights)
    transforms = {}
    if np.median(skewness) > SKEWED:
        columns = values.columns.copy()
        for place, column in enumerate(values.columns):
            if (transform := _logarithm(column)) is not None:
                transforms[place], columns[place] = transform, transform(column)
        deviations = _shape(columns, values.weights)[0]
    return Screening(transforms, {}, bool(deviations.max() > ONE_UNIT * np.median(deviations)))


def _ends(values: Block) -> Limits:
    """Each variable's range, without the rows at either end that are too few to be a group."""
    copies = np.clip(np.round(values.weights), 1, LEAST_ROWS).astype(np.int64)
    ordered = np.sort(np.repeat(values.columns, copies, axis=1))  # gaps come last
    counts, places = (~np.isnan(ordered)).sum(axis=1), np.arange(len(ordered))
    strays = np.minimum(LEAST_ROWS - 1, counts // 10)
    return ordered[places, strays], ordered[places, counts - 1 - strays]


def _widened(ends: Limits | Floats, ranges: float) -> Limits:
    """A variable that is nearly constant has no range to judge by, and so no limits."""
    low, high = ends
    reach = np.where(high > low, ranges * (high - low), np.inf)
    return low - reach, high + reach


def _outside(block: Block, limits: Limits) -> Mask:
    columns = block.columns[: len(limits[0])]
    return (columns < limits[0][:, None]) | (columns > limits[1][:, None])


def _detached(far: Block, width: int, near: Limits, fences: Limits) -> Block | None:
    """The `far` rows that lie beyond a fence in some number, with few on the way there."""
    columns, members = far.columns[:width], np.zeros(len(far), bool)
    for past, inner, outer in zip((np.less, np.greater), near, fences, strict=True):
        out = past(columns, outer[:, None])
        rows, on_the_way = out @ far.weights, past(columns, inner[:, None]) @ far.weights
        members |= out[(rows >= LEAST_ROWS) & (rows >= DETACHED * on_the_way)].any(axis=0)
    return far.take(np.flatnonzero(members)) if members.any() else None


def _shape(columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The standard deviation and the skewness of each variable's observed values."""
    gaps = np.isnan(columns)
    masses = np.maximum(~gaps @ weights, 1e-300)
    centred = np.where(gaps, 0.0, columns)
    centred -= (centred @ weights / masses)[:, None]
    centred[gaps] = 0.0
    size = np.maximum(np.abs(centred).max(axis=1), 1e-300)  # cubes in any unit stay finite
    centred /= size[:, None]
    squares = np.square(centred)
    deviations = np.sqrt(squares @ weights / masses)
    third = np.multiply(squares, centred, out=squares) @ weights / masses
    return deviations * size, third / np.maximum(deviations, 1e-100) ** 3


def _logarithm(column: Floats) -> Transform | None:
    """None for a variable with negative values, or with only two.

    With zeros present, the shift is the lower quartile of the other values. A tiny one would set
    the zeros far apart, as a group of their own.
    """
    ordered = np.sort(column[~np.isnan(column)])
    if not len(ordered) or ordered[0] < 0 or np.isin(ordered, ordered[[0, -1]]).all():
        return None
    positive = ordered[ordered > 0]
    shift = 0.0 if ordered[0] > 0 else positive[len(positive) // 4]
    return Transform(float(shift), float(ordered[0]))
