"""Finds the column names in the first rows of a text file or a sheet.

The rows above the data are a header block. The names are its first full row that repeats none.
What is above that row is a title or a grouping, and what is below it describes the columns.
"""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise, zip_longest
from statistics import mode

import pandas as pd

from pcakm.errors import InputError
from pcakm.table.numerals import GAPS, is_number, is_prose, is_word, means_no_answer

Rows = Mapping[int, list[str]]  # trimmed cells by the line that they start on; [] if all are empty

HEAD_ROWS = 200  # how far down the names are looked for
_JUDGED_ROWS = 16  # enough to see which columns hold numbers
_BLOCK_ROWS = 3  # the most rows of groupings above the names, or of descriptions below them
_FIGURES = re.compile(r"\d[\d\W]*")  # a number, date or time
_YEAR = re.compile(r"(18|19|20)\d\d([.,] ?\d\d?)?")  # with its month or quarter, if any


@dataclass(frozen=True)
class Layout:
    """Where the rows begin, and what the columns are called."""

    start: int
    names: list[str]  # "" where the header has none
    numeric: set[int]  # the columns that mostly hold numbers
    worded: set[int]  # the other columns that hold something
    unit: str  # "line" or "row"
    header: int = 0  # the line of the names


def find_layout(head: Rows, header: int | None, unit: str, missing: Collection[str]) -> Layout:
    """The layout that the first rows show, with the names on line `header` if that is given."""
    if not any(head.values()):
        raise InputError("There is no table: the file is empty. Check the export that made it.")
    top = _Top(head, unit, missing)
    found = top.names_line() if header is None else header
    if not found:
        return top.without_names(warn=header is None)
    if not head.get(found):
        raise InputError(f"There are no column names at {unit} {found}. Give another header=.")
    below = [line for line, cells in head.items() if line > found and cells]
    descriptions = top.descriptions(found, below)
    if not (data := below[len(descriptions) :]):
        raise InputError("The table has a header but no rows. Check the export that made it.")
    names = head[found]
    if len(names) == top.width - 1 and top.width - 1 in top.used:
        row_names = [head[line][0] for line in data]  # R's write.table gives them no header
        if len(set(row_names)) == len(data) and all(n.isdigit() or is_word(n) for n in row_names):
            names = ["", *names]
    above = [line for line, cells in head.items() if line < found and cells][-_BLOCK_ROWS:]
    spare = list(descriptions)
    for line in above[::-1] + descriptions:
        if (qualified := top.qualified(names, line, before=line < found)) != names:
            names, spare = qualified, [each for each in spare if each != line]
    if spare and not head[spare[-1]][0].startswith('{"ImportId"'):  # as Qualtrics always writes
        warnings.warn(
            f"The column names are at {unit} {found}. {unit.title()} {spare[0]} "
            f"({max(head[spare[0]], key=len)!r}) was taken for part of the header, and the rows "
            f"start at {unit} {data[0]}. If it holds the names, give header={spare[0]}.",
            stacklevel=2,
        )
    return Layout(data[0], names, top.numeric, top.worded, unit, found)


