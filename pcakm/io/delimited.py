"""Reads CSV and its relatives. The first lines give the layout, and pandas parses the rest."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.io.cells import DecimalMark
from pcakm.io.layout import HEAD_ROWS, Contents, Layout, Rows, find_layout, ragged, tidied
from pcakm.table.numerals import GAPS, is_number, is_word

_SEPARATORS = "\t;|, "  # the earlier wins a tie, since the later also occur inside cells
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
_HEAD_CHARACTERS, _FEWEST_HEAD_ROWS = 2**15, 20  # a wide table is judged from fewer rows
_WIDE = 100  # columns; pandas is faster reading a narrower table in chunks
_NO_MARK = "\x01"  # as the decimal mark, it leaves all but whole numbers as text


def read_delimited(
    path: Path,
    missing: Collection[str],
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
) -> Contents:
    text = _text(path, encoding or "utf-8")
    lines = _first_lines(text, HEAD_ROWS + (header or 0), _FEWEST_HEAD_ROWS + (header or 0))
    sep = _separator(lines) if sep is None else _NAMED.get(sep, sep)
    if len(sep.encode()) != 1 or sep in '"\n':
        raise InputError(f"{sep!r} cannot separate cells. Give sep= one character, tab or space.")
    head = _rows(lines, sep)
    layout = find_layout(head, header, "line")
    mark = DecimalMark(decimal, point_is_usual=sep in ", ")
    mark.observe(layout.numbers(head))
    widths = [len(cells) for line, cells in head.items() if line >= layout.start]
    body = _Body(text, sep, layout, max([len(layout.names), *widths]))
    frame, short = body.rows(mark.known or _NO_MARK, missing)
    table, kept = tidied(frame, layout, mark, missing, short)

    def typed() -> pd.DataFrame:
        cells = body.parse(dtype=str, na_filter=False).set_axis(body.starts)
        return cells.loc[table.index, kept].set_axis(table.columns, axis=1)

    return Contents(table, typed, sep, mark.settled())


def _text(path: Path, encoding: str) -> str:
    remedy = "Name its encoding, such as encoding='cp1252' or encoding='utf-16'."
    try:
        text = path.read_text(encoding)
    except UnicodeError as error:
        raise InputError(f"{path} is not {encoding} text. {remedy}") from error
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. {remedy}") from error
    if (place := text.find("\0")) >= 0:  # pandas would cut the cell short
        line = text.count("\n", 0, place) + 1
        raise InputError(f"Line {line} of {path} has a NUL, so it is not {encoding} text. {remedy}")
    return text.removeprefix("\N{BYTE ORDER MARK}")


def _first_lines(text: str, most: int, fewest: int) -> list[str]:
    lines: list[str] = []
    for found in re.finditer(r".*\n|.+", text):
        lines.append(found[0])
        if len(lines) >= most or (len(lines) >= fewest and found.end() > _HEAD_CHARACTERS):
            break
    return lines


def _records(lines: Iterable[str], sep: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its trimmed cells. A run of spaces separates once."""
    if sep == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, line = csv.reader(lines, delimiter=sep, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield line, [text.strip() for text in cells]
            line = reader.line_num + 1
    except csv.Error as error:  # a cell of more than 128 kB
        raise _open_quote(line) from error


def _rows(lines: list[str], sep: str) -> Rows:
    return {line: cells for line, cells in _records(lines, sep) if any(cells)}


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most numbers out of rows of equal length."""

    def merit(sep: str) -> tuple[bool, float]:
        try:
            rows = list(_rows(lines[len(lines) // 2 :][:_FEWEST_HEAD_ROWS], sep).values())
        except InputError:
            return False, -1
        if not rows or (width := mode(map(len, rows))) < 2:
            return False, -1
        even = [cells for cells in rows if len(cells) == width]
        numbers = sum(sum(map(is_number, cells)) for cells in even)
        # Sentences hold spaces and numbers too.
        return len(even) > 0.75 * len(rows), numbers / 2 if sep == " " else numbers

    lines = [line for line in lines if line.strip()]
    best = max(_SEPARATORS, key=merit)
    words = [text for line in lines if is_word(text := line.strip())]
    lone_numbers = words and len(words) < len(lines) and not any(best in text for text in words)
    # One column has no separator, though its numbers may have commas or spaces.
    return ";" if lone_numbers or merit(best)[1] < 0 else best


def _open_quote(line: int) -> InputError:
    return InputError(
        f'A quotation mark (") opens a cell at line {line} and is not closed there. Close it, or '
        "delete it."
    )


class _Body:
    """The lines below the header."""

    def __init__(self, text: str, sep: str, layout: Layout, width: int) -> None:
        self._sep, self._layout, self._width = sep, layout, width
        below = text.split("\n", layout.start - 1)[layout.start - 1 :]
        # A made-up header has pandas pad short rows, and refuse long ones.
        self._data = (sep.join(map(str, range(width))) + "\n" + "".join(below)).encode()
        self.starts = pd.Index([])  # the line on which each record begins

    def parse(self, **options: Any) -> pd.DataFrame:
        sep = r"\s+" if self._sep == " " else self._sep
        try:
            return pd.read_csv(
                io.BytesIO(self._data),
                sep=sep,
                header=0,
                names=range(self._width),
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                low_memory=self._width < _WIDE,
                **options,
            )
        except pd.errors.ParserError as error:
            for line, cells in _records(self._lines, self._sep):
                line += self._layout.start - 1
                if len(cells) > self._width:
                    raise ragged(line, cells, len(self._layout.names)) from error
            raise _open_quote(line) from error

    def rows(self, decimal: str, missing: Collection[str]) -> tuple[pd.DataFrame, Rows]:
        """The rows that are not empty, by line, and the cells of those that are short."""
        gaps = [*GAPS, *missing]
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = self.parse(decimal=decimal, na_values=gaps)
        objects = (place for place, dtype in frame.dtypes.items() if dtype == np.object_)
        mixed = [place for place in objects if "mixed" in pd.api.types.infer_dtype(frame[place])]
        if again := sorted(mixed + self._maybe_codes(frame)):
            frame[again] = self.parse(usecols=again, dtype=str, na_values=gaps)
        frame.index = self.starts = self._starts(frame)
        # Parsing hides how long a row was, so look again at those that end early or late.
        named = len(self._layout.names)
        needed = max((n + 1 for n, name in enumerate(self._layout.names) if name), default=1)
        suspect = frame[needed - 1].isna() | frame.iloc[:, named:].notna().any(axis=1)
        lines = frame.index[suspect].tolist()
        places = (line - self._layout.start for line in lines)
        empty, short = [], {}
        for line, cells in zip(lines, map(self._record, places), strict=True):
            if not any(cells):
                empty.append(line)
            elif any(cells[named:]):
                raise ragged(line, cells, named)
            elif len(cells) < needed:
                short[line] = cells
        return frame.drop(empty) if empty else frame, short

    @cached_property
    def _lines(self) -> list[str]:
        return self._data.decode().split("\n")[1:]

    def _record(self, place: int) -> list[str]:
        line = self._lines[place]
        if self._sep != " " and '"' not in line:
            return line.split(self._sep) if line.strip().strip(self._sep + " ") else []
        following = (self._lines[n] for n in range(place, len(self._lines)))
        return next(_records(following, self._sep))[1]

    def _maybe_codes(self, frame: pd.DataFrame) -> list[int]:
        """The columns of whole numbers that may have lost leading zeros or last digits."""
        first = frame.iloc[:HEAD_ROWS].select_dtypes("number")
        values = first.to_numpy(float)
        whole = first.columns[~(np.floor(values) < values).any(axis=0)].tolist()
        edge = re.escape(self._sep).encode() + b'\\n" '
        if whole and re.search(b"0(?<![^%b]0)\\d+(?![^%b])" % (edge, edge), self._data):
            return whole
        return [place for place in whole if 1e15 <= frame[place].max() < np.inf]

    def _starts(self, frame: pd.DataFrame) -> pd.Index:
        start = self._layout.start
        if self._data.count(b"\n") - self._data.endswith(b"\n") == len(frame):
            return pd.RangeIndex(start, start + len(frame))
        lines = [line for line, _ in _records(self._lines, self._sep)][: len(frame)]
        for line, following in zip(lines, [*lines[1:], len(self._lines)], strict=True):
            # Two stray quotes would swallow the rows between them.
            spanned = self._lines[line - 1 : following - 1]
            full = sum(text.count(self._sep) >= self._width - 1 for text in spanned)
            if full > 1 and self._sep != " " and any(map(is_number, spanned[1].split(self._sep))):
                raise _open_quote(start + line - 1)
        return pd.Index(lines) + (start - 1)
