"""Writes the user's rows, as they were typed, with their clusters."""

import datetime
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.io.files import require
from pcakm.io.layout import Contents
from pcakm.io.writing import atomically
from pcakm.table.source import is_dask

_SHEET_ROWS, _SHEET_COLUMNS = 2**20 - 1, 2**14 - 2  # less the header, and the added columns
# What a spreadsheet would run on opening a text file. A signed number or a dash is harmless.
_FORMULA = r"\s*(?:=|[-+@].*[^-\d\s.,'eE%])"
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # a workbook cannot hold these
_DECIMALS = re.compile(r"\s*-?\d+[.,](\d*0)\s*")


def check_rows(path: str, table: Any) -> None:
    """Refuse now what `write_rows` could not write after the fit."""
    suffix = Path(path).suffix.lower()
    if suffix == ".parquet":
        require("pyarrow", "Writing Parquet", "files")
    if suffix == ".xlsx":
        require("openpyxl", "Writing Excel", "files")
        if len(table) > _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS:
            raise InputError(
                f"A sheet cannot hold {len(table):,} rows by {table.shape[1]:,} columns. Write "
                ".csv or .parquet instead."
            )


def write_rows(path: str, contents: Contents, augmented: Any) -> None:
    """Write `augmented`, which is `contents` with columns added, in the format of the suffix."""
    suffix = Path(path).suffix.lower()
    with atomically(path) as scratch:
        if is_dask(augmented):
            # Dask cannot infer a schema for columns of objects, and row numbers are no index.
            augmented.to_parquet(scratch, schema=None, write_index=bool(augmented.index.name))
        elif suffix == ".parquet":
            _write_parquet(scratch, augmented)
        elif suffix == ".xlsx":
            _write_workbook(scratch, augmented, _as_typed(contents, augmented))
        else:
            # Decimal commas come with semicolons, and the user's spreadsheet expects both.
            sep = "\t" if suffix == ".tsv" else ";" if contents.sep == ";" else ","
            _write_text(scratch, _as_typed(contents, augmented), sep, contents.decimal)


def _as_typed(contents: Contents, augmented: pd.DataFrame) -> pd.DataFrame:
    width = contents.values.shape[1]
    typed = contents.typed() if contents.typed else augmented.iloc[:, :width].apply(_whole)
    return pd.concat([typed, augmented.iloc[:, width:]], axis=1)


def _whole(column: pd.Series) -> pd.Series:
    """Whole numbers without the ".0" that a gap or a statistics package gave them."""
    if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all() and column.abs().max() < 2**53:
        return column.astype("Int64")
    return column


def _write_text(path: Path, table: pd.DataFrame, sep: str, decimal: str) -> None:
    table = table.apply(_defused).set_axis(_defused(table.columns.to_series()), axis=1)
    table.to_csv(path, sep=sep, decimal=decimal, index=False)


def _defused(column: pd.Series) -> pd.Series:
    """An apostrophe makes a spreadsheet show as text what it would otherwise run."""
    if column.dtype.kind not in "OU":
        return column
    risky = column.astype(str).str.match(_FORMULA, na=False)
    return column.astype(object).mask(risky, "'" + column.astype(str)) if risky.any() else column


def _write_parquet(path: Path, table: pd.DataFrame) -> None:
    # A sheet's column may mix text with numbers or dates, and a Parquet column may not.
    mixed = [
        name
        for name in table
        if pd.api.types.infer_dtype(table[name]) in ("mixed", "mixed-integer")
        and any(isinstance(cell, str) for cell in table[name])
    ]
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(path, index=False)


def _write_workbook(path: Path, values: pd.DataFrame, typed: pd.DataFrame) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("clusters")

    def cell(value: Any, spelling: Any) -> Any:
        """A number stays one, shown with its trailing zeros; the rest is as it was typed."""
        if isinstance(value, int | float) and np.isfinite(value) and abs(value) < 1e15:
            if not (isinstance(spelling, str) and (zeros := _DECIMALS.fullmatch(spelling))):
                return value
            shown = WriteOnlyCell(sheet, value)
            shown.number_format = "0." + "0" * len(zeros[1])
            return shown
        if pd.isna(spelling) is True or str(spelling) == "":
            return None
        if isinstance(spelling, datetime.date) and not getattr(spelling, "tzinfo", None):
            return spelling
        text = WriteOnlyCell(sheet, _CONTROL.sub("\N{REPLACEMENT CHARACTER}", str(spelling)))
        text.data_type = "s"  # or =1+1 would be a formula
        return text

    sheet.append([cell(None, name) for name in values.columns])
    for pair in zip(values.to_numpy(object), typed.to_numpy(object), strict=True):
        sheet.append(list(map(cell, *pair)))
    book.save(path)
