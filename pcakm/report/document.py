"""A summary: paragraphs and small tables that print in a terminal and render in a notebook."""

import html
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import call
from typing import Any

import numpy as np
import pandas as pd

WIDTH = 88
MOST_ROWS = 40
_MOST_PAGE_ROWS = 1000  # a page scrolls, so it shows any table that a person would read
_UNBROKEN_ROWS = 40  # so many fit on a printed page
_PAGE_WIDTH = 115  # characters that fit across a printed page
_MOST_NAMES = 100  # in one sentence
_LONGEST_CELL = 60
INDENT = "  "


@dataclass(frozen=True)
class Exhibit:
    """A table with its caption. Numbers are formatted a column at a time; text stays as it is."""

    caption: str
    table: pd.DataFrame
    note: str = ""  # printed below it
    words: tuple[str, ...] = ()  # the columns of prose, which are set flush left and may wrap
    most_rows: int = MOST_ROWS  # in a terminal


Piece = str | Exhibit
Cells = list[list[str]]  # a table's text, with the headers first


class Summary(str):
    """The text of a summary. A notebook shows its tables as HTML."""

    heading: str
    pieces: tuple[Piece, ...]

    def __new__(cls, heading: str, pieces: Iterable[Piece]) -> "Summary":
        pieces = tuple(piece for piece in pieces if piece)
        underlined = f"{_printable(heading)}\n{'=' * min(len(heading), WIDTH)}"
        summary = super().__new__(cls, "\n\n".join([underlined, *map(_as_text, pieces)]))
        summary.heading, summary.pieces = heading, pieces
        return summary

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.heading, self.pieces

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # The classes keep a notebook from typesetting the text between two dollar signs.
        body = f"<h3>{escaped(self.heading)}</h3>\n{as_html(self.pieces)}"
        return f'<div class="pcakm tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def as_html(pieces: Iterable[Piece]) -> str:
    """The pieces as HTML, with all their text escaped."""
    return "\n".join(
        f"<p>{escaped(piece)}</p>" if isinstance(piece, str) else _html_table(piece)
        for piece in pieces
    )


def escaped(text: str) -> str:
    return html.escape(_printable(text))


def number(value: float) -> str:
    """A number for a sentence: six significant digits, without an exponent if it is modest."""
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e13 else f"{value:,.6g}"


def plural(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def joined(names: Sequence[object], last: str = "and") -> str:
    """A list for a sentence, as in "a, b and c". A very long one says how many more there are."""
    texts = list(map(str, names[:_MOST_NAMES]))
    if len(names) > _MOST_NAMES:
        texts.append(f"{len(names) - _MOST_NAMES:,} more")
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def _as_text(piece: Piece) -> str:
    if isinstance(piece, str):
        return textwrap.fill(
            _printable(piece), WIDTH, break_on_hyphens=False, break_long_words=False
        )
    rows = [list(map(_shortened, row)) for row in _cells(piece.table, piece.most_rows)]
    lines = [_as_text(piece.caption)]
    for panel in _panels(rows, WIDTH, len):
        widths = [max(map(len, column)) for column in zip(*panel, strict=True)]
        pads = [str.ljust, *(str.ljust if n in piece.words else str.rjust for n in panel[0][1:])]
        header, *body = ["  ".join(map(call, pads, row, widths)) for row in panel]
        rule = "-" * len(header)
        lines += [rule, header, rule, *body, rule]
    return "\n".join(filter(None, [*map(str.rstrip, lines), _as_text(piece.note)]))


def _panels(rows: Cells, width: int, size: Callable[[str], int]) -> Iterator[Cells]:
    """A wide table continues below itself, with its first column again."""
    widths = [max(map(size, column)) + 2 for column in zip(*rows, strict=True)]
    begin = 1
    while begin < len(widths):
        end = begin + max(1, int(np.sum(np.cumsum(widths[begin:]) <= width - widths[0])))
        yield [[row[0], *row[begin:end]] for row in rows]
        begin = end


def _html_table(exhibit: Exhibit) -> str:
    rows = _cells(exhibit.table, _MOST_PAGE_ROWS)
    panels = _panels(rows, _PAGE_WIDTH, _longest_word)
    tables = "\n".join(_html_panel(panel, exhibit.words) for panel in panels)
    note = f'<p class="note">{escaped(exhibit.note)}</p>' if exhibit.note else ""
    short = ' class="short"' * (len(rows) <= _UNBROKEN_ROWS)
    return f'<div{short}><p class="caption">{escaped(exhibit.caption)}</p>\n{tables}{note}</div>'


def _longest_word(text: str) -> int:
    """The width of a cell that may wrap."""
    return min(max(map(len, text.split(" "))), _LONGEST_CELL // 2)


def _html_cell(text: str) -> str:
    """A cell wraps before its brackets sooner than inside them."""
    return re.sub(r"\[.*\]$", r"<span>\g<0></span>", escaped(text))


def _html_panel(rows: Cells, words: tuple[str, ...]) -> str:
    kinds = [' class="words"' * (name in words) for name in rows[0]]

    def line(row: list[str]) -> str:
        if row[0].endswith(":") and not any(row[1:]):
            return f'<tr class="heading"><th colspan="{len(row)}">{escaped(row[0])}</th></tr>\n'
        inner = ' class="inner"' * row[0].startswith(INDENT)
        stub = f'<th scope="row"{inner}>{escaped(row[0].strip())}</th>'
        cells = map("<td{}>{}</td>".format, kinds[1:], map(_html_cell, row[1:]))
        return f"<tr>{stub}{''.join(cells)}</tr>\n"

    head = "".join(map('<th scope="col"{}>{}</th>'.format, kinds, map(escaped, rows[0])))
    return (
        f'<div class="scroll"><table>\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{''.join(map(line, rows[1:]))}</tbody></table></div>"
    )


def _cells(table: pd.DataFrame, most_rows: int) -> Cells:
    """The header row and the body, as text, with the index first."""
    shown = table.iloc[:most_rows, :MOST_ROWS]
    columns = [_formatted(shown.iloc[:, place]) for place in range(shown.shape[1])]
    rows = [[table.index.name or "", *shown.columns], *zip(shown.index, *columns, strict=True)]
    if len(table) > most_rows:
        rows.append([f"({len(table) - most_rows:,} more)", *[""] * len(columns)])
    if table.shape[1] > MOST_ROWS:
        more = [f"({table.shape[1] - MOST_ROWS:,} more)", *[""] * (len(rows) - 1)]
        rows = [[*row, extra] for row, extra in zip(rows, more, strict=True)]
    return [[_printable(str(cell)) for cell in row] for row in rows]


def _formatted(column: pd.Series) -> list[str]:
    return figures(column.to_numpy()) if column.dtype.kind in "iuf" else column.tolist()


def figures(values: Any, spread: float = 0.0) -> list[str]:
    """Numbers that share a format: four digits of the largest, and two of `spread`, or more."""
    values = np.asarray(values, float)
    finite = values[np.isfinite(values)]
    largest = np.abs(finite).max(initial=0)
    if largest >= 1e13 or 0 < largest < 1e-4:
        spec = ".4e"
    elif (finite == np.round(finite)).all():
        spec = ",.0f"
    else:
        # Large values that differ only far down, such as BICs, keep the digits that differ.
        scale = min(largest, 100 * np.ptp(finite) or largest, 100 * spread or largest)
        spec = f"z,.{min(max(3 - int(np.floor(np.log10(scale))), 0), 8)}f"
    return ["" if np.isnan(value) else format(value, spec) for value in values]


def _printable(text: str) -> str:
    """A user's line breaks and control characters would act on the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."
