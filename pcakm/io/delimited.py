"""Reads CSV and its relatives. The first lines give the layout, and pandas parses the rest."""

import codecs
import io
import mmap
import warnings
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.io import records
from pcakm.io.body import as_named, ragged, tidied
from pcakm.io.cells import DecimalMark, spellings
from pcakm.io.contents import Contents
from pcakm.io.header import HEAD_ROWS, Layout, Rows, find_layout
from pcakm.io.records import Bytes
from pcakm.io.scan import Hidden, Scan
from pcakm.table.missing import MissingCodes
from pcakm.table.numerals import GAPS, is_digit_code, is_word

_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
_ENCODINGS = (
    "Name its encoding, such as encoding='cp1252' (Western Europe), encoding='cp949' (Korea), "
    "encoding='cp932' (Japan), encoding='gbk' (China) or encoding='utf-16'."
)
_LARGE = 2**20  # bytes; to copy more costs a good part of parsing them
_WIDE = 100  # columns; pandas is faster reading a narrower table in chunks
_NO_MARK = "\x01"  # as the decimal mark, it leaves all but whole numbers as text
_MARK_ROWS = 20  # nearly always enough to show the decimal mark
# Before 3.1, pandas loses digits unless told not to, and misses a long row that starts a chunk.
_IS_OLD = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_CAREFUL = {"float_precision": "round_trip", "low_memory": False} if _IS_OLD else {}
# Where pandas keeps text in Arrow, it parses to that type several times faster than to str.
_IN_ARROW = getattr(pd.api.types.pandas_dtype(str), "storage", "") == "pyarrow"


def read_delimited(
    path: Path,
    codes_for_gaps: MissingCodes,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    header: int | None = None,
) -> Contents:
    missing = spellings(codes_for_gaps)
    with path.open("rb") as file:
        large = path.stat().st_size > _LARGE
        saved = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
    data = _as_utf8(saved, path, encoding)
    first_byte = len(codecs.BOM_UTF8) * (data[:3] == codecs.BOM_UTF8)
    lines = records.first_lines(data, first_byte, header or 0)
    sep = records.separator(lines) if sep is None else _NAMED.get(sep, sep)
    if len(sep.encode()) != 1 or sep in '"\r\n':
        raise InputError(f"{sep!r} cannot separate cells. Give sep= one character, tab or space.")
    head = records.rows(lines, sep)
    layout = find_layout(head, header, "line", missing)
    first = {line: cells for line, cells in head.items() if line >= layout.start and cells}
    width = max(len(layout.names), *map(len, first.values()))
    # Given the file itself, pandas parses it on several threads.
    plain = large and data is saved and layout.start == 2 and len(head[1]) == width
    below = first_byte + len("".join(lines[: layout.start - 1]).encode())
    body = _Body(data, below, lines, sep, layout, width, path if plain else None)
    mark = DecimalMark(decimal, point_is_usual=sep in ", ")
    decimals = _observe(mark, dict(list(first.items())[:_MARK_ROWS]), layout, missing)
    whole = set(range(width)) - decimals - layout.worded
    with ThreadPoolExecutor(1) as beside:  # pandas and numpy both let other threads run
        hidden = beside.submit(body.scan.hidden, bool(whole), bool(layout.worded))
        codes = {place for place in whole if _has_code(first.values(), place)}
        for tried in mark.known or _NO_MARK, _NO_MARK:  # later rows may overturn a usual point
            frame, short = body.rows(tried, missing, codes, hidden)
            table, kept = tidied(frame, layout, mark, missing, short, hidden.result().padded)
            if tried in (mark.settled(), _NO_MARK):
                break

    def typed() -> pd.DataFrame:
        cells = body.parse(dtype=str, na_filter=False).set_axis(body.starts)
        return as_named(cells, table, kept, layout)

    marked = saved[:3] == codecs.BOM_UTF8
    return Contents(table, typed, sep=sep, decimal=mark.settled(), byte_order_mark=marked)


@contextmanager
def decodable(path: Path, encoding: str = "utf-8") -> Iterator[None]:
    """Ask for the encoding, whichever reader of the bytes finds that it is another."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"{path} is not {encoding} text. {_ENCODINGS}") from error


def _as_utf8(saved: Bytes, path: Path, encoding: str) -> Bytes:
    """The file's text in UTF-8, with no empty lines at its end."""
    try:
        data = saved
        if encoding != "utf-8":
            data = io.TextIOWrapper(io.BytesIO(saved), encoding, newline="").read().encode()
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. {_ENCODINGS}") from error
    if (place := data.find(b"\0")) >= 0:  # pandas would cut the cell short
        line = data[:place].count(b"\n") + 1
        raise InputError(
            f"Line {line} of {path} has a NUL, so it is not {encoding} text. {_ENCODINGS}"
        )
    if data.find(b"\n") < 0:
        data = data[:].replace(b"\r", b"\n")
    return data[:].rstrip(b"\r\n") if data[-3:].endswith((b"\n\n", b"\n\r\n")) else data


def _has_code(rows: Iterable[list[str]], place: int) -> bool:
    return any(map(is_digit_code, {cells[place] for cells in rows if place < len(cells)}))


