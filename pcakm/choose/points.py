"""The bounded set of points on which the default rule looks for groups."""

from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.rows import Block

# The cap on rows also keeps a slight dip among millions of rows from counting as a valley.
_ROWS = 2000
_COMPONENTS = 24
_BATCH = 1024
_HEAP, _FEWEST_HEAPS = 8, 5  # a heap holds this many times the rows of the typical level
_CELLS_PER_ROW = 10  # a grid of values with no more cells than this is bound to repeat its rows
_SAME = 1e-6  # of a column's range; a rotation there and back moves a value by less


@dataclass(frozen=True)
class Points:
    """Observations drawn from a sample, with discrete values smoothed."""

    values: Floats  # a row for each point, in the leading components
    weights: Floats  # the number of observations that each stands for
    origins: Ints  # each point's row in the sample


def draw_points(sample: Block, basis: Floats | None, seed: int) -> Points:
    """Points from a centred `sample` of component scores, which `basis` maps to the columns.

    Without `basis`, the sample's own coordinates are taken for the table's columns.
    """
    rng = np.random.default_rng(seed)
    basis = np.eye(len(sample.columns)) if basis is None else basis
    expected = _observations(sample, basis)
    if expected.sum() > _ROWS:
        # Half by weight and half by sum of squares, which keeps small far groups.
        leading = sample.columns[:_COMPONENTS]
        squares = sample.weights * np.einsum("ji,ji->i", leading, leading)
        shares = sample.weights / sample.weights.sum() + squares / squares.sum()
        expected = np.minimum(expected, _ROWS / 2 * shares)
    ends = np.cumsum(expected)
    origins = np.searchsorted(ends, np.arange(rng.random(), ends[-1]), side="right")
    scores = sample.columns.take(origins, axis=1)
    values = scores[:_COMPONENTS].T.copy()
    for loadings in _batches(basis):
        columns = loadings @ scores
        levels = _level_counts(columns)
        discrete = (levels > 1) & (levels <= len(origins) / 2)
        if discrete.any():
            blur = np.array([_blur(column, rng) for column in columns[discrete]])
            values += blur.T @ loadings[discrete, :_COMPONENTS]
    return Points(values, sample.weights[origins] / expected[origins], origins)


def _observations(sample: Block, basis: Floats) -> Floats:
    """How many independent observations each row is worth.

    That is its weight, unless most rows repeat though the table has room for them to differ, as
    with survey weights. Every row would then be a peak, so each counts once.
    """
    typical = np.median(sample.weights)
    if typical == 1 or len(sample) > _ROWS:
        return sample.weights / typical
    levels = np.concatenate([_level_counts(part @ sample.columns) for part in _batches(basis)])
    counts = typical > 1 and np.log(levels).sum() <= np.log(_CELLS_PER_ROW * len(sample))
    return sample.weights if counts else np.ones(len(sample))


def _batches(basis: Floats) -> list[Floats]:
    """The loadings of a few columns at a time, so that a wide table is never rebuilt whole."""
    return [basis[begin : begin + _BATCH] for begin in range(0, len(basis), _BATCH)]


def _rises(ordered: Floats) -> np.ndarray:
    """Where sorted values step up to another level, along the last axis."""
    return np.diff(ordered) > _SAME * (ordered[..., -1:] - ordered[..., :1])


def _level_counts(columns: Floats) -> Ints:
    return 1 + _rises(np.sort(columns)).sum(axis=1)


def _blur(column: Floats, rng: np.random.Generator) -> Floats:
    """Shifts that spread each value halfway to the next levels, so that no step is a valley.

    Where most values are rounded and a few are not, as in reported heights, each heap is spread
    halfway to the next heaps.
    """
    ordered = np.sort(column)
    levels = ordered[np.append(True, _rises(ordered))]
    level = np.searchsorted(levels, column, side="right") - 1
    steps, counts = _steps(levels), np.bincount(level)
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
