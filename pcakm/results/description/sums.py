"""What a pass adds up by cluster: the moments of numbers, and the tallies of levels.

Relative weights say nothing of the number of rows, and their standard errors need squared weights.
So with them, everything is summed under three powers of the weights: 0, 1 and 2.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.engine.moments import Moments, group_moments, merge
from pcakm.engine.rows import Block
from pcakm.table.levels import in_order, level_text

_GLANCE = 256  # rows, which are enough to tell most columns that have too many levels


@dataclass(frozen=True)
class Grouping:
    """The clusters and weights of some rows."""

    labels: Ints
    weights: Floats
    k: int
    relative: bool

    def powers(self) -> list[Floats]:
        if not self.relative:
            return [self.weights]
        return [np.ones(len(self.weights)), self.weights, self.weights**2]

    def tally(self, codes: Ints, levels: int) -> Floats:
        """The sums by power, cluster and level."""
        cells, size = codes * self.k + self.labels, levels * self.k
        sums = np.array([np.bincount(cells, power, size) for power in self.powers()], float)
        return sums.reshape(-1, levels, self.k).swapaxes(1, 2)


@dataclass(frozen=True)
class Numbers:
    """The moments of numeric columns, by cluster."""

    powers: tuple[Moments, ...]

    @classmethod
    def of(cls, columns: Floats, grouping: Grouping) -> Self:
        blocks = (Block(columns, power) for power in grouping.powers())
        return cls(tuple(group_moments(block, grouping.labels, grouping.k) for block in blocks))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        return cls(tuple(map(merge, zip(*(part.powers for part in parts), strict=True))))

    @property
    def moments(self) -> Moments:
        return self.powers[len(self.powers) // 2]

    @property
    def rows(self) -> Floats:
        """The rows, or copies, that have each value."""
        return self.powers[0].present

    @property
    def means(self) -> Floats:
        return np.where(self.rows > 0, self.moments.means, np.nan)

    @property
    def deviations(self) -> Floats:
        """With the divisor n - 1, where n counts rows whatever their weights."""
        rows, moments = np.where(self.rows > 1, self.rows, np.nan), self.moments
        return np.sqrt(moments.squares / (moments.present * (rows - 1) / rows))

    def pooled(self) -> Self:
        return type(self)(tuple(each.pooled() for each in self.powers))

    def without(self, cells: Mask) -> Self:
        """As if the marked clusters had no values in the marked columns."""

        def emptied(moments: Moments) -> Moments:
            arrays = moments.present, moments.means, moments.squares
            return Moments(moments.masses, *(np.where(cells, 0, each) for each in arrays))

        return type(self)(tuple(map(emptied, self.powers)))

    def part(self, clusters: Any, columns: Any) -> Self:
        def cut(moments: Moments) -> Moments:
            arrays = moments.present, moments.means, moments.squares
            return Moments(moments.masses[clusters], *(a[:, columns][clusters] for a in arrays))

        return type(self)(tuple(map(cut, self.powers)))


@dataclass(frozen=True)
class Tally:
    """A column's levels by cluster."""

    levels: tuple[Any, ...]
    sums: Floats  # by power, cluster and level, with one more level for the gaps

    @classmethod
    def of(cls, column: pd.Series, rows: Any, grouping: Grouping, most: int) -> Self | None:
        """Of some of the column's `rows`. None if it has over `most` levels, or is of lists."""
        try:
            if len(column.iloc[:_GLANCE].unique()) > most + 1:
                return None
            codes, distinct = pd.factorize(column)
        except (TypeError, NotImplementedError):
            return None
        if len(distinct) > most:
            return None
        sums = grouping.tally(codes[rows] + 1, len(distinct) + 1)
        return cls(tuple(distinct.tolist()), np.roll(sums, -1, axis=2))

    @classmethod
    def merged(cls, parts: Sequence[Self | None], dtype: Any, most: int) -> Self | None:
        """With the levels in order, and 1.0 as 1. Blank text is a gap."""
        labels: dict[str, Any] = {}
        sums: dict[str, Floats] = {}
        for part in parts:
            if part is None:
                return None
            for level, own in zip([*part.levels, ""], np.moveaxis(part.sums, 2, 0), strict=True):
                text = level_text(level)
                whole = isinstance(level, float) and level.is_integer()
                labels.setdefault(text, int(level) if whole else level)
                sums[text] = sums.get(text, 0) + own
        texts = in_order([text for text in sums if text and sums[text].any()], dtype)
        if not 0 < len(texts) <= most:
            return None
        return cls(tuple(map(labels.get, texts)), np.stack([sums[t] for t in (*texts, "")], axis=2))

    @property
    def rows(self) -> Floats:
        """The rows, or copies, by cluster and level."""
        return self.sums[0, :, :-1]

    @property
    def masses(self) -> Floats:
        return self.sums[len(self.sums) // 2, :, :-1]

    @property
    def gaps(self) -> Floats:
        return self.sums[len(self.sums) // 2, :, -1]
