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
_LONGEST_CELL = 60


@dataclass(frozen=True)
class Exhibit:
    """A table with its caption. Numbers are formatted a column at a time; text stays as it is."""

    caption: str
    table: pd.DataFrame


Piece = str | Exhibit


class Summary(str):
    """The text of a summary. A notebook shows its tables as HTML."""

    heading: str
    pieces: tuple[Piece, ...]

    def __new__(cls, heading: str, pieces: Iterable[Piece]) -> "Summary":
        pieces = tuple(piece for piece in pieces if piece)
        underlined = f"{heading}\n{'=' * min(len(heading), WIDTH)}"
        summary = super().__new__(cls, "\n\n".join([underlined, *map(_as_text, pieces)]))
        summary.heading, summary.pieces = heading, pieces
        return summary

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.heading, self.pieces

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # The classes keep a notebook from typesetting the text between two dollar signs.
        body = f"<h3>{html.escape(self.heading)}</h3>\n{as_html(self.pieces)}"
        return f'<div class="pcakm tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def as_html(pieces: Iterable[Piece]) -> str:
    """The pieces as HTML, with all their text escaped."""
    return "\n".join(
        f"<p>{html.escape(piece)}</p>" if isinstance(piece, str) else _html_table(piece)
        for piece in pieces
    )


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
    from statsmodels.iolib.table import SimpleTable

    rows = _cells(piece.table)
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    panels, begin = [], 1
    while begin < len(widths):  # a wide table continues below itself
        end = begin + max(1, int(np.sum(np.cumsum(widths[begin:]) <= WIDTH - widths[0])))
        headers, *body = [[row[0], *row[begin:end]] for row in rows]
        aligns = "l" + "r" * (end - begin)
        style = {"colsep": "  ", "table_dec_above": "-", "data_aligns": aligns, "header_align": "r"}
        table = SimpleTable(body, [headers[0].ljust(widths[0] - 2), *headers[1:]], txt_fmt=style)
        panels.append("\n".join(line.rstrip() for line in table.as_text().splitlines()))
        begin = end
    return "\n".join([_as_text(piece.caption), *panels])


def _html_table(exhibit: Exhibit) -> str:
    headers, *rows = [[html.escape(text) for text in row] for row in _cells(exhibit.table)]
    head = "".join(f'<th scope="col">{text}</th>' for text in headers)
    body = "".join(
        f'<tr><th scope="row">{stub}</th>{"".join(f"<td>{text}</td>" for text in row)}</tr>\n'
        for stub, *row in rows
    )
    return (
        f'<p class="caption">{html.escape(exhibit.caption)}</p>\n<div class="scroll"><table>\n'
        f"<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody></table></div>"
    )


def _cells(table: pd.DataFrame) -> list[list[str]]:
    """The header row and the body, as text, with the index first."""
    shown = table.iloc[:MOST_ROWS, :MOST_ROWS]
    columns = [_formatted(shown.iloc[:, place]) for place in range(shown.shape[1])]
    rows = [[table.index.name or "", *shown.columns], *zip(shown.index, *columns, strict=True)]
    if len(table) > MOST_ROWS:
        rows.append([f"({len(table) - MOST_ROWS:,} more)", *[""] * len(columns)])
    if table.shape[1] > MOST_ROWS:
        more = [f"({table.shape[1] - MOST_ROWS:,} more)", *[""] * (len(rows) - 1)]
        rows = [[*row, extra] for row, extra in zip(rows, more, strict=True)]
    return [[_shortened(_printable(str(cell))) for cell in row] for row in rows]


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
