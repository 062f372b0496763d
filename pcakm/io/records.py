"""Cuts delimited text into lines and cells, to learn what pandas' parser does not report."""

import csv
import io
import mmap
from collections.abc import Iterable, Iterator
from statistics import mode

from pcakm.errors import InputError
from pcakm.io.header import HEAD_ROWS, Layout, Rows
from pcakm.table.numerals import is_number, is_word

Bytes = bytes | mmap.mmap

_SEPARATORS = "\t;|, "  # the earlier wins a tie, since the later also occur inside cells
_HEAD_BYTES, _FEWEST_HEAD_LINES = 2**15, 40  # a wide table is judged from fewer lines
_JUDGED_ROWS, _TOP_LINES = 20, 6


def lines(data: bytes | memoryview) -> list[str]:
    return io.StringIO(str(data, "utf-8"), newline="").readlines()


def first_lines(data: Bytes, first_byte: int, header: int) -> list[str]:
    """Enough lines past the `header` to judge the layout, ending where no quoted cell is open."""
    found: list[str] = []
    end, quotes = first_byte, 0
    while end < len(data):
        start, end = end, data.find(b"\n", end) + 1 or len(data)
        line = data[start:end]
        found += map(bytes.decode, line.splitlines(keepends=True))
        quotes += line.count(b'"')
        count = len(found) - header
        enough = count >= HEAD_ROWS or (count >= _FEWEST_HEAD_LINES and end > _HEAD_BYTES)
        if enough and (quotes % 2 == 0 or count >= 5 * HEAD_ROWS):
            break
    return found


def records(text: Iterable[str], sep: str, first: int = 1) -> Iterator[tuple[int, int, list[str]]]:
    """Each record's first line, number of lines and cells. A run of spaces separates once."""
    if sep == " ":
        text = (line.replace("\t", " ").strip() for line in text)
    reader, done = csv.reader(text, delimiter=sep, skipinitialspace=True), 0
    try:
        for cells in reader:
            yield first + done, reader.line_num - done, cells
            done = reader.line_num
    except csv.Error as error:  # a cell of more than 128 kB
        raise open_quote(first + done) from error


def trimmed(cells: list[str]) -> list[str]:
    cells = list(map(str.strip, cells))
    return cells if any(cells) else []


def rows(text: list[str], sep: str) -> Rows:
    return {line: trimmed(cells) for line, _, cells in records(text, sep)}


def separator(text: list[str]) -> str:
    """The separator that cuts the most numbers out of rows of equal length."""
    text = [line for line in text if line.strip()]
    middle = len(text) // 2
    # Start on a record, not inside a quoted cell of several lines.
    starts = (n for n in range(middle, len(text)) if "".join(text[:n]).count('"') % 2 == 0)
    judged = text[next(starts, middle) :][:_JUDGED_ROWS]

    def merit(sep: str) -> tuple[bool, int, float]:
        try:
            cut = [cells for cells in rows(judged, sep).values() if cells]
        except InputError:
            return False, 0, -1
        if not cut or (width := mode(map(len, cut))) < 2:
            return False, 0, -1
        even = [cells for cells in cut if len(cells) == width]
        numbers = len(even) * sum(map(is_number, even[0] + even[len(even) // 2] + even[-1]))
        # The header has the separator, but no decimal commas. Sentences hold spaces and numbers.
        alike = sum(len(cells) == width for _, _, cells in records(text[:_TOP_LINES], sep))
        return len(even) > 0.75 * len(cut), alike, numbers / 2 if sep == " " else numbers

    merits = {sep: merit(sep) for sep in _SEPARATORS if sep in "".join(judged)}
    best = max(merits, key=merits.__getitem__, default=None)
    if best is None or merits[best][-1] < 0:
        return ";"
    # One column has no separator, though its numbers may have commas or spaces.
    stripped = list(map(str.strip, text))
    if any(best in line and is_word(line) for line in stripped):
        return best
    return ";" if 0 < sum(map(is_word, stripped)) < len(stripped) else best


def open_quote(line: int) -> InputError:
    return InputError(
        f'A quotation mark (") opens a cell at line {line} and is not closed there. Close it, or '
        "delete it."
    )


def refuse_stray_quotes(spanned: list[str], line: int, sep: str, layout: Layout) -> None:
    """Raise if a record of several lines is rows that two stray quotes have swallowed."""
    first, second = (text.split(sep) for text in spanned[:2])
    if sep != " " and min(len(first), len(second)) >= len(layout.names):
        cells = [text.strip() for place, text in enumerate(second) if place in layout.numeric]
        if 2 * sum(map(is_number, cells)) > len(cells):
            raise open_quote(line)
