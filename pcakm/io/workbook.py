"""Reads a sheet of an Excel workbook."""

import re
import warnings
import zipfile
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from pcakm.errors import InputError
from pcakm.io.body import as_named, tidied
from pcakm.io.cells import DecimalMark, spellings
from pcakm.io.contents import Contents
from pcakm.io.header import HEAD_ROWS, find_layout
from pcakm.table.missing import MissingCodes
from pcakm.table.names import listed
from pcakm.table.numerals import is_number

Cells = dict[int, list[Any]]  # by row
Range = tuple[int, int, int, int]  # left, top, right and bottom, from 1

PADDED = re.compile("00+")  # the number format that shows 7 as 007
_ABOUT = re.compile(
    r"(?i)\b(code ?book|read ?me|notes?|meta ?data|dictionary|about|contents|legend|cover)\b"
)
# openpyxl reports neither of these when it streams a sheet.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(
    rb'<c r="(\w+)"([^>]*)><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>|<v ?/>)?</c>'
)


def read_workbook(
    path: Path,
    codes_for_gaps: MissingCodes,
    sheet: str | int | None = None,
    decimal: str | None = None,
    header: int | None = None,
) -> Contents:
    rows, formats, merged, uncomputed = _load(path, sheet)
    width = max(map(len, rows.values()), default=0)
    rows = {line: cells + [None] * (width - len(cells)) for line, cells in rows.items()}
    merged = [each for each in merged if not _spread_label(rows, each)]
    head = {}
    for line, cells in islice(rows.items(), HEAD_ROWS + (header or 0)):
        if line - 1 not in rows:
            head[line - 1] = list[str]()
        head[line] = ["" if cell is None else str(cell).strip() for cell in cells]
    missing = spellings(codes_for_gaps)
    layout = find_layout(head, header, "row", missing)
    lines = [line for line in rows if line >= layout.start]
    body = pd.DataFrame([rows[line] for line in lines], lines, range(width), dtype=object)
    mark = DecimalMark(decimal, point_is_usual=False, unit="row")
    empty = {line - 1: list[str]() for line in lines if line - 1 not in rows}
    table, kept = tidied(body, layout, mark, missing, empty)
    for left, top, right, bottom in merged:
        down = table.index.slice_indexer(top, bottom)
        if len(table.index[down]) * sum(left <= place + 1 <= right for place in kept) > 1:
            raise InputError(
                f"The cells {_address(left, top)}:{_address(right, bottom)} are merged, so only "
                "the first has a value. Unmerge them, and fill in each or leave it empty."
            )
    for left, top, _, _ in uncomputed:
        if top in table.index and (left - 1 in kept or left > width):
            raise InputError(
                f"Cell {_address(left, top)} holds a formula whose value was never stored. Open "
                "the workbook in a spreadsheet program and save it again."
            )

    def shown() -> pd.DataFrame:
        every = pd.DataFrame([formats[line] for line in lines], lines, dtype=object)
        return as_named(every, table, kept, layout)

    return Contents(table, lambda: as_named(body, table, kept, layout), shown)


def _load(path: Path, wanted: str | int | None) -> tuple[Cells, Cells, list[Range], list[Range]]:
    """The values and formats of the filled rows, the merged cells, and formulas with no value."""
    import openpyxl
    from openpyxl.utils import range_boundaries

    rows, formats = {}, {}
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it cannot keep
        sheet = _sheet(openpyxl.load_workbook(file, read_only=True, data_only=True), wanted)
        for line, cells in enumerate(sheet.iter_rows(), 1):
            shown = [cell.number_format for cell in cells]
            values = [_value(cell.value, each) for cell, each in zip(cells, shown, strict=True)]
            if any(value is not None for value in values):
                rows[line], formats[line] = values, shown
        with sheet._get_source() as source:
            xml = source.read()
    merged = [range_boundaries(cells.decode()) for cells in _MERGED.findall(xml)]
    return rows, formats, merged, [range_boundaries(at.decode()) for at in _uncomputed(xml, path)]


def _uncomputed(xml: bytes, path: Path) -> list[bytes]:
    """The cells whose formulas a program wrote without values, or with 0 for them all."""
    formulas = _FORMULA.findall(xml) if b"<f" in xml else []
    if {value for _, _, value in formulas} == {b"0"}:
        with zipfile.ZipFile(path) as archive:
            if b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"):
                return [at for at, _, _ in formulas]
    return [at for at, kind, value in formulas if not value and b't="str"' not in kind]


def _sheet(book: Any, wanted: str | int | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # some programs record too small a range
    if wanted is None:
        return sheets[_data_sheet(sheets)]
    known = {str(number): sheet for number, sheet in enumerate(sheets.values(), 1)}
    known |= {title.casefold(): sheet for title, sheet in sheets.items()}
    if (key := str(wanted).casefold()) not in known:
        raise InputError(
            f"There is no sheet {wanted!r}. Give one of {listed(list(sheets))}, or its number "
            "from 1."
        )
    return known[key]


def _data_sheet(sheets: dict[str, Any]) -> str:
    """The first sheet of numbers, unless a later and different one has far more, as data have."""
    heads = {
        title: head
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
        and (head := list(islice(filter(any, sheet.values), HEAD_ROWS)))
    }
    if len(heads) < 2:
        return next(iter(heads or sheets))
    numbers = {
        title: sum(is_number(str(cell)) for row in head for cell in row)
        for title, head in heads.items()
    }
    tables = [title for title in heads if numbers[title] and not _ABOUT.search(title)] or list(
        heads
    )
    first, fullest = tables[0], max(tables, key=numbers.__getitem__)
    rivals = [title for title in tables[1:] if _describes(heads[first], heads[title])]
    if 1.5 * numbers[first] < numbers[fullest] and heads[first][0] != heads[fullest][0]:
        rivals.append(fullest)
    if rivals:
        raise InputError(
            f"The workbook has the sheets {listed(list(heads))}, and the data may be in {first!r} "
            f"or {rivals[0]!r}. Name one, as in sheet={rivals[0]!r}."
        )
    others = listed([title for title in heads if title != first])
    warnings.warn(f"Sheet {first!r} was read. To read {others}, give sheet=.", stacklevel=2)
    return first


def _describes(codebook: list[Any], data: list[Any]) -> bool:
    """Whether a column of one sheet lists most of the other's column names."""
    names = {cell for cell in data[0] if isinstance(cell, str)}
    found = (len(names.intersection(column)) for column in zip_longest(*codebook))
    return max(found) > max(1, len(names) / 2)


def _value(value: Any, number_format: str) -> Any:
    if type(value) is int and PADDED.fullmatch(number_format):
        return str(value).zfill(len(number_format))
    return None if isinstance(value, str) and not value.strip() else value


def _spread_label(rows: Cells, merged: Range) -> bool:
    """If a word is merged down one column, give it to each row that it spans."""
    left, top, right, bottom = merged
    label = next(iter(rows.get(top, [])[left - 1 :]), None)
    if left < right or not isinstance(label, str) or is_number(label.strip()):
        return False
    for line in range(top, min(bottom, next(reversed(rows))) + 1):
        if line in rows:
            rows[line][left - 1] = label
    return True


def _address(column: int, row: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(column)}{row}"