class _Top:
    """The first rows, judged against the columns of those further down."""

    def __init__(self, head: Rows, unit: str, missing: Collection[str]) -> None:
        self._head, self._unit, self._gaps = head, unit, GAPS | set(missing)
        rows = [cells for cells in head.values() if cells]
        later = rows[len(rows) // 2 :]
        self.width = mode(map(len, later))
        self._columns = [
            [text for text in column if text not in self._gaps]
            for column in zip_longest(*later, fillvalue="")
        ]
        self.used = {place for place, column in enumerate(self._columns) if column}
        judged = {place: self._columns[place][-_JUDGED_ROWS:] for place in self.used}
        self.numeric = {
            place for place, texts in judged.items() if 2 * len(_numbers(texts)) >= len(texts)
        }
        self.worded = self.used - self.numeric

    def names_line(self) -> int:
        """The line of the names, or 0 if the data come first."""
        merits: dict[int, tuple[bool, int, bool]] = {}
        rows, after_gap = list(self._head.values()), False
        for place, (line, cells) in enumerate(self._head.items()):
            filled = self._filled(cells, self.used)
            words, numbers = self._sorted(cells)
            if len(numbers) > len(words) and 2 * len(filled) > len(self.used):
                if any(map(self._could_name, rows[place + 1 :][:_BLOCK_ROWS])):
                    continue  # a grouping, such as the year of each column
                if any(count >= len(self.used) - 1 for _, count, _ in merits.values()):
                    break
                if self._are_years(cells) and (len(filled) > len(numbers) or _count_up(numbers)):
                    return line
                if not merits:
                    self._refuse_numbered(line, words, numbers)
                break
            # R and pandas leave the corner empty, above the row names.
            corner = {0} if cells and not cells[0] else set[int]()
            full = bool(filled) and len(filled) >= len(self.used - corner)
            if full and not numbers and self.numeric <= corner and not (merits and self.numeric):
                return line  # no column below has numbers that would tell the data from names
            named = words or len(cells) == self.width - 1
            if named and len(filled) >= len(self.used) / 2:
                if after_gap and all(len(filled) >= count for _, count, _ in merits.values()):
                    merits.clear()  # an empty row ends a title
                distinct = full and len(set(filled)) == len(filled)
                dated = any(map(_FIGURES.fullmatch, filled))  # as a title often is
                merits[line] = distinct, len(filled), not dated
            after_gap = not cells
        return max(merits, key=merits.__getitem__, default=0)

    def descriptions(self, found: int, below: list[int]) -> list[int]:
        """The lines right below the names that hold units, wording or years rather than data."""
        names = self._head[found]
        for count, line in enumerate(below[:_BLOCK_ROWS]):
            cells = self._head[line]
            words, numbers = self._sorted(cells)
            own_label = set(self._filled(cells, self.worded)) - set(names)
            if numbers:
                describes = bool(self.worded) and not own_label and self._are_years(cells)
            else:
                own = [
                    text if text != name else ""
                    for text, name in zip_longest(cells, names, fillvalue="")
                ]
                describes = (
                    # Units may repeat, but one word under a row's own label is a missing value.
                    (len(set(words)) > 1 if own_label else len(words) >= min(2, len(self.numeric)))
                    and 2 * sum(map(_could_describe, words)) > len(words)
                    and not any(_share_a_cell(own, self._head[n]) for n in below[count + 1 :])
                )
            if not describes:
                return below[:count]
        return below[:_BLOCK_ROWS]

    def qualified(self, names: list[str], line: int, before: bool) -> list[str]:
        """The names, with another row of the block filling blanks and telling repeats apart."""
        cells = self._head[line]
        if not before or 2 * len(self._filled(cells, self.used)) > len(self.used):
            names = [name or text for name, text in zip_longest(names, cells, fillvalue="")]
        counts = Counter(names)
        if sum(map(bool, cells)) < 2:
            return names
        padded: list[str] = cells + [""] * len(names)
        groups: Iterable[str] = accumulate(padded, lambda last, text: text or last)
        return [
            " ".join((group, name) if before else (name, group)).strip()
            if name and counts[name] > 1 and group != name
            else name
            for name, group in zip(names, groups, strict=False)
        ]

    def without_names(self, warn: bool) -> Layout:
        rows = {line: cells for line, cells in self._head.items() if cells}
        # Only a title is passed over.
        lines = (n for n, cells in rows.items() if sum(map(bool, cells)) > 1 or _numbers(cells))
        start, unit = next(lines, min(rows)), self._unit
        if warn:
            warnings.warn(
                f"No header was found, so the columns are named V1, V2 and so on. If {unit} "
                f"{start} holds the names, give header={start}; header=0 confirms there are none.",
                stacklevel=2,
            )
        return Layout(
            start, [f"V{n + 1}" for n in range(self.width)], self.numeric, self.worded, unit
        )

    def _filled(self, cells: list[str], places: Collection[int]) -> list[str]:
        return [text for place, text in enumerate(cells) if text and place in places]

    def _sorted(self, cells: list[str]) -> tuple[list[str], list[str]]:
        """The words and the numbers that a row has in the numeric columns."""
        texts = [text for text in self._filled(cells, self.numeric) if text not in self._gaps]
        return [text for text in texts if not is_number(text)], _numbers(texts)

    def _could_name(self, cells: list[str]) -> bool:
        words, _ = self._sorted(cells)
        return len(set(filter(is_prose, words))) >= max(2, len(self.numeric) / 2) and (
            len(words) == len(self.numeric)
        )

    def _are_years(self, cells: list[str]) -> bool:
        """Whether a row's numbers are all years, above columns that hold something else."""
        _, numbers = self._sorted(cells)
        lasts = [self._columns[place][-1] for place in self.numeric]
        return (
            len(numbers) > 1
            and all(map(_YEAR.fullmatch, numbers))
            and not any(map(_YEAR.fullmatch, lasts))
        )

    def _refuse_numbered(self, line: int, words: list[str], numbers: list[str]) -> None:
        if words or _count_up(numbers):
            raise InputError(
                f"The numbers {', '.join(numbers[:3])} at {self._unit} {line} may be column names "
                f"or data. Give header={line} if they are names, or header=0 if not."
            )


def _numbers(cells: list[str]) -> list[str]:
    return [text for text in cells if is_number(text)]


def _could_describe(text: str) -> bool:
    return is_prose(text) and not means_no_answer(text)


def _share_a_cell(cells: list[str], others: list[str]) -> bool:
    return any(
        text == other and text not in GAPS for text, other in zip(cells, others, strict=False)
    )


def _count_up(numbers: list[str]) -> bool:
    """Whether they rise evenly or for long, as years, wavelengths and pandas' 0, 1, 2 do."""
    values = pd.to_numeric([text.replace(",", ".") for text in numbers], errors="coerce")
    steps = {round(after - before, 6) for before, after in pairwise(values)}
    telling = steps == {1} or len(values) >= (3 if len(steps) == 1 else 8)
    return telling and all(step > 0 for step in steps)
