"""How the rows of a table, the fitted one or a new one, become numbers."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Mask
from pcakm.engine.assigner import Record
from pcakm.engine.space import Space
from pcakm.errors import InputError
from pcakm.table import formula
from pcakm.table.kinds import refuse_non_numeric
from pcakm.table.names import cell, find_columns, restored_name
from pcakm.table.source import Part, by_column, floats


@dataclass(frozen=True)
class Encoding:
    """It is fitted once, and then reads the fitted rows and new ones alike, in three stages.

    `values` are the variables in the user's units, with NaN for gaps. Each variable is a column
    or, with a formula, an expression. `features` are those with their gaps filled. `points` are
    the features in the model's space. All are stored by column.
    """

    variables: tuple[Hashable, ...]
    expressions: tuple[str, ...] | None = None
    fill: tuple[float, ...] | None = None  # what stands in for a gap, if gaps are imputed
    projection: Space | None = None  # set by the fit

    @property
    def inputs(self) -> list[Hashable]:
        """The columns that a table must have."""
        return list(formula.inputs(list(self.expressions)) if self.expressions else self.variables)

    @property
    def space(self) -> Space:
        assert self.projection is not None
        return self.projection

    def into(self, space: Space) -> "Encoding":
        """The same encoding, ending in `space`."""
        return replace(self, projection=space)

    def values(self, part: Part) -> tuple[Floats, bool]:
        """The values of every row, and whether they have no gaps."""
        key = (self.variables, self.expressions)
        if key not in part.memo:
            part.memo.clear()
            values = self._convert(part.frame)
            part.memo[key] = values, _check_finite(values, self.variables, part.frame)
        return part.memo[key]

    def placeable(self, part: Part) -> tuple[Floats, Mask | None]:
        """The values of the rows that can be placed, and which they are; None means all."""
        values, whole = self.values(part)
        if whole:
            return values, None
        gaps = np.isnan(values)
        usable = ~(gaps.any(axis=0) if self.fill is None else gaps.all(axis=0))
        return values.compress(usable, axis=1), usable

    def features(self, values: Floats) -> Floats:
        if self.fill is None:
            return values
        return np.where(np.isnan(values), np.array(self.fill)[:, None], values)

    def points(self, values: Floats) -> Floats:
        return self.space.project(self.features(values))

    def keep(self, kept: Mask) -> "Encoding":
        """The encoding of some of the variables."""
        places = np.flatnonzero(kept)
        expressions = self.expressions and tuple(self.expressions[place] for place in places)
        return Encoding(tuple(self.variables[place] for place in places), expressions)

    def record(self) -> Record:
        return {
            "variables": self.variables,
            "expressions": self.expressions,
            "fill": self.fill,
            "space": self.space.record(),
        }

    @classmethod
    def from_record(cls, record: Record) -> "Encoding":
        names = (restored_name(record[field]) for field in ("variables", "expressions", "fill"))
        return cls(*names, projection=Space.from_record(record["space"]))  # type: ignore[misc]

    def _convert(self, frame: pd.DataFrame) -> Floats:
        names = self.inputs
        if names != frame.columns.tolist():
            frame = frame.take(find_columns(frame.columns, names), axis=1)
        refuse_non_numeric(frame)
        columns = _writeable(by_column(floats(frame)))
        if not self.expressions:
            return columns
        by_name = dict(zip(names, columns, strict=True))
        values = np.empty((len(self.variables), len(frame)))
        for place, expression in enumerate(self.expressions):
            values[place] = formula.evaluate(expression, by_name.__getitem__)
            read = formula.inputs([expression])
            present = ~np.isnan([by_name[name] for name in read]).any(axis=0)
            if len(bad := np.flatnonzero(present & ~np.isfinite(values[place]))):
                source = frame.iloc[:, names.index(read[0])]
                raise InputError(
                    f"{self.variables[place]} is {values[place, bad[0]]} where {source.name!r} has "
                    f"{cell(source, bad[0])}. Change the formula, or drop such rows."
                )
        return values


def _writeable(array: Floats) -> Floats:
    """Kernels never write to a table, but a read-only flag would have numba compile them twice."""
    array = array.view()
    try:
        array.flags.writeable = True
    except ValueError:  # its memory really is read-only
        return array.copy()
    return array


def _check_finite(values: Floats, variables: tuple[Hashable, ...], frame: pd.DataFrame) -> bool:
    """Refuse infinite values, and say whether there are no gaps either."""
    if np.isfinite(values).all():
        return True
    if (infinite := np.isinf(values)).any():
        place, row = np.argwhere(infinite)[0]
        column = pd.Series(values[place], frame.index)
        raise InputError(
            f"Column {variables[place]!r} has an infinite value: {cell(column, row)}. "
            "Correct it, or replace it with NaN to leave the row out."
        )
    return False
