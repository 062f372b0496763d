"""How the rows of a table, the fitted one or a new one, become numbers."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from pcakm.choose.transform import Transform
from pcakm.components.imputation import Imputer
from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.engine.assigner import Record
from pcakm.engine.moments import Moments
from pcakm.engine.space import Space
from pcakm.table import conversion, formula
from pcakm.table.levels import UNSEEN, fitted_codes, indicators
from pcakm.table.missing import MissingCodes
from pcakm.table.names import find_columns, restored_name
from pcakm.table.source import Part


@dataclass(frozen=True)
class Encoding:
    """It is fitted once, and then reads the fitted rows and new ones alike, in three stages.

    1. `values`: the numeric variables in the user's units, then each category's level as a code
       from 0. Gaps and missing codes are NaN.
    2. `features`: the transformed numbers, then an indicator for each level, with gaps filled.
       Without an `imputer`, codes and gaps stay as they are, which is how a mixture takes them.
    3. `points`: the features, scaled and perhaps projected, in the model's space.

    All are stored by column.
    """

    numeric: tuple[Hashable, ...]
    expressions: tuple[str, ...] | None = None  # of the numeric variables, if from a formula
    levels: dict[Hashable, tuple[str, ...]] = field(default_factory=dict)  # by category column
    missing: MissingCodes = field(default_factory=MissingCodes)
    answered: float = 1.0  # the share of its variables that a row needs, if it is to be placed
    fences: dict[Hashable, tuple[float, float]] = field(default_factory=dict)  # of gross outliers
    transforms: dict[Hashable, Transform] = field(default_factory=dict)
    imputer: Imputer | None = None
    rare_share: float = 0.0  # a rarer level is scaled as if it had this share of the rows
    projection: Space | None = None

    @cached_property
    def variables(self) -> tuple[Hashable, ...]:
        return (*self.numeric, *self.levels)

    @property
    def inputs(self) -> list[Hashable]:
        """The columns that a table must have."""
        return list(dict.fromkeys([*self._numeric_inputs, *self.levels]))

    @property
    def level_counts(self) -> list[int]:
        return [len(levels) for levels in self.levels.values()]

    @property
    def level_names(self) -> list[tuple[Hashable, str]]:
        """The variable and level of each indicator."""
        return [(name, level) for name, levels in self.levels.items() for level in levels]

    @property
    def feature_names(self) -> list[Hashable]:
        """The numeric variables, then "variable: level" for each indicator."""
        return [*self.numeric, *(f"{name}: {level}" for name, level in self.level_names)]

    @property
    def width(self) -> int:
        """The number of numeric variables and indicators."""
        return len(self.numeric) + sum(self.level_counts)

    @property
    def rank(self) -> int:
        """The most dimensions that they can span, since a category's indicators add up to one."""
        return self.width - len(self.levels)

    @property
    def owners(self) -> Ints:
        """The variable, by its place, of each numeric variable and indicator."""
        counts = [1] * len(self.numeric) + self.level_counts
        return np.repeat(np.arange(len(counts)), counts)

    @property
    def needed(self) -> int:
        """The fewest values with which a row is placed."""
        return max(1, int(np.ceil(self.answered * len(self.variables))))

    @property
    def space(self) -> Space:
        assert self.projection is not None
        return self.projection

    def into(self, space: Space) -> "Encoding":
        """The same encoding, ending in `space`."""
        return replace(self, projection=space)

    def without(self, names: set[Hashable]) -> "Encoding":
        """The encoding of the other variables."""

        def rest(by_name: dict[Hashable, Any]) -> dict[Hashable, Any]:
            return {name: each for name, each in by_name.items() if name not in names}

        terms = self.expressions and rest(dict(zip(self.numeric, self.expressions, strict=True)))
        return replace(
            self,
            numeric=tuple(name for name in self.numeric if name not in names),
            expressions=tuple(terms.values()) if terms else None,
            levels=rest(self.levels),
            fences=rest(self.fences),
            transforms=rest(self.transforms),
        )

    def columns(self, part: Part, names: list[Hashable]) -> pd.DataFrame:
        """Some of the user's columns, with gaps for their missing codes."""
        frame = part.frame
        if names != frame.columns.tolist():
            frame = frame.take(find_columns(frame.columns, names), axis=1)
        return self.missing.masked(frame)

    def numbers(self, part: Part) -> tuple[Floats, bool]:
        """The numeric variables of every row, and whether they have no gaps."""

        def convert() -> tuple[Floats, bool]:
            given = self.columns(part, self._numeric_inputs)
            if (frame := conversion.numeric(given)) is not given:
                frame = self.missing.masked(frame)  # "-99 mm" shows its code only now
            if self.expressions:
                terms = dict(zip(self.numeric, self.expressions, strict=True))
                numbers = conversion.evaluated(frame, terms)
            else:
                numbers = conversion.as_doubles(frame)
            return numbers, conversion.check_finite(numbers, self.numeric, frame)

        return _remembered(part, "numbers", (self.numeric, self.expressions), convert)

    def values(self, part: Part) -> tuple[Floats, bool]:
        """The values of every row, and whether they are all known."""
        if not self.levels:
            return self.numbers(part)

        def convert() -> tuple[Floats, bool]:
            (numbers, whole), frame = self.numbers(part), self.columns(part, list(self.levels))
            codes = np.array(
                [
                    fitted_codes(frame.iloc[:, n], each)
                    for n, each in enumerate(self.levels.values())
                ]
            )
            return np.vstack([numbers, codes]), whole and bool((codes >= 0).all())

        return _remembered(part, "values", (self.numeric, self.levels), convert)

    def known(self, values: Floats) -> Mask:
        """The values that are neither gaps nor unseen levels."""
        known = ~np.isnan(values)
        known[len(self.numeric) :] &= values[len(self.numeric) :] != UNSEEN
        return known

    def beyond_fences(self, values: Floats) -> dict[Hashable, Mask]:
        """For each variable that has fences, the rows that lie beyond them."""
        columns = {name: values[self._places[name]] for name in self.fences}
        return {
            name: (columns[name] < low) | (columns[name] > high)
            for name, (low, high) in self.fences.items()
        }

    def outlying(self, values: Floats) -> Mask:
        """The rows that are gross outliers."""
        none = np.zeros(values.shape[1], bool)
        return reduce(np.logical_or, self.beyond_fences(values).values(), none)

    def placeable(self, part: Part) -> tuple[Floats, Mask | None]:
        """The values of the rows that can be placed, and which they are; None means all."""
        values, whole = self.values(part)
        usable = ~self.outlying(values)
        if not whole:
            # An unseen level is no gap, so it costs a row nothing while half is known.
            usable &= (~np.isnan(values)).sum(axis=0) >= self.needed
            usable &= self.known(values).sum(axis=0) >= min(self.needed, len(values) / 2)
        return (values, None) if usable.all() else (values.compress(usable, axis=1), usable)

    def transformed(self, values: Floats) -> Floats:
        if not self.transforms:
            return values
        values = values.copy()
        for name, transform in self.transforms.items():
            values[self._places[name]] = transform(values[self._places[name]])
        return values

    def indicated(self, values: Floats) -> Floats:
        """The values with an indicator for each level in place of the codes. Gaps stay."""
        if not self.levels:
            return values
        count = len(self.numeric)
        return indicators(values[:count], values[count:], self.level_counts)

    def features(self, values: Floats) -> Floats:
        values = self.transformed(values)
        if self.imputer:
            return self.imputer.fill(self.indicated(values))
        return np.where(self.known(values), values, np.nan) if self.levels else values

    def points(self, values: Floats) -> Floats:
        return self.space.project(self.features(values))

    def scaling(self, moments: Moments, scale: bool) -> Space:
        """Centre the numbers and indicators that have these `moments` and, if `scale`, scale them.

        With categories this is Pagès's factor analysis of mixed data: an indicator is divided by
        the root of its share, and variances have the divisor n. With categories alone it is
        multiple correspondence analysis, which also divides by the root of their number.
        """
        means, count = moments.means[0], len(self.numeric)
        if not self.levels:
            return Space(means, moments.deviations[0] if scale else np.ones(count))
        variances = (moments.squares / moments.present)[0, :count] if scale else np.ones(count)
        shares = np.maximum(means[count:], self.rare_share) * (1 if count else len(self.levels))
        return Space(means, np.sqrt(np.append(variances, shares)))

    def record(self) -> Record:
        return {
            "numeric": self.numeric,
            "expressions": self.expressions,
            "categories": [
                {"variable": name, "levels": each} for name, each in self.levels.items()
            ],
            "missing": self.missing.record(),
            "answered": self.answered,
            "fences": [
                {"variable": name, "low": low, "high": high}
                for name, (low, high) in self.fences.items()
            ],
            "transforms": [
                {"variable": name} | each.record() for name, each in self.transforms.items()
            ],
            "imputer": self.imputer and self.imputer.record(),
            "rare_share": self.rare_share,
            "space": self.space.record(),
        }

    @classmethod
    def from_record(cls, record: Record) -> "Encoding":
        def by_variable(part: str, read: Callable[[Record], Any]) -> dict[Hashable, Any]:
            return {restored_name(each["variable"]): read(each) for each in record[part]}

        return cls(
            numeric=restored_name(record["numeric"]),
            expressions=restored_name(record["expressions"]),
            levels=by_variable("categories", lambda each: tuple(each["levels"])),
            missing=MissingCodes.from_record(record["missing"]),
            answered=record["answered"],
            fences=by_variable("fences", lambda each: (float(each["low"]), float(each["high"]))),
            transforms=by_variable("transforms", Transform.from_record),
            imputer=record["imputer"] and Imputer.from_record(record["imputer"]),
            rare_share=record["rare_share"],
            projection=Space.from_record(record["space"]),
        )

    @cached_property
    def _numeric_inputs(self) -> list[Hashable]:
        return list(formula.inputs(list(self.expressions)) if self.expressions else self.numeric)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {name: place for place, name in enumerate(self.numeric)}


def _remembered(part: Part, stage: str, key: Any, convert: Callable[[], Any]) -> Any:
    """A part that is kept converts its rows once."""
    if stage not in part.memo or part.memo[stage][0] != key:
        part.memo.pop(stage, None)
        part.memo[stage] = key, convert()
    return part.memo[stage][1]
