"""Reads typed cells as numbers, codes, words or gaps."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError

# Not "None", which may mean zero, nor "n.d.", which may mean below the limit of detection.
GAPS = frozenset(
    {"", ".", "-", "--", "–", "—", "?", "#N/A", "<NA>", "n.a.", "N.A."}  # noqa: RUF001
    | {"NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null"}
)
_MINUS = "\N{MINUS SIGN}"
_GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[-+{_MINUS}]?(([1-9]\d{{0,2}}([{other}{_GROUPING}]\d{{3}})+|\d+)([{mark}]\d*)?"
        rf"|[{mark}]\d+)([eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}
_CODE = re.compile(r"0\d+|\d{16,}")  # a double would lose the zero, or the last digits
_UNIT = re.compile(r"([$€£]?).*\d(\s*([%$€£]|°[CF]?|[kcmµ]?[mgl])|\s+[^\W\d][^\s\d]*)?")


def is_number(text: str) -> bool:
    """Whether `text` is a number under either decimal mark."""
    return bool(_NUMBER["."].fullmatch(text) or _NUMBER[","].fullmatch(text))


def is_word(text: str) -> bool:
    return text not in GAPS and not is_number(text)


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
            marks = [mark for mark, number in _NUMBER.items() if number.fullmatch(text)]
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
        self._cells = [np.nan if cell in gaps else cell for cell in trimmed]
        self._numbers = _as_numerals(self._cells)

    def numbers_by_line(self) -> Iterable[tuple[int, str]]:
        if not self._numbers:
            return []
        firsts = ~pd.Series(self._places).duplicated().to_numpy() & (self._places >= 0)
        cells = zip(self._column.index[firsts].tolist(), self._numbers, strict=True)
        return ((line, cell) for line, cell in cells if isinstance(cell, str))

    def values(self, mark: str) -> pd.Series:
        number, numerals = _NUMBER[mark], self._numbers
        if numerals and all(number.fullmatch(cell) for cell in numerals if isinstance(cell, str)):
            plain = str.maketrans(mark + _MINUS, ".-", _OTHER_MARK[mark] + _GROUPING)
            texts = [cell.translate(plain) if isinstance(cell, str) else cell for cell in numerals]
            distinct = pd.to_numeric(pd.Series(texts, dtype=object))
        elif self._cells == self._typed and self._column.dtype != object:
            return self._column
        else:
            distinct = pd.Series(self._cells)
        return distinct.reindex(self._places).set_axis(self._column.index)


def _as_numerals(cells: list[Any]) -> list[Any] | None:
    """The cells without the unit that they share, or None unless they are all quantities."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    if all(map(str.isdigit, texts)) and any(map(_CODE.fullmatch, texts)):
        return None
    unit = _UNIT.fullmatch(texts[0]) if texts else None
    before, after = (unit[1], (unit[2] or "").strip()) if unit else ("", "")
    numerals = []
    for cell in cells:
        if isinstance(cell, str):
            cell = cell.removeprefix(before).removesuffix(after).strip()
            if not is_number(cell):
                return None
        elif type(cell) not in (int, float):
            return None
        numerals.append(cell)
    return numerals
