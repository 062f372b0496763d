"""The first pass over a table: its gaps, ranges, weights and text."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.table.encoding import Encoding
from pcakm.table.kinds import TextCensus
from pcakm.table.source import Part, Source

_JUDGED_ROWS = 64  # enough to see that a column is not whole numbers, or does not count rows


@dataclass(frozen=True)
class Survey:
    """Counts over some rows. A row is used if it can be placed and has a positive weight."""

    rows: int
    blank: int  # rows with no value in any variable
    placed: int
    used: dict[tuple[int, int], int]  # by part
    mass: float
    whole_weights: bool
    gaps: Ints  # by variable, as are the rest
    low: Floats  # over the rows used
    high: Floats
    whole: Mask  # whole numbers
    counting: Mask  # going up by one from row to row
    sums: Floats  # weighted sums and weights of the values present, to impute from
    texts: dict[Hashable, TextCensus]

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            self.rows + other.rows,
            self.blank + other.blank,
            self.placed + other.placed,
            self.used | other.used,
            self.mass + other.mass,
            self.whole_weights and other.whole_weights,
            self.gaps + other.gaps,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            self.whole & other.whole,
            self.counting & other.counting,
            self.sums + other.sums,
            {name: census + other.texts[name] for name, census in self.texts.items()},
        )

    def keep(self, kept: Mask) -> "Survey":
        """The survey of some variables, if the others have no gaps."""
        arrays = {
            name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        changes: dict[str, Any] = {name: array[..., kept] for name, array in arrays.items()}
        return replace(self, **changes)

    @property
    def count(self) -> int:
        return sum(self.used.values())


def survey(source: Source, encoding: Encoding, texts: list[Hashable], impute: bool) -> Survey:
    """Survey the encoding's variables and the `texts` columns, in one pass."""
    return reduce(Survey.__add__, source.map(partial(_survey_part, encoding, texts, impute)))


def _survey_part(encoding: Encoding, texts: list[Hashable], impute: bool, part: Part) -> Survey:
    values, no_gaps = encoding.values(part)
    width, rows = values.shape
    weights = np.ones(rows) if part.weights is None else part.weights
    gaps, blank, placed, sums = np.zeros(width, np.int64), 0, rows, np.zeros((2, width))
    used, judged = weights > 0, values[:, :_JUDGED_ROWS]
    if not no_gaps:
        missing = np.isnan(values)
        gaps, empty = missing.sum(axis=1), missing.all(axis=0)
        usable = ~(empty if impute else missing.any(axis=0))
        blank, placed, used = int(empty.sum()), int(usable.sum()), used & usable
        judged = values[:, np.flatnonzero(~empty)[:_JUDGED_ROWS]]
    if impute and no_gaps:
        sums = np.array([np.einsum("ij,j", values, weights), np.full(width, weights.sum())])
    elif impute:
        sums = np.array(
            [np.einsum("ij,j", each, weights) for each in (np.nan_to_num(values), ~missing)]
        )
    if not used.all():
        values, weights = values.compress(used, axis=1), weights[used]
    return Survey(
        rows,
        blank,
        placed,
        {part.key: len(weights)},
        float(weights.sum()),
        part.weights is None or bool((weights == np.round(weights)).all()),
        gaps,
        np.fmin.reduce(values, axis=1, initial=np.nan),
        np.fmax.reduce(values, axis=1, initial=np.nan),
        ~(np.floor(judged) < judged).any(axis=1),
        (judged[:, 1:] - judged[:, :-1] == 1).all(axis=1),
        sums,
        {name: TextCensus.of(part.frame[name]) for name in texts},
    )
