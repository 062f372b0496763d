"""Tells measurements from identifiers, categories and numbers that arrived as text."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.table.names import cell

_NUMBER_OBJECTS = {"floating", "integer", "mixed-integer-float", "decimal"}
# Such a name is enough. `_MAYBE_ID` could name a measurement, so its values must count rows too.
_ID = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|unnamed: \d+|row\W?_?(names?|ids?|num(ber)?)|seqn"
    r"|(case|subject|respondent|patient|person|user|customer|sample|record)id)|.*[a-z]I[Dd]"
)
_MAYBE_ID = re.compile(
    r"(?i)|#|\.\.\.1|index|level_0|row|obs|no\.?|nr|num(ber)?|case|record|serial"
    r"|subject|respondent|participant|patient|sample"
)
_UNNAMED_COUNTER_ROWS = 30  # in fewer rows, 1, 2, 3, ... may well be a dose or a year

_NUMBER = re.compile(r"[<>~≤≥]?=?\s*[-+−(]?[$€£]?\s*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?\s*[%€*)]?")  # noqa: RUF001
_CODE = re.compile(r"0\d+|\d{1,2}\.\d{1,2}\.(\d\d|\d{4})|\d{16,}|\+?\d+( \d+)* \d{4,}( \d+)*")
_BAND = re.compile(r"(?:[<>≤≥]=?\s*|[\d.,]+\s*(?:-|–|to)\s*)[\d.,]+|[\d.,]+\s*\+")  # noqa: RUF001
_MOST_BANDS = 12
_JUDGED_CELLS = 2000


def kind_of(dtype: Any, frame: pd.DataFrame, place: int) -> str:
    """One of "number", "date", "category" and "text", for the column at `place`."""
    if dtype.kind in "iuf":
        return "number"
    if dtype.kind in "Mm" or isinstance(dtype, pd.PeriodDtype):
        return "date"
    if dtype.kind in "bc" or isinstance(dtype, pd.CategoricalDtype | pd.IntervalDtype):
        return "category"
    if isinstance(dtype, pd.StringDtype):
        return "text"
    if isinstance(dtype, pd.ArrowDtype) and "dictionary" in str(dtype):
        return "category"
    inferred = pd.api.types.infer_dtype(frame.iloc[:, place])
    if inferred in _NUMBER_OBJECTS:
        return "number"
    return "date" if inferred.startswith(("date", "time")) else "text"


def refuse_non_numeric(frame: pd.DataFrame) -> None:
    """Raise for the first column that holds anything but numbers, truth values and gaps."""
    for place, dtype in enumerate(frame.dtypes.tolist()):
        if dtype.kind in "iufb" or (kind := kind_of(dtype, frame, place)) == "number":
            continue
        column = frame.iloc[:, place]
        if column.isna().all():
            continue
        if kind == "text":
            TextCensus.of(column).refuse_numbers(column.name)
        first = cell(column, int(column.notna().to_numpy().argmax()))
        raise InputError(
            f"Column {column.name!r} holds {kind} values, such as {first}, not numbers. "
            "Recode it as numbers, or leave it out of columns=."
        )


def is_identifier(name: Hashable, whole: bool, counts_rows: bool, rows: int) -> bool:
    """Whether a numeric column labels rows, from its name and whether it runs 1, 2, 3, ..."""
    text = name[-1] if isinstance(name, tuple) else name
    if not isinstance(text, str):
        return False
    if whole and _ID.fullmatch(text.strip()):
        return not text.startswith("Unnamed: ") or text == "Unnamed: 0" or counts_rows
    return counts_rows and (
        rows >= _UNNAMED_COUNTER_ROWS or bool(_MAYBE_ID.fullmatch(text.strip()))
    )


@dataclass(frozen=True)
class TextCensus:
    """What the cells of a text column look like. Censuses of parts add up."""

    numbers: int = 0
    codes: int = 0  # digits that are not quantities: 007, 01.02.2024
    words: int = 0
    bands: int = 0  # among the numbers and words: <18, 18-24, 65+
    levels: frozenset[str] = frozenset()  # enough of the distinct cells to tell if they are few
    spellings: frozenset[str] = frozenset()  # a few of the words
    number: str = ""  # a cell of each sort, to quote
    offender: str = ""

    @classmethod
    def of(cls, column: pd.Series) -> "TextCensus":
        judged = column if len(column) <= _JUDGED_CELLS else column[:: len(column) // _JUDGED_CELLS]
        cells = judged.tolist()
        if not any(_NUMBER.fullmatch(text.strip()) for text in set(map(str, cells))):
            return cls(words=int(len(column) and column.count()))
        texts = column.astype(object).where(column.notna(), "").map(str).str.strip()
        places, spellings = pd.factorize(texts)
        sorts = np.array([_sort(text) for text in spellings])[places]
        words, numbers = np.flatnonzero(sorts == "word"), np.flatnonzero(sorts == "number")
        unread = np.flatnonzero(pd.to_numeric(texts, errors="coerce").isna() & (sorts != "gap"))
        few = spellings if len(spellings) <= _MOST_BANDS else []
        return cls(
            len(numbers),
            int(np.sum(sorts == "code")),
            len(words),
            int(texts.isin(list(filter(_BAND.fullmatch, few))).sum()),
            frozenset(spellings[: _MOST_BANDS + 1]),
            frozenset(texts.iloc[words].unique()[:4]),
            cell(column, numbers[0]) if len(numbers) else "",
            cell(column, (words if len(words) else unread)[0]) if len(unread) else "",
        )

    def __add__(self, other: "TextCensus") -> "TextCensus":
        return TextCensus(
            self.numbers + other.numbers,
            self.codes + other.codes,
            self.words + other.words,
            self.bands + other.bands,
            self.levels | other.levels,
            self.spellings | other.spellings,
            self.number or other.number,
            self.offender or other.offender,
        )

    def refuse_numbers(self, name: Hashable) -> None:
        """Raise if the column is meant as numbers, since leaving it out would change the answer."""
        if len(self.levels) <= _MOST_BANDS and self.bands >= (self.numbers + self.words) / 4:
            return
        few_spellings = 0 < len(self.spellings) <= 3 and self.numbers >= self.words / 2
        if self.codes or not self.numbers or not (few_spellings or self.numbers >= 4 * self.words):
            return
        if self.offender:
            cause = f"holds numbers, but {self.offender} cannot be read as one"
            cure = "Correct that cell or mark it as missing"
        else:
            cause = f"holds numbers stored as text, such as {self.number}"
            cure = "Convert it with pd.to_numeric"
        raise InputError(
            f"Column {name!r} {cause}. {cure}; or, if these are codes, leave the column out of "
            "columns=."
        )


def _sort(text: str) -> str:
    if not text:
        return "gap"
    if _CODE.fullmatch(text):
        return "code"
    return "number" if _NUMBER.fullmatch(text) else "word"
