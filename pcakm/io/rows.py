"""Writes the user's rows, as they were typed, with their clusters."""

import datetime
import re
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.threads import thread_count
from pcakm.errors import InputError
from pcakm.io.contents import Contents
from pcakm.io.files import require
from pcakm.io.workbook import PADDED
from pcakm.io.writing import atomically
from pcakm.table.numerals import as_number
from pcakm.table.source import is_dask

_SHEET_ROWS, _SHEET_COLUMNS = 2**20 - 1, 2**14 - 16  # less the header, and the added columns
_CELL_LENGTH, _CELL_NUMBER = 32_767, 1e15  # the most that a workbook keeps exactly
_FORMULA = re.compile(r"\s*[-+=@\uff0b\uff0d\uff1d\uff20]")  # how what a spreadsheet runs begins
_HARMLESS = re.compile(  # dashes, or a signed number with or without a unit
    r"\s*(-+|[-+] ?[$€£¥₩₹]?[.,]?\d[\d.,'’\s]*+([eE][-+]?\d+)?\s*+([%‰$€£]|°?[^\W\d_]*))\s*"  # noqa: RUF001
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # a workbook cannot hold these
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
            _write_folder(scratch, augmented)
        elif suffix == ".parquet":
            _write_parquet(scratch, augmented)
        elif suffix == ".xlsx":
            with _scratch_files_in(scratch.parent):
                _write_workbook(scratch, contents, augmented)
        else:
            # Decimal commas come with semicolons, and the user's spreadsheet expects both.
            sep = "\t" if suffix == ".tsv" else ";" if contents.sep == ";" else ","
            _write_text(scratch, _as_typed(contents, augmented), sep, contents)


def _as_typed(contents: Contents, augmented: pd.DataFrame) -> pd.DataFrame:
    width = contents.values.shape[1]
    if contents.typed:
        return pd.concat([contents.typed(), augmented.iloc[:, width:]], axis=1)
    stored = contents.values if contents.stored is None else contents.stored
    own = [_whole(column.set_axis(augmented.index)) for _, column in stored.items()]
    return pd.concat([*own, augmented.iloc[:, width:]], axis=1)


def _whole(column: pd.Series) -> pd.Series:
    """Whole numbers without the ".0" that a gap or a statistics package gave them."""
    if column.dtype.kind != "f":
        return column
    values = column.dropna().to_numpy(float)
    whole = (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
    return column.astype("Int64") if whole else column


def _write_text(path: Path, table: pd.DataFrame, sep: str, contents: Contents) -> None:
    table = table.copy(deep=False)
    for place, (_, column) in enumerate(table.items()):
        if column.dtype.kind in "OU":
            table.isetitem(place, _as_text(column))
    table.columns = [_defused(str(name)) for name in table.columns]
    encoding = "utf-8-sig" if contents.byte_order_mark else "utf-8"
    table.to_csv(path, sep=sep, decimal=contents.decimal, index=False, encoding=encoding)


def _as_text(column: pd.Series) -> pd.Series:
    def spelt(cell: Any) -> Any:
        if isinstance(cell, str):
            return _defused(cell)
        # A workbook's date is a time at midnight.
        is_day = type(cell) is datetime.datetime and cell.time() == datetime.time()
        return cell.date() if is_day else cell

    return pd.Series(map(spelt, column.tolist()), column.index, object)


def _defused(text: str) -> str:
    """An apostrophe makes a spreadsheet show as text what it would otherwise run."""
    return "'" + text if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def _write_parquet(path: Path, table: pd.DataFrame) -> None:
    # A sheet's column may mix text, numbers and dates, and a Parquet column may not.
    mixed = [
        name
        for name, column in table.items()
        if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")
        and all(map(pd.api.types.is_scalar, column))
    ]
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(path, index=False)


def _write_folder(path: Path, table: Any) -> None:
    # After Ctrl-C, Dask's own threads would go on writing into the folder that was just removed.
    threads = ThreadPoolExecutor(thread_count())
    try:
        # Dask cannot infer a schema for columns of objects, and row numbers are no index.
        options = {"schema": None, "write_index": bool(table.index.name)}
        table.to_parquet(path, **options, compute_kwargs={"scheduler": threads})
    finally:
        threads.shutdown(cancel_futures=True)


@contextmanager
def _scratch_files_in(folder: Path) -> Iterator[None]:
    """openpyxl keeps the rows in a temporary file, which Ctrl-C would leave behind."""
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = usual


def _write_workbook(path: Path, contents: Contents, augmented: pd.DataFrame) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("clusters")

    def cell(value: Any, shown: Any = None) -> Any:
        if pd.isna(value) is True or (isinstance(value, str) and not value):
            return None
        if isinstance(shown, str) and PADDED.fullmatch(shown) and str(value).isdigit():
            value = int(value)
        stored, kind = _stored(value, exact=isinstance(shown, str))
        if not kind and shown in (None, "General"):
            return stored
        made = WriteOnlyCell(sheet, stored)
        made.data_type = kind or made.data_type
        made.number_format = shown if isinstance(shown, str) else made.number_format
        return made

    table = _as_typed(contents, augmented).astype(object)
    sheet.append([cell(str(name)) for name in table.columns])
    cells, formats = table.to_numpy(copy=True), np.full(table.shape, None)
    if contents.formats:
        formats[:, : contents.values.shape[1]] = contents.formats().to_numpy(object)
    elif contents.typed:  # a text file's numbers become numbers, shown with their trailing zeros
        for place in np.flatnonzero([dtype.kind in "iuf" for dtype in contents.values.dtypes]):
            for row, text in enumerate(cells[:, place]):
                if (number := as_number(text.strip(), contents.decimal)) is not None:
                    zeros = _DECIMALS.fullmatch(text)
                    cells[row, place] = number
                    formats[row, place] = zeros and "0." + "0" * len(zeros[1])
    for pair in zip(cells, formats, strict=True):
        sheet.append(list(map(cell, *pair)))
    book.save(path)


def _stored(value: Any, exact: bool) -> tuple[Any, str]:
    """What a workbook can hold of a value, and its type there if openpyxl would choose another."""
    if isinstance(value, bool | datetime.timedelta) or (type(value) is int and abs(value) < 2**31):
        return value, ""
    if isinstance(value, datetime.date | datetime.time) and not getattr(value, "tzinfo", None):
        return value, ""
    if isinstance(value, float) and np.isfinite(value):  # openpyxl would drop the last digit
        return (value, "") if float(f"{value:.16g}") == value else (repr(value), "n")
    if isinstance(value, int | Decimal) and (exact or abs(float(value)) < _CELL_NUMBER):
        return str(value), "n"
    if len(text := str(value)) > _CELL_LENGTH:
        raise InputError(
            f"A sheet cannot hold the cell that starts {text[:40]!r}, since it is over "
            f"{_CELL_LENGTH:,} characters long. Write .csv or .parquet instead."
        )
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text), "s"  # or =1+1 would be a formula
