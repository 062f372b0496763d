"""Makes a table of the rows below a header, leaving out notes and refusing totals."""

import math
import re
import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.io.cells import DecimalMark, converted
from pcakm.io.header import Layout, Rows
from pcakm.table.numerals import is_word

_TOTAL = re.compile(
    r"(?i)(((grand|sub) ?)?total[es]?|totaal|sum|summe|(ins)?gesamt|mean|average|median|итого|всего"
    r"|all|overall|전 *[국체]|(.* )?[합총소] *계|계|合計|合计|总计|総数|総計|全国)\s*(\(.*\)|:)?"
)
_TOTAL_ROWS = 6  # how far from the last row a total is looked for, besides in the first
_FEWEST_ADDENDS = 4  # fewer numbers may add up to another by chance
_SAMPLED = 1000  # rows that show most columns to have no sum, without a pass
_TELLING_SUM = 100  # one exact sum of this size is no chance, though the other columns are rates


def tidied(
    body: pd.DataFrame,
    layout: Layout,
    decimal: DecimalMark,
    missing: Collection[str],
    short: Rows,
    padded: bool = True,
) -> tuple[pd.DataFrame, list[int]]:
    """The named table in the rows below the header, and which columns of `body` it keeps.

    The `short` rows had fewer cells than the header, or none. Only if `padded` may a cell need
    trimming.
    """
    body = _without_notes(body, layout, short)
    for line, cells in short.items():
        if line in body.index:
            raise ragged(line, cells, len(layout.names))
    table = converted(body, decimal, missing, padded)
    first, last = table.iloc[:1], table.iloc[-_TOTAL_ROWS:]
    ends = np.vstack([first.to_numpy(object), last.to_numpy(object)])
    _refuse_totals(table, [*first.index, *last.index], ends, layout.unit)
    unseen = np.flatnonzero(pd.isna(ends).all(axis=0)).tolist()
    empty = {place for place in unseen if table[place].isna().all()}
    names = dict(enumerate(layout.names))
    kept = [place for place in range(table.shape[1]) if names.get(place) or place not in empty]
    if empty:  # an empty column of remarks must not count as a measurement that is all gaps
        table = table.astype(dict.fromkeys(empty, "string"))[kept]
    table.columns = pd.Index([names.get(place) or f"Unnamed: {place}" for place in kept])
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        first, second = np.array(kept)[table.columns == name][:2] + 1
        raise InputError(
            f"The column name {name!r} is repeated at {layout.unit} {layout.header}, in "
            f"columns {first} and {second}. Give each column its own name."
        )
    table.index = table.index.rename(layout.unit)
    return table, kept


def as_named(
    cells: pd.DataFrame, table: pd.DataFrame, kept: list[int], layout: Layout
) -> pd.DataFrame:
    """Those of `cells` that are in the table, under the file's own names, even an empty one."""
    names = dict(enumerate(layout.names))
    return cells.loc[table.index, kept].set_axis([names.get(n, "") for n in kept], axis=1)


def ragged(line: int, cells: list[str], expected: int) -> InputError:
    """The error for a row whose cells cannot be matched with the columns."""
    shown = ", ".join(map(repr, cells[:12])) + (", ..." if len(cells) > 12 else "")
    return InputError(
        f"The table has {expected} columns, but line {line} has {len(cells)}: {shown}. Give it a "
        "cell for each column and put quotes around any that holds the separator; or name the "
        "layout with sep= and header=."
    )


def _without_notes(body: pd.DataFrame, layout: Layout, short: Rows) -> pd.DataFrame:
    """Drop words below the table, if they are set apart from it or cannot be data."""
    end = cut = len(body)
    left = next((place for place, name in enumerate(layout.names) if name), 0)
    while end > 1 and body.shape[1] > left + 1 and pd.isna(body.iloc[end - 1, -1]):
        line, filled = body.index[end - 1], body.iloc[end - 1].dropna()
        if not 0 < 2 * len(filled) <= body.shape[1] or (place := filled.index[0]) > left:
            break
        if not all(isinstance(cell, str) and is_word(cell.strip()) for cell in filled):
            break
        end -= 1
        no_row = len(filled) == 1 and (place in layout.numeric or line in short)
        # Where every other line is empty, an empty line sets nothing apart.
        if no_row or (short.get(line - 1) == [] and short.get(body.index[end - 1] - 1) != []):
            cut = end
    if cut == len(body):
        return body
    warnings.warn(
        f"{body.iloc[cut].dropna().iloc[0]!r} at {layout.unit} {body.index[cut]} was taken for a "
        "note, and the table ends above it.",
        stacklevel=2,
    )
    return body.iloc[:cut]


def _refuse_totals(table: pd.DataFrame, lines: list[int], ends: np.ndarray, unit: str) -> None:
    """Raise if a row at either end is labelled as a total, or is the sum of the others."""
    for line, row in zip(lines, ends, strict=True):
        for place in np.flatnonzero(~pd.isna(row))[:2]:  # the first may be a row number
            text = row[place]
            # A category may be called Average, but then other rows have it too.
            if _TOTAL.fullmatch(str(text)) and (table[place] == text).sum() == 1:
                raise _totals(f"{unit} {line}", f"it is labelled {text!r}")
    numeric = [place for place, dtype in enumerate(table.dtypes) if dtype.kind in "iuf"]
    sizes = np.abs(ends[:, numeric].astype(float))
    for end in 0, -1:
        # Nearly every row is ruled out by a few others, without a pass over the table.
        others = np.fmax.reduce(np.delete(sizes, end, axis=0))
        large = np.compress(sizes[end] > np.fmax(others, 0), numeric).tolist()
        if large and (total := _as_sum(table, large, end)):
            raise _totals(f"{unit} {table.index[end]}", f"{total:g} is the sum of its column")


def _as_sum(table: pd.DataFrame, places: list[int], end: int) -> float | None:
    """A sum in the row at `end`, if it has sums in half the columns where it is the largest."""
    largest, sums, exact = 0, [], False
    for place in places:
        values = table[place].to_numpy()
        total, others = values[end], values[1:] if end == 0 else values[:-1]
        some = others[:: len(others) // _SAMPLED + 1]
        if (np.abs(some) >= abs(total)).any():
            continue
        if some.min(initial=0) >= 0 and some.sum() > 2 * abs(total):  # as row numbers do
            largest += 1
            continue
        others = others[np.isfinite(others) & (others != 0)]
        if len(others) >= _FEWEST_ADDENDS and abs(total) > np.abs(others).max():
            largest += 1
            if abs(others.sum() - total) <= 1e-3 * abs(total):  # the parts may be rounded
                sums.append(total)
                exact |= total >= _TELLING_SUM and math.isclose(others.sum(), total)
    return sums[0] if len(sums) >= max(2 - exact, largest / 2) else None


def _totals(where: str, why: str) -> InputError:
    return InputError(
        f"The table seems to have a totals row at {where}: {why}. Delete the row or, if it is "
        "data, move it to the middle."
    )
