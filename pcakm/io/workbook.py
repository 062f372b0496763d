"""Reads a sheet of an Excel workbook."""

import re
import warnings
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from pcakm.errors import InputError
from pcakm.io.cells import DecimalMark
from pcakm.io.layout import HEAD_ROWS, Contents, find_layout, tidied
from pcakm.table.names import listed

_PADDED = re.compile("00+")  # the number format that shows 7 as 007


def read_workbook(
    path: Path,
    missing: Collection[str],
    sheet: str | int | None = None,
    decimal: str | None = None,
    header: int | None = None,
) -> Contents:
    rows = _rows(path, sheet)
    width = max(map(len, rows.values()), default=0)
    rows = {line: cells + [None] * (width - len(cells)) for line, cells in rows.items()}
    head = {
        line: ["" if cell is None else str(cell).strip() for cell in cells]
        for line, cells in islice(rows.items(), HEAD_ROWS + (header or 0))
    }
    layout = find_layout(head, header, "row")
    rows = {line: cells for line, cells in rows.items() if line >= layout.start}
    body = pd.DataFrame(list(rows.values()), list(rows), range(width), dtype=object)
    mark = DecimalMark(decimal, point_is_usual=False, unit="row")
    table, kept = tidied(body, layout, mark, missing, {})
    return Contents(table, lambda: body.loc[table.index, kept].set_axis(table.columns, axis=1))


def _rows(path: Path, wanted: str | int | None) -> dict[int, list[Any]]:
    """The values in each row that is not empty."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it cannot keep
        sheet = _sheet(openpyxl.load_workbook(file, read_only=True, data_only=True), wanted)
        sheet.reset_dimensions()  # some programs record too small a range
        rows = ([_value(cell) for cell in cells] for cells in sheet.iter_rows())
        return {
            line: cells
            for line, cells in enumerate(rows, 1)
            if any(cell is not None for cell in cells)
        }


def _sheet(book: Any, wanted: str | int | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if wanted is None:
        filled = [
            title
            for title, sheet in sheets.items()
            if sheet.sheet_state == "visible" and any(map(any, sheet.values))
        ] or list(sheets)[:1]
        if len(filled) > 1:
            warnings.warn(
                f"Sheet {filled[0]!r} was read. To read {listed(filled[1:])}, give sheet=.",
                stacklevel=2,
            )
        return sheets[filled[0]]
    known = {str(number): sheet for number, sheet in enumerate(sheets.values(), 1)}
    known |= {title.casefold(): sheet for title, sheet in sheets.items()}
    if (key := str(wanted).casefold()) not in known:
        raise InputError(
            f"There is no sheet {wanted!r}. Give one of {listed(list(sheets))}, or its number "
            "from 1."
        )
    return known[key]


def _value(cell: Any) -> Any:
    value = cell.value
    if type(value) is int and _PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return None if isinstance(value, str) and not value.strip() else value
