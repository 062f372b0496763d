"""How two clusters meet: whether the rows thin out on the line between them."""

from functools import cached_property

import numpy as np

from pcakm.choose.points import Points
from pcakm.engine.arrays import Floats, Ints

_LEAST_ROWS = 5  # fewer are outliers, however far

# The line runs from 0 at one cluster's median to 1 at the other's. It is binned from -0.5 to 1.5.
_BINS = 80
_MIDDLES = (np.arange(_BINS) + 0.5) * 2 / _BINS - 0.5
_PEAKS = np.array(
    [[np.abs(_MIDDLES - end) < reach for reach in (0.1, 0.2)] for end in (0, 1)], dtype=float
)
_VALLEYS = np.array(
    [
        np.abs(_MIDDLES - middle) < reach
        for reach in (0.1, 0.2, 0.3)
        for middle in np.arange(0.05 + reach, 0.96 - reach, 0.05)
    ],
    dtype=float,
)


class Border:
    """The points at two sets of positions, seen along the line that best separates them."""

    def __init__(self, points: Points, first: Ints, second: Ints) -> None:
        self._weights = points.weights[first], points.weights[second]
        enough = min(len(first), len(second)) >= _LEAST_ROWS
        self._lines = _line_between(points.values[first], points.values[second]) if enough else ()

    @property
    def depth(self) -> float:
        """Of the valley between them, in standard errors."""
        if not self._lines:
            return 0.0
        return _depth(np.concatenate(self._lines), np.concatenate(self._weights))

    @property
    def separation(self) -> float:
        """Of their medians, in their own standard deviations."""
        return 2 / sum(spread for spread, _ in self._shapes) if self._lines else 0.0

    @property
    def kurtosis(self) -> float:
        """Within them: 3 for two bells, 1.8 for the halves of a flat stretch."""
        return sum(kurtosis for _, kurtosis in self._shapes) / 2

    @cached_property
    def _shapes(self) -> list[tuple[float, float]]:
        return list(map(_shape, self._lines, self._weights))


def _shape(line: Floats, weights: Floats) -> tuple[float, float]:
    """The standard deviation and the kurtosis."""
    shares = weights / weights.sum()
    squares = np.square(line - shares @ line) + 1e-18
    variance = shares @ squares
    return float(np.sqrt(variance)), float(shares @ np.square(squares) / variance**2)


def _line_between(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Each cluster's rows along Fisher's discriminant, with their medians at 0 and 1.

    A row is placed by the discriminant of the other rows. One that it helped to fit would show
    a gap in any table with many columns and few rows.
    """
    rows = np.vstack([first, second])
    count, width = rows.shape
    rows -= rows.mean(axis=0)
    sides = (np.arange(count) >= len(first)) - len(second) / count
    products, pull = rows.T @ rows, sides @ rows
    within = (np.trace(products) - pull @ pull / (sides @ sides)) / width
    # With few rows to a column, the ridge turns the line towards the one between the means.
    ridge = within * (0.1 + 3 * width / count) + 1e-12 * np.trace(products)
    solved = rows @ np.linalg.inv(products + ridge * np.eye(width))
    leverages = np.einsum("ij,ij->i", solved, rows)
    line = (solved @ pull - leverages * sides) / (1 - leverages)
    left, right = line[: len(first)], line[len(first) :]
    start, end = _median(left), _median(right)
    length = max(end - start, 1e-9)
    return (left - start) / length, (right - start) / length


def _median(values: Floats) -> float:
    # np.median's checks would take longer than the sort.
    ordered = np.sort(values)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _depth(line: Floats, weights: Floats) -> float:
    """By how many standard errors the emptiest stretch of `line` lies below both ends.

    Each comparison is the signed root of the likelihood ratio for two Poisson rates.
    """
    bins = np.clip((line + 0.5) * _BINS / 2 + 1, 0, _BINS + 1).astype(np.int64)
    masses, squares = (np.bincount(bins, each, _BINS + 2)[1:-1] for each in (weights, weights**2))
    tiny = 1e-12 * weights.min()
    peak, valley = (_PEAKS @ masses)[..., None] + tiny, _VALLEYS @ masses + tiny
    peak_width, valley_width = _PEAKS.sum(axis=2)[..., None], _VALLEYS.sum(axis=1)
    rate = (peak + valley) / (peak_width + valley_width)
    high, low = peak / peak_width / rate, valley / valley_width / rate
    # Points that stand for many rows each are still only that many points of evidence.
    unit = ((_PEAKS @ squares)[..., None] + _VALLEYS @ squares) / (peak + valley)
    deviance = 2 * (peak * np.log(high) + valley * np.log(low)) / np.maximum(unit, weights.min())
    depths = np.sign(high - low) * np.sqrt(np.abs(deviance))
    return float(depths.max(axis=1).min(axis=0).max())
