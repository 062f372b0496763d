"""Turns a file's columns of text into numbers, once its decimal mark is known."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.table.missing import MissingCodes
from pcakm.table.numerals import (
    GAPS,
    as_number,
    decimal_marks,
    is_digit_code,
    is_prose,
    without_unit,
)

_FIRST_CELLS = 64  # nearly always enough to meet a word or a code, if a column has them


@dataclass
class DecimalMark:
    """What a file's numbers say about its decimal mark: 5,1 settles it, and 1,234 does not."""

    given: str | None
    point_is_usual: bool  # whether 1.234 needs no proof, as between commas
    unit: str = "line"
    _proofs: dict[str, str] = field(default_factory=dict)
    _doubt: str = ""
    _thousands: bool = False  # whether a column has both 1,395 and 870

    def observe(self, cells: Iterable[tuple[int, str]]) -> None:
        """Take note of the numbers of one column, each with its line."""
        bare = grouped = False
        for line, text in cells:
            bare = bare or ("," not in text and "." not in text)
            if "," not in text and ("." not in text or "." in self._proofs):
                continue
            marks = decimal_marks(text)
            if len(marks) == 1:
                self._proofs.setdefault(marks[0], f"{text!r} at {self.unit} {line}")
            elif marks and ("," in text or not self.point_is_usual):
                self._doubt, grouped = self._doubt or f"{text!r} at {self.unit} {line}", True
        self._thousands |= bare and grouped

    @property
    def known(self) -> str | None:
        """The mark, if the numbers so far leave no doubt."""
        usual = "." if self.point_is_usual and (self._thousands or not self._doubt) else None
        return self.given or next(iter(self._proofs), usual)

    def settled(self) -> str:
        """The mark, once every number has been seen."""
        if not self.given and len(self._proofs) > 1:
            raise InputError(
                f"The numbers mix decimal marks: {' but '.join(self._proofs.values())}. Write "
                "them alike, or give decimal='.' or decimal=',' to read the others as text."
            )
        if not self.known and self._doubt:
            raise InputError(
                f"The mark in {self._doubt} may set off decimals or thousands. Name the file's "
                "decimal mark: decimal='.' or decimal=','."
            )
        return self.known or "."


def converted(
    frame: pd.DataFrame, decimal: DecimalMark, missing: Collection[str], padded: bool
) -> pd.DataFrame:
    """The frame with its text trimmed, its gaps marked, and its columns of numbers as numbers."""
    spelt = {
        name: _Spellings(frame[name], GAPS | set(missing))
        for name, dtype in zip(frame.columns, frame.dtypes.tolist(), strict=True)
        if dtype.kind == "O" and not _is_done(frame[name], padded)
    }
    for column in spelt.values():
        decimal.observe(column.numbers_by_line())
    mark = decimal.settled()
    frame = frame.copy(deep=False)
    for name, column in spelt.items():
        frame[name] = column.values(mark)
    return frame


def _is_done(column: pd.Series, padded: bool) -> bool:
    """Whether the first cells show that a column of text stays as the parser left it."""
    if column.dtype == object:
        return False
    first = {cell for cell in column.array[:_FIRST_CELLS].tolist() if isinstance(cell, str)}
    if any(map(is_prose, first)):
        return not padded or column.array.equals(column.str.strip().array)
    return any(map(is_digit_code, first)) and bool(column.dropna().str.isdigit().all())


def spellings(missing: MissingCodes) -> set[str]:
    """How a file writes the codes that stand for a gap in every column."""
    return {code if isinstance(code, str) else f"{code:.15g}" for code in missing.of_column()}


class _Spellings:
    """A column's distinct cells, so that each is judged once however often it occurs."""

    def __init__(self, column: pd.Series, gaps: Collection[str]) -> None:
        self._column = column
        self._places, distinct = pd.factorize(column)
        self._typed = distinct.tolist()
        trimmed = [cell.strip() if isinstance(cell, str) else cell for cell in self._typed]
        self._cells = [None if cell in gaps else cell for cell in trimmed]
        self._numbers = without_unit(self._cells, int(column.count()))

    def numbers_by_line(self) -> Iterable[tuple[int, str]]:
        if not self._numbers:
            return []
        firsts = ~pd.Series(self._places).duplicated().to_numpy() & (self._places >= 0)
        cells = zip(self._column.index[firsts].tolist(), self._numbers, strict=True)
        return ((line, cell) for line, cell in cells if isinstance(cell, str))

    def values(self, mark: str) -> pd.Series:
        numbers = [
            as_number(cell, mark) if isinstance(cell, str) else np.nan if cell is None else cell
            for cell in self._numbers or ()
        ]
        if numbers and None not in numbers:
            distinct = pd.to_numeric(pd.Series(numbers, dtype=object))
        elif self._cells == self._typed and self._column.dtype != object:
            return self._column
        else:
            distinct = pd.Series([np.nan if cell is None else cell for cell in self._cells])
        return distinct.reindex(self._places).set_axis(self._column.index)
