"""The codes that stand for a gap, such as -99."""

import contextlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.table.names import restored_name
from pcakm.table.numerals import is_digit_code

Code = str | float
Missing = Code | Iterable[Code] | Mapping[Any, Code | Iterable[Code]] | None


@dataclass(frozen=True)
class MissingCodes:
    """Each code with the column to which it applies, or with None if it applies to all."""

    codes: tuple[tuple[Hashable, Code], ...] = ()

    @classmethod
    def of(cls, missing: Missing) -> "MissingCodes":
        by_column = missing if isinstance(missing, Mapping) else {None: missing}
        pairs = ((name, code) for name, codes in by_column.items() for code in _listed(codes))
        return cls(tuple(pairs))

    def record(self) -> list[Any]:
        return [{"column": name, "code": code} for name, code in self.codes]

    @classmethod
    def from_record(cls, record: list[Any]) -> "MissingCodes":
        return cls(tuple((restored_name(each["column"]), each["code"]) for each in record))

    @property
    def columns(self) -> list[Hashable]:
        """Those that have codes of their own."""
        return [name for name, _ in self.codes if name is not None]

    def of_column(self, column: Hashable = None) -> list[Code]:
        """The codes of one column or, without it, those of every column."""
        return [code for name, code in self.codes if name is None or str(name) == str(column)]

    def masked(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with gaps for its codes, whatever each column's type."""
        if not self.codes:
            return frame
        frame = frame.copy(deep=False)
        for place, (name, column) in enumerate(frame.items()):
            if (gappy := _without(column, self.of_column(name))) is not column:
                frame.isetitem(place, gappy)
        return frame


def _listed(codes: Any) -> list[Code]:
    """Numbers as floats and words as text. The text "-99" is the number."""
    if codes is None:
        return []
    listed: list[Code] = []
    for code in [codes] if isinstance(codes, str) or not np.iterable(codes) else codes:
        if isinstance(code, bool) or not isinstance(code, str | Real):
            raise InputError(f"missing= takes numbers or words, such as -99, not {code!r}.")
        number = pd.to_numeric(str(code).replace(",", "."), errors="coerce")
        listed.append(float(number) if np.isfinite(number) else str(code).strip())
    return listed


def _without(column: pd.Series, codes: list[Code]) -> pd.Series:
    numbers = np.array([code for code in codes if not isinstance(code, str)])
    if column.dtype.kind in "iuf":
        # In the column's own precision, since 99.9 as a float32 is not 99.9 as a double.
        precision = (
            np.float32 if str(column.dtype).lower().startswith(("float32", "float[")) else float
        )
        values = column.to_numpy(precision, na_value=np.nan)
        coded = np.isin(values, numbers.astype(precision))
        if coded.any() and column.dtype.kind != "f" and np.nanmax(np.abs(values)) >= 2**53:
            column = column.convert_dtypes()  # doubles would round these together
        return column.mask(coded) if coded.any() else column
    try:
        cells = [cell for cell in column.dropna().unique() if not isinstance(cell, bool | np.bool_)]
    except (TypeError, NotImplementedError):  # cells such as lists are no codes
        return column
    texts = pd.Series([str(cell).strip() for cell in cells], dtype=object)
    words = texts.isin(codes)
    coded = words | pd.to_numeric(texts, errors="coerce").isin(numbers)
    if not coded.any():
        return column
    column = column.mask(column.isin([cells[place] for place in np.flatnonzero(coded)]))
    labels = isinstance(column.dtype, pd.CategoricalDtype) or any(map(is_digit_code, texts))
    if words.any() and not labels:
        with contextlib.suppress(ValueError, TypeError):  # only the word had made it text
            return pd.to_numeric(column.astype(object))
    return column
