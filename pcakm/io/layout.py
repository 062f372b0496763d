"""Finds the table in a text file or a sheet, among titles, notes and totals."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.io.cells import DecimalMark, converted
from pcakm.table.numerals import is_number, is_word

Rows = Mapping[int, list[str]]  # the trimmed cells of rows that are not empty, by line

HEAD_ROWS = 200  # how many rows the layout is judged from
_TOTAL = re.compile(r"(?i)((grand|sub) ?)?totals?:?|(sum|summe|gesamt|mean|average|median):?")
_TOTAL_ROWS = 3  # how far from the end a totals row is looked for


@dataclass(frozen=True)
class Contents:
    """A file's table. Its index says where each row is in the file."""

    values: pd.DataFrame
    typed: Callable[[], pd.DataFrame] | None = None  # the same cells as the file spells them
    sep: str = ","
    decimal: str = "."


@dataclass(frozen=True)
class Layout:
    """Where the rows begin, and what the columns are called."""

    start: int
    names: list[str]  # "" where the header has none
    numeric: set[int]  # the columns that mostly hold numbers
    unit: str  # "line" or "row"

    def numbers(self, head: Rows) -> list[tuple[int, str]]:
        """The cells of the numeric columns, each with its line."""
        return [
            (line, text)
            for line, cells in head.items()
            for place, text in enumerate(cells)
            if line >= self.start and place in self.numeric
        ]