def _observe(mark: DecimalMark, rows: Rows, layout: Layout, missing: Collection[str]) -> set[int]:
    """Show `mark` the first numbers, and return the columns that have more than digits."""
    decimals = set()
    for place in layout.numeric:
        column = {
            line: cells[place]
            for line, cells in rows.items()
            if place < len(cells) and cells[place] not in GAPS and cells[place] not in missing
        }
        if not any(map(is_word, column.values())):
            mark.observe(column.items())
            if not all(text.lstrip("+").isdigit() for text in column.values()):
                decimals.add(place)
    return decimals


class _Body:
    """The lines below the header, which begin at byte `below` of the data."""

    def __init__(
        self,
        data: Bytes,
        below: int,
        head: list[str],
        sep: str,
        layout: Layout,
        width: int,
        path: Path | None,
    ) -> None:
        self._data = memoryview(data)[below:]
        # A made-up header has pandas pad short rows, and refuse long ones.
        self._source = path or (sep.join(map(str, range(width))) + "\n").encode() + self._data
        self._sep, self._layout, self._width = sep, layout, width
        self._spaced = any(sep + ' "' in line or '  "' in line for line in head)  # as in a, "b"
        self.scan = (
            Scan(data, below - 1, sep) if layout.start > 1 else Scan(b"\n" + self._data, 0, sep)
        )
        self.starts = pd.Index([])  # the line on which each record begins

    def parse(self, **options: Any) -> pd.DataFrame:
        try:
            return pd.read_csv(
                io.BytesIO(self._source) if isinstance(self._source, bytes) else self._source,
                sep=r"\s+" if self._sep == " " else self._sep,
                header=0,
                names=range(self._width),
                compression=None,
                skip_blank_lines=False,
                skipinitialspace=self._spaced,
                keep_default_na=False,
                **{"low_memory": self._width < _WIDE} | _CAREFUL | options,
            )
        except pd.errors.ParserError as error:
            raise records.open_quote(max(self._checked_rows())) from error

    def rows(
        self, decimal: str, missing: Collection[str], codes: set[int], hidden: Future[Hidden]
    ) -> tuple[pd.DataFrame, Rows]:
        """The rows that are not empty, by line, and the cells of those that are short or empty."""
        gaps = [*GAPS, *missing]
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            dtypes = dict.fromkeys(codes, "utf8[pyarrow]" if _IN_ARROW else str)
            frame = self.parse(decimal=decimal, na_values=gaps, dtype=dtypes or None)
        for place in codes.intersection(frame.columns) if _IN_ARROW else ():
            frame[place] = frame[place].astype(str)
        found = hidden.result()
        line_each = found.lines in (None, len(frame))
        # Where a row takes several lines, a line does not show which column a code is in.
        coded = set() if found.codes is None else found.codes if line_each else set(frame)
        if again := [n for n, column in frame.items() if _needs_text(column, n in coded)]:
            frame[again] = self.parse(usecols=again, dtype=str, na_values=gaps)
        start, names = self._layout.start, self._layout.names
        if line_each and self._is_regular(frame):
            frame.index = self.starts = pd.RangeIndex(start, start + len(frame))
            return frame, {}
        odd = self._checked_rows()
        frame.index = self.starts = pd.Index(odd)[: len(frame)]
        needed = max((place + 1 for place, name in enumerate(names) if name), default=1)
        short = {
            line: cells for line, cells in odd.items() if cells is not None and len(cells) < needed
        }
        return frame.drop([line for line in self.starts if odd[line] == []]), short

    def _is_regular(self, frame: pd.DataFrame) -> bool:
        """Whether each row has a cell for each name, no more, and something in one of them."""
        extra = range(len(self._layout.names), self._width)
        if self._sep == " " or any(frame[place].notna().any() for place in extra):
            return False
        empty = pd.isna(frame[self._width - 1].array)
        if not empty.any():  # a short or empty row would end in a gap
            return True
        for _, column in frame.items():
            empty = empty & pd.isna(column.array)
            if not empty.any():
                return self.scan.separators() == len(frame) * (self._width - 1)
        return False

    def _checked_rows(self) -> dict[int, list[str] | None]:
        """Each record's line, with its cells if they are too few and [] if they are all empty."""
        lines, named = records.lines(self._data), len(self._layout.names)
        found: dict[int, list[str] | None] = {}
        for line, span, cells in records.records(lines, self._sep, self._layout.start):
            if span > 1:
                place = line - self._layout.start
                records.refuse_stray_quotes(
                    lines[place : place + span], line, self._sep, self._layout
                )
            if len(cells) > self._width or "".join(cells[named:]).strip():
                raise ragged(line, records.trimmed(cells), named)
            whole = len(cells) >= named and "".join(cells).strip()
            found[line] = None if whole else records.trimmed(cells)
        return found


def _needs_text(column: pd.Series, may_have_codes: bool) -> bool:
    """Whether pandas read part of a text column as numbers, or may have lost digits of a code."""
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) not in ("string", "boolean")
    if column.dtype.kind not in "iuf":
        return False
    values = column.to_numpy()
    if (np.floor(values[:HEAD_ROWS]) < values[:HEAD_ROWS]).any():
        return False
    return may_have_codes or bool(1e15 <= np.fmax.reduce(values) < np.inf)
