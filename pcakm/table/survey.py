"""The first pass over a table: its usable rows, and each variable's gaps, range and levels."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.table.encoding import Encoding
from pcakm.table.levels import own_codes
from pcakm.table.limits import MAX_LEVELS
from pcakm.table.numerals import TextCensus
from pcakm.table.source import Part, Source
from pcakm.table.suspects import Suspects

Outlier = tuple[Any, Hashable, float]  # its row, its variable and its value
NAMED_OUTLIERS = 12


@dataclass(frozen=True)
class Survey:
    """Counts over some rows. A row is used if it can be placed and has a positive weight."""

    rows: int
    blank: int  # rows with no value in any variable
    incomplete: int  # rows with too few values
    outliers: int
    outlying: tuple[Outlier, ...]  # the first few
    used: dict[tuple[int, int], int]  # by part
    sums: dict[tuple[int, int], Floats]  # by part of a lazy table: of each numeric variable
    mass: float
    filled: int  # gaps in the rows used
    gaps: Ints  # by variable
    low: Floats  # by numeric variable, over the rows used
    high: Floats
    levels: dict[Hashable, Counter[str]]  # the rows used, by level; too many levels are cut short
    texts: dict[Hashable, TextCensus]
    suspects: Suspects | None

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            self.rows + other.rows,
            self.blank + other.blank,
            self.incomplete + other.incomplete,
            self.outliers + other.outliers,
            (self.outlying + other.outlying)[:NAMED_OUTLIERS],
            self.used | other.used,
            self.sums | other.sums,
            self.mass + other.mass,
            self.filled + other.filled,
            self.gaps + other.gaps,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            {name: _cut(rows + other.levels[name]) for name, rows in self.levels.items()},
            {name: census + other.texts[name] for name, census in self.texts.items()},
            self.suspects and other.suspects and self.suspects + other.suspects,
        )

    @property
    def count(self) -> int:
        return sum(self.used.values())

    def keep(self, kept: Mask) -> "Survey":
        """The survey of some variables, if leaving out the others changes no row's fate."""
        numeric, categories = np.split(kept, [len(self.low)])
        return replace(
            self,
            sums={part: sums[numeric] for part, sums in self.sums.items()},
            gaps=self.gaps[kept],
            low=self.low[numeric],
            high=self.high[numeric],
            levels=dict(pair for pair, k in zip(self.levels.items(), categories, strict=True) if k),
            suspects=None,
        )


def survey(
    source: Source, encoding: Encoding, texts: list[Hashable] | None = None, suspect: bool = False
) -> Survey:
    """Survey the encoding's variables and the `texts` columns, in one pass.

    With `suspect`, also look for numbers that are not measurements.
    """
    task = partial(_survey_part, encoding, texts or [], suspect, source.lazy)
    return reduce(Survey.__add__, source.narrow([*encoding.inputs, *(texts or [])]).map(task))


def _survey_part(
    encoding: Encoding, texts: list[Hashable], suspect: bool, lazy: bool, part: Part
) -> Survey:
    numbers, no_gaps = encoding.numbers(part)
    rows, width = len(part.frame), len(encoding.variables)
    columns = encoding.columns(part, list(encoding.levels)).items() if encoding.levels else []
    coded = [own_codes(column) for _, column in columns]
    gaps, answers = np.zeros(width, np.int64), np.full(rows, width)
    if coded or not no_gaps:
        missing = np.vstack([np.isnan(numbers), *(codes < 0 for codes, _ in coded)])
        gaps, answers = missing.sum(axis=1), width - missing.sum(axis=0)
    complete = answers >= encoding.needed
    outlying = encoding.outlying(numbers) & complete
    weights = np.ones(rows) if part.weights is None else part.weights
    used = complete & ~outlying & (weights > 0)
    kept = numbers if used.all() else numbers.compress(used, axis=1)
    return Survey(
        rows=rows,
        blank=int(np.sum(answers == 0)),
        incomplete=rows - int(complete.sum()),
        outliers=int(outlying.sum()),
        outlying=_named(encoding, part, numbers, np.flatnonzero(outlying)[:NAMED_OUTLIERS]),
        used={part.key: kept.shape[1]},
        sums={part.key: np.nansum(numbers, axis=1)} if lazy else {},
        mass=float(weights[used].sum()),
        filled=int(np.sum(width - answers[used])),
        gaps=gaps,
        low=np.fmin.reduce(kept, axis=1, initial=np.nan),
        high=np.fmax.reduce(kept, axis=1, initial=np.nan),
        levels={
            name: _level_rows(codes[used], levels)
            for name, (codes, levels) in zip(encoding.levels, coded, strict=True)
        },
        texts={
            name: TextCensus.of(part.frame[name], encoding.missing.of_column(name))
            for name in texts
        },
        suspects=Suspects.of(numbers) if suspect else None,
    )


def _named(encoding: Encoding, part: Part, numbers: Floats, rows: Ints) -> tuple[Outlier, ...]:
    if not len(rows):
        return ()
    beyond = encoding.beyond_fences(numbers[:, rows])
    named = []
    for place, (row, label) in enumerate(zip(rows, part.frame.index[rows].tolist(), strict=True)):
        name = next(name for name, outside in beyond.items() if outside[place])
        named.append((label, name, float(numbers[encoding.numeric.index(name), row])))
    return tuple(named)


def _level_rows(codes: Ints, levels: list[str]) -> Counter[str]:
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    return Counter({levels[n]: int(counts[n]) for n in np.flatnonzero(counts)[: MAX_LEVELS + 1]})


def _cut(rows: Counter[str]) -> Counter[str]:
    return rows if len(rows) <= MAX_LEVELS else Counter(dict(rows.most_common(MAX_LEVELS + 1)))
