"""Reads a table from a file, by its suffix."""

import contextlib
import importlib.util
import inspect
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pcakm.errors import InputError
from pcakm.io.cells import without_codes
from pcakm.io.delimited import read_delimited
from pcakm.io.labelled import read_rds, read_stata_or_spss
from pcakm.io.layout import Contents
from pcakm.io.workbook import read_workbook
from pcakm.io.writing import PathLike
from pcakm.table import limits
from pcakm.table.names import listed

Missing = str | float | Iterable[str | float]

_PARQUET = (".parquet", ".parq", ".pq")
_PANDAS_INDEX = "__index_level_0__"
_UNREAD = (
    ".xls",
    ".xlsb",
    ".ods",
    ".numbers",
    ".rda",
    ".rdata",
    ".sas7bdat",
    ".json",
    ".gz",
    ".zip",
)


def read(
    path: PathLike,
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    missing: Missing = (),
    codes: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, Stata, SPSS or RDS file as people really save them.

    The separator, decimal mark and header are found, and identifiers such as 007 stay text. What
    could be read in two ways is an error that names the line. All but text need the `files` extra.

    - `sep`: one character, "tab" or "space". `decimal`: "." or ",". `encoding`: UTF-8 unless set.
    - `sheet`: a workbook's sheet, by name or by number from 1.
    - `header`: the line that holds the column names, from 1, or 0 if there is none.
    - `missing`: codes for a gap, such as -99, besides the usual NA, N/A and so on.
    - `codes`: keep every labelled column of Stata, SPSS or R as its numbers.

    In R: `rio::import(path)`.

    >>> import pathlib, pcakm
    >>> _ = pathlib.Path("lab.csv").write_text("Lab values\\n\\nid;dose\\n007;1,5\\n012;-99\\n")
    >>> pcakm.read("lab.csv", missing=-99)
        id  dose
    0  007   1.5
    1  012   NaN
    """
    layout = {"sep": sep, "decimal": decimal, "encoding": encoding, "header": header}
    contents = read_contents(path, missing, sheet=sheet, codes=codes or None, **layout)
    return contents.values.reset_index(drop=True)


def read_contents(path: PathLike, missing: Missing = (), **options: Any) -> Contents:
    """As `read`, but keeping each row's place in the file and each cell's spelling."""
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{path} is a {suffix} file, which pcakm cannot read. Save it as CSV.")
    known = ((reader, library) for suffixes, reader, library in _READERS if suffix in suffixes)
    reader, library = next(known, (read_delimited, ""))
    options = {name: value for name, value in options.items() if value is not None}
    for name in sorted(options.keys() - inspect.signature(reader).parameters.keys()):
        raise InputError(f"{name}= does not apply to {path}. Leave it out.")
    if options.get("decimal", ".") not in (".", ","):
        raise InputError(f"decimal= must be '.' or ',', not {options['decimal']!r}.")
    if "header" in options:
        options["header"] = limits.whole_number("header", options["header"], 0)
    gaps = _missing_codes(missing)
    if not library:
        contents = reader(path, gaps, **options)
    else:
        path.stat()  # the libraries each report a missing file in their own way
        require(library, f"Reading {suffix} files", "files")
        with _undamaged(path):
            contents = reader(path, gaps, **options)
    values = without_codes(contents.values, gaps)
    if values.index.name is None:
        values.index = pd.RangeIndex(1, len(values) + 1, name="row")
    return replace(contents, values=values)


def read_folder(path: PathLike, missing: Missing = ()) -> Any:
    """A folder of Parquet files, as a Dask DataFrame."""
    path = Path(path).expanduser()
    require("dask", "Reading a folder", "dask")
    import dask.dataframe
    import pyarrow.parquet

    # Dask would meet a bad file only in the middle of a fit. It passes over hidden ones.
    files = {}
    for file in sorted(path.rglob("*")):
        hidden = any(part[0] in "._" for part in file.relative_to(path).parts)
        if file.suffix in _PARQUET and file.is_file() and not hidden:
            with _undamaged(file):
                files[frozenset(pyarrow.parquet.read_schema(file).names) - {_PANDAS_INDEX}] = file
    if len(files) > 1:
        (first, file), (second, other), *_ = files.items()
        raise InputError(
            f"Only one of {file} and {other} has {listed(sorted(first ^ second))}. Give every "
            "file the same columns."
        )
    if not files:
        raise InputError(
            f"The folder {path} holds no .parquet file. Name a file, or such a folder."
        )
    with _undamaged(path):
        # Left to find the categories, Dask fails on a folder that is partitioned by one.
        frame = dask.dataframe.read_parquet(path, categories=[], parquet_file_extension=_PARQUET)
    gaps = _missing_codes(missing)
    if not gaps:
        return frame
    # Every partition must have the same types, whether or not it has a gap.
    whole = [name for name, dtype in frame.dtypes.items() if dtype.kind in "iu"]
    frame = frame.astype(dict.fromkeys(whole, "Int64"))
    return frame.map_partitions(without_codes, gaps, meta=frame)


def _missing_codes(missing: Missing) -> list[str]:
    """One code or several, as text."""
    several = (
        missing if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
    )
    return [str(code).strip() for code in several]


def require(library: str, purpose: str, extra: str) -> None:
    """Say what to install if an optional library is absent."""
    if importlib.util.find_spec(library) is None:
        raise InputError(
            f'{purpose} needs {library}. In a clone of pcakm, run: pip install ".[{extra}]"'
        )


@contextlib.contextmanager
def _undamaged(path: Path) -> Iterator[None]:
    """Blame the file for whatever a library raises on reading it: each has its own errors."""
    try:
        yield
    except (InputError, MemoryError, PermissionError, Warning):
        raise
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not in the format that its name says ({error}). Save it "
            "again."
        ) from error


def _read_parquet(path: Path, missing: Collection[str]) -> Contents:
    frame = pd.read_parquet(path)
    named = any(name is not None and name not in frame.columns for name in frame.index.names)
    return Contents(frame.reset_index(drop=not named and frame.index.dtype.kind in "iu"))


# Each reader's parameters are the options that apply to its files. Other suffixes are text.
_READERS: list[tuple[tuple[str, ...], Callable[..., Contents], str]] = [
    ((".xlsx", ".xlsm"), read_workbook, "openpyxl"),
    (_PARQUET, _read_parquet, "pyarrow"),
    ((".dta", ".sav", ".zsav"), read_stata_or_spss, "pyreadstat"),
    ((".rds",), read_rds, "rdata"),
]
