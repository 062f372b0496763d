"""Turns a file's columns of text into numbers, once its decimal mark is known."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.table.numerals import GAPS, as_numbers, decimal_marks, without_unit


@dataclass
class DecimalMark:
    """What a file's numbers say about its decimal mark: 5,1 settles it, and 1,234 does not."""

    given: str | None
    point_is_usual: bool  # whether 1.234 needs no proof, as between commas
    unit: str = "line"
    _proofs: dict[str, str] = field(default_factory=dict)
    _doubt: str = ""

    def observe(self, cells: Iterable[tuple[int, str]]) -> None:
        """Take note of numbers, each with its line."""
        for line, text in cells:
            if "," not in text and ("." not in text or "." in self._proofs):
                continue
            marks = decimal_marks(text)
            if len(marks) == 1:
                self._proofs.setdefault(marks[0], f"{text!r} at {self.unit} {line}")
            elif marks and not self._doubt and ("," in text or not self.point_is_usual):
                self._doubt = f"{text!r} at {self.unit} {line}"

    @property
    def known(self) -> str | None:
        """The mark, if the numbers so far leave no doubt."""
        usual = "." if self.point_is_usual and not self._doubt else None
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


def converted(frame: pd.DataFrame, decimal: DecimalMark, missing: Collection[str]) -> pd.DataFrame:
    """The frame with its text trimmed, its gaps marked, and its columns of numbers as numbers."""
    spelt = {
        name: _Spellings(frame[name], GAPS | set(missing))
        for name, dtype in frame.dtypes.items()
        if dtype.kind == "O"
    }
    for column in spelt.values():
        decimal.observe(column.numbers_by_line())
    mark = decimal.settled()
    frame = frame.copy(deep=False)
    for name, column in spelt.items():
        frame[name] = column.values(mark)
    return frame


def without_codes(frame: pd.DataFrame, missing: Collection[str]) -> pd.DataFrame:
    """The frame with gaps for the `missing` codes. The code -99 also matches -99.0."""
    if not missing:
        return frame
    numbers = pd.to_numeric([code.replace(",", ".") for code in missing], errors="coerce")
    frame = frame.copy(deep=False)
    for name, dtype in frame.dtypes.items():
        # In the column's own precision, since 99.9 as a float32 is not 99.9 as a double.
        codes = numbers.astype(np.float32) if dtype == np.float32 else numbers
        coded = frame[name].isin(codes if dtype.kind in "iuf" else list(missing))
        if coded.any():
            frame[name] = frame[name].mask(coded)
    return frame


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
        distinct = as_numbers(self._numbers, mark) if self._numbers else None
        if distinct is None:
            if self._cells == self._typed and self._column.dtype != object:
                return self._column
            distinct = pd.Series([np.nan if cell is None else cell for cell in self._cells])
        return distinct.reindex(self._places).set_axis(self._column.index)
