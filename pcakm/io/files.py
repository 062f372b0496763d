"""Reads a table from a file, by its suffix."""

import importlib.util
import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pcakm.errors import InputError
from pcakm.io import labelled, parquet
from pcakm.io.contents import Contents, undamaged
from pcakm.io.delimited import decodable, read_delimited
from pcakm.io.rds import read_rds
from pcakm.io.workbook import read_workbook
from pcakm.io.writing import PathLike
from pcakm.table import limits
from pcakm.table.missing import Missing, MissingCodes

_UNREAD = re.compile(
    r"\.(xlsb?|ods|numbers|rda|rdata|qs|fst|jmp|mat|arff|feather|arrow|h5|hdf5|pkl|npy|db|sqlite"
    r"|jsonl?|xml|html?|pdf|docx?|gz|bz2|xz|zst|zip|7z)"
)


@limits.within_memory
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
    """Read a CSV, TSV, Excel, Parquet, Stata, SPSS, SAS or RDS file as people really save them.

    The separator, decimal mark and header are found, and identifiers such as 007 stay text. What
    could be read in two ways is an error that names the line. All but text need the `files` extra.

    - `sep`: one character, "tab" or "space". `decimal`: "." or ",". `encoding`: UTF-8 unless set.
    - `sheet`: a workbook's sheet, by name or by number from 1.
    - `header`: the line that holds the column names, from 1, or 0 if there is none.
    - `missing`: codes for a gap, such as -99, besides NA, N/A and so on; or a dict by column.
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
    if _UNREAD.fullmatch(suffix):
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
    gaps = MissingCodes.of(missing)
    path.stat()  # the libraries each report a missing file in their own way
    if library:
        require(library, f"Reading {suffix} files", "files")
    with undamaged(path) if library else decodable(path, options.get("encoding", "utf-8")):
        contents = reader(path, gaps, **options)
    values = gaps.masked(contents.values)
    if values.index.name is None:
        values.index = pd.RangeIndex(1, len(values) + 1, name="row")
    return replace(contents, values=values)


def read_folder(path: PathLike, missing: Missing = ()) -> Any:
    """A folder of Parquet files, as a Dask DataFrame."""
    require("dask", "Reading a folder", "dask")
    return parquet.read_parquet_folder(Path(path).expanduser(), MissingCodes.of(missing))


def require(library: str, purpose: str, extra: str) -> None:
    """Say what to install if an optional library is absent."""
    if importlib.util.find_spec(library) is None:
        raise InputError(
            f'{purpose} needs {library}. In a clone of pcakm, run: pip install ".[{extra}]"'
        )


# Each reader's parameters are the options that apply to its files. Other suffixes are text.
_READERS: list[tuple[Collection[str], Callable[..., Contents], str]] = [
    ((".xlsx", ".xlsm"), read_workbook, "openpyxl"),
    (parquet.SUFFIXES, parquet.read_parquet, "pyarrow"),
    (labelled.READERS, labelled.read_labelled, "pyreadstat"),
    ((".rds",), read_rds, "rdata"),
]
