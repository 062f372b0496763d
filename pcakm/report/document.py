"""A summary: paragraphs and small tables that print in a terminal and render in a notebook."""

import html
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

WIDTH = 88
MOST_ROWS = 40
_MOST_PAGE_ROWS = 1000  # a page scrolls, so it shows any table that a person would read
_UNBROKEN_ROWS = 30  # so many fit on a printed page
_LONGEST_CELL = 60
_INDENT = "  "


@dataclass(frozen=True)
class Exhibit:
    """A table with its caption. Numbers are formatted a column at a time; text stays as it is."""

    caption: str
    table: pd.DataFrame
    note: str = ""  # printed below it
    words: tuple[str, ...] = ()  # the columns of prose, which are set flush left and may wrap


Piece = str | Exhibit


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


def _as_text(piece: Piece) -> str:
    if isinstance(piece, str):
        return textwrap.fill(
            _printable(piece), WIDTH, break_on_hyphens=False, break_long_words=False
        )
    rows = [list(map(_shortened, row)) for row in _cells(piece.table, MOST_ROWS)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust, *(str.ljust if name in piece.words else str.rjust for name in rows[0][1:])]
    lines, begin = [_as_text(piece.caption)], 1
    while begin < len(widths):  # a wide table continues below itself
        fitting = np.cumsum(np.add(widths[begin:], 2)) <= WIDTH - widths[0] - 2
        places = [0, *range(begin, begin + max(1, int(fitting.sum())))]
        header, *body = ["  ".join(pads[n](row[n], widths[n]) for n in places) for row in rows]
        rule = "-" * len(header)
        lines += [rule, header, rule, *body, rule]
        begin = places[-1] + 1
    return "\n".join(filter(None, [*map(str.rstrip, lines), _as_text(piece.note)]))


def _html_table(exhibit: Exhibit) -> str:
    headers, *rows = _cells(exhibit.table, _MOST_PAGE_ROWS)
    kinds = [' class="words"' * (name in exhibit.words) for name in headers]

    def cells(tag: str, texts: list[str], first: int, scope: str = "") -> str:
        pairs = zip(kinds[first:], texts[first:], strict=True)
        return "".join(f"<{tag}{scope}{kind}>{escaped(text)}</{tag}>" for kind, text in pairs)

    def line(row: list[str]) -> str:
        group = "" if any(row[1:]) else ' class="group"'
        inner = ' class="inner"' * row[0].startswith(_INDENT)
        stub = f'<th scope="row"{inner}>{escaped(row[0].strip())}</th>'
        return f"<tr{group}>{stub}{cells('td', row, 1)}</tr>\n"

    head = cells("th", headers, 0, ' scope="col"')
    note = f'<p class="note">{escaped(exhibit.note)}</p>' if exhibit.note else ""
    short = ' class="short"' * (len(rows) <= _UNBROKEN_ROWS)
    return (
        f'<div{short}><p class="caption">{escaped(exhibit.caption)}</p>\n'
        f'<div class="scroll"><table>\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{''.join(map(line, rows))}</tbody></table></div>{note}</div>"
    )


def _cells(table: pd.DataFrame, most_rows: int) -> list[list[str]]:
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