def find_layout(head: Rows, header: int | None, unit: str) -> Layout:
    """The layout that the first rows show, with the names on line `header` if that is given."""
    if not head:
        raise InputError("There is no table: the file is empty. Check the export that made it.")
    later = list(head.values())[len(head) // 2 :]
    width = mode(map(len, later))
    words: Counter[int] = Counter()
    numbers: Counter[int] = Counter()
    for cells in later:
        words.update(place for place, text in enumerate(cells) if is_word(text))
        numbers.update(place for place, text in enumerate(cells) if is_number(text))
    numeric = {place for place, count in numbers.items() if count >= words[place]}
    used = set(words) | set(numbers)
    found = _header(head, numeric, used, width, unit) if header is None else header
    if not found:
        # Only a title is passed over.
        lines = (n for n, cells in head.items() if sum(map(bool, cells)) > 1 or _numbers(cells))
        start, names = next(lines, min(head)), [f"V{place + 1}" for place in range(width)]
        if header is None:
            warnings.warn(
                f"No header was found, so the columns are named V1, V2 and so on. If {unit} "
                f"{start} holds the names, give header={start}; header=0 confirms there are none.",
                stacklevel=2,
            )
        return Layout(start, names, numeric, unit)
    if found not in head:
        raise InputError(f"There are no column names at {unit} {found}. Give another header=.")
    names, rows = head[found], [cells for line, cells in head.items() if line > found]
    if len(names) == width - 1 and width - 1 in used and _are_row_names(rows):
        names = ["", *names]  # R's write.table leaves the row names out of the header
    return Layout(found + 1, names, numeric, unit)


def tidied(
    body: pd.DataFrame,
    layout: Layout,
    decimal: DecimalMark,
    missing: Collection[str],
    short: Rows,
) -> tuple[pd.DataFrame, list[int]]:
    """The named table in the rows below the header, and which columns of `body` it keeps.

    The `short` rows had fewer cells than the header.
    """
    body = _without_notes(body, layout, short)
    for line, cells in short.items():
        if line in body.index:
            raise ragged(line, cells, len(layout.names))
    if body.empty:
        raise InputError("The table has a header but no rows. Check the export that made it.")
    _refuse_totals_by_name(body, layout.unit)
    table = converted(body, decimal, missing)
    _refuse_totals_by_sum(table, layout.unit)
    empty = table.columns[table.isna().all()]
    names = dict(enumerate(layout.names))
    kept = [place for place in table.columns if names.get(place) or place not in empty]
    # An empty column of remarks must not count as a measurement that is all gaps.
    table = table.astype(dict.fromkeys(empty, "string")) if len(empty) else table
    table = table[kept].set_axis([names.get(n) or f"Unnamed: {n}" for n in kept], axis=1)
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        first, second = np.array(kept)[table.columns == name][:2] + 1
        raise InputError(
            f"The column name {name!r} is repeated at {layout.unit} {layout.start - 1}, in "
            f"columns {first} and {second}. Give each column its own name."
        )
    return table.rename_axis(layout.unit), kept


def ragged(line: int, cells: list[str], expected: int) -> InputError:
    """The error for a row whose cells cannot be matched with the columns."""
    shown = ", ".join(map(repr, cells[:12])) + (", ..." if len(cells) > 12 else "")
    return InputError(
        f"The table has {expected} columns, but line {line} has {len(cells)}: {shown}. Give it a "
        "cell for each column and put quotes around any that holds the separator; or name the "
        "layout with sep= and header=."
    )


def _header(head: Rows, numeric: set[int], used: set[int], width: int, unit: str) -> int:
    """The fullest row of words above the first row of numbers, or 0 if there is none."""
    candidates: dict[int, int] = {}
    for line, cells in head.items():
        filled = sum(bool(text) for place, text in enumerate(cells) if place in used)
        judged = [text for place, text in enumerate(cells) if place in numeric]
        words, numbers = sum(map(is_word, judged)), _numbers(judged)
        if len(numbers) > words and 2 * filled > len(used):
            if not candidates and (words or _count_up(numbers)):
                raise InputError(
                    f"The numbers {', '.join(numbers[:3])} at {unit} {line} may be column names "
                    f"or data. Give header={line} if they are names, or header=0 if not."
                )
            break
        if 2 * filled >= len(used) and (words or not numeric or len(cells) == width - 1):
            if not numeric and filled == len(used):
                return line
            if filled > 1 or len(used) <= 2:
                if line - 1 not in head and filled >= max(candidates.values(), default=0):
                    candidates.clear()  # an empty row ends a title
                candidates[line] = filled
    best = [line for line, filled in candidates.items() if filled == max(candidates.values())]
    if len(best) > 1:
        first, second = best[-2:]
        raise InputError(
            f"The column names may be at {unit} {first} ({max(head[first], key=len)!r}) or {unit} "
            f"{second} ({max(head[second], key=len)!r}). Delete one, or give header={first} or "
            f"header={second}."
        )
    return best[0] if best else 0


def _numbers(cells: list[str]) -> list[str]:
    return [text for text in cells if is_number(text)]


def _count_up(numbers: list[str]) -> bool:
    """Whether they rise evenly or for long, as years, wavelengths and pandas' 0, 1, 2 do."""
    values = pd.to_numeric([text.replace(",", ".") for text in numbers], errors="coerce")
    steps = {round(after - before, 6) for before, after in pairwise(values)}
    telling = steps == {1} or len(values) >= (3 if len(steps) == 1 else 8)
    return telling and all(step > 0 for step in steps)


def _are_row_names(rows: list[list[str]]) -> bool:
    names = [cells[0] for cells in rows]
    return len(set(names)) == len(names) and all(n.isdigit() or is_word(n) for n in names)


def _without_notes(body: pd.DataFrame, layout: Layout, short: Rows) -> pd.DataFrame:
    """Drop lone words below the table, if they are set apart from it or cannot be data."""
    end = cut = len(body)
    while end > 1 and body.shape[1] > 1:
        line, (first, *rest) = body.index[end - 1], body.iloc[end - 1].tolist()
        if not (isinstance(first, str) and is_word(first.strip()) and pd.isna(rest).all()):
            break
        end -= 1
        if 0 in layout.numeric or line in short or line - body.index[end - 1] > 1:
            cut = end
    if cut < len(body):
        warnings.warn(
            f"{body.iloc[cut, 0]!r} at {layout.unit} {body.index[cut]} was taken for a note, and "
            "the table ends above it.",
            stacklevel=2,
        )
    return body.iloc[:cut]


def _refuse_totals_by_name(body: pd.DataFrame, unit: str) -> None:
    for line, row in body.iloc[-_TOTAL_ROWS:].iterrows():
        for place, text in row.dropna().iloc[:2].items():  # the first may be a row number
            # A category may be called Average, but then other rows have it too.
            if _TOTAL.fullmatch(str(text).strip()) and (body[place] == text).sum() == 1:
                raise _totals(f"{unit} {line}", f"it is labelled {text!r}")


def _refuse_totals_by_sum(table: pd.DataFrame, unit: str) -> None:
    numbers = table.select_dtypes("number").to_numpy(float)
    above, last = numbers[:-1], numbers[-1]
    sums = np.isclose(above.sum(axis=0, where=np.isfinite(above)), last, rtol=1e-4, atol=0)
    if len(above) < 4 or sums.sum() < 2:  # so few may be chance
        return
    sums &= np.abs(last) > 2 * np.fmax.reduce(np.abs(above))
    if sums.sum() >= max(2, np.isfinite(last).sum() / 2):
        where = f"{unit} {table.index[-1]}"
        raise _totals(where, f"{last[sums][0]:g} is the sum of the column above it")


def _totals(where: str, why: str) -> InputError:
    return InputError(
        f"The table seems to have a totals row at {where}: {why}. Delete the row or, if it is "
        "data, move it up."
    )
