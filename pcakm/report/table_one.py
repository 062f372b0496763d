"""A paper's Table 1: the clusters, column by column."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Mask
from pcakm.report.document import INDENT, Exhibit, joined, plural
from pcakm.report.profile import p_value, percent

_MOST_LINES = 200  # in a terminal
_YES_OR_NO = (["0", "1"], ["False", "True"])
_WITHHELD = "\N{EN DASH}"


@dataclass(frozen=True)
class Entry:
    """One column of the user's table. Its arrays run over the total, then the clusters."""

    name: Hashable
    observed: float
    withheld: Mask


@dataclass(frozen=True)
class Means(Entry):
    means: Floats
    deviations: Floats

    def lines(self) -> list[tuple[str, list[str]]]:
        spec = _format(self.means, np.fmax.reduce(self.deviations, initial=0))
        cells = [
            _figure(mean, spec) + ("" if np.isnan(deviation) else f" ({deviation:{spec}})")
            for mean, deviation in zip(self.means, self.deviations, strict=True)
        ]
        return [("mean (SD)", cells)]


@dataclass(frozen=True)
class Medians(Entry):
    lower: Floats
    medians: Floats
    upper: Floats

    def lines(self) -> list[tuple[str, list[str]]]:
        shown = np.array([self.lower, self.medians, self.upper])
        spec = _format(shown, np.nan_to_num(self.upper[0] - self.lower[0]))
        spec = ",.0f" if spec[-1] == "f" and not np.nansum(shown % 1) else spec
        cells = [
            _figure(median, spec) + ("" if np.isnan(low) else f" [{low:{spec}}, {high:{spec}}]")
            for low, median, high in shown.T
        ]
        return [("median [IQR]", cells)]


@dataclass(frozen=True)
class Levels(Entry):
    levels: list[Hashable]
    rows: Floats  # by level, with one more for any rare ones together; NaN for too few
    shares: Floats

    def lines(self, fewest: int, counted: bool) -> list[tuple[str, list[str]]]:
        def cell(rows: float, share: float) -> str:
            if np.isnan(share):
                return f"<{fewest}" if np.isnan(rows) else ""
            return f"{rows:,.0f} ({percent(share)})" if counted else percent(share)

        names = [*map(str, self.levels), "(rare levels)"]
        own = zip(names, self.rows, self.shares, strict=False)
        lines = [(name, list(map(cell, rows, shares))) for name, rows, shares in own]
        return lines[1:] if [name for name, _ in lines] in _YES_OR_NO else lines


Column = Means | Medians | Levels


@dataclass(frozen=True)
class TableOne:
    sizes: pd.Series
    rows: Floats | None  # by cluster; a saved model with relative weights does not know them
    entries: Sequence[Column]
    clustered: int  # so many of the entries come first
    fewest: int
    weighted: bool
    sampled: bool
    omitted: list[Hashable]

    def frame(self, p: Mapping[Hashable, float]) -> pd.DataFrame:
        """A line for each number and level, under its column's name."""
        headers, stubs, body = self._headers(p), [("n", "")], [self._size_cells()]
        for entry in self.entries:
            for place, (label, cells) in enumerate(self._lines(entry)):
                stubs.append((str(entry.name), label))
                body.append(cells + ([] if place else self._margin(entry, p)))
        index = pd.MultiIndex.from_tuples(stubs, names=["variable", None])
        return pd.DataFrame(_padded(body, len(headers)), index, headers)

    def exhibit(self, p: Mapping[Hashable, float]) -> Exhibit:
        """The same lines as a journal sets them, with the levels under their column."""
        headers, stubs, body = self._headers(p), ["n"], [self._size_cells()]
        headings = {0: "Formed the clusters:", self.clustered: "Did not form them:"}
        for place, entry in enumerate(self.entries):
            if place in headings and len(self.entries) > self.clustered:
                stubs.append(headings[place])
                body.append([])
            lines = self._lines(entry)
            if len(lines) > 1:
                stubs += [str(entry.name), *(INDENT + label for label, _ in lines)]
                body.append([""] * len(lines[0][1]) + self._margin(entry, p))
                body += [cells for _, cells in lines]
            else:
                label, cells = lines[0]
                named = isinstance(entry, Levels) and label
                stubs.append(f"{entry.name}: {label}" if named else str(entry.name))
                body.append(cells + self._margin(entry, p))
        titles = [f"Cluster {name}" if isinstance(name, int) else name for name in headers]
        table = pd.DataFrame(_padded(body, len(headers)), stubs, titles)
        return Exhibit(
            "The clusters, column by column", table, self._note(p), most_rows=_MOST_LINES
        )

    def _headers(self, p: Mapping[Hashable, float]) -> pd.Index:
        clusters = self.sizes.index.tolist() if len(self.sizes) > 1 else []
        margin = ["n"] * self._gaps + ["p"] * bool(p)
        return pd.Index(["All", *clusters, *margin], dtype=object, tupleize_cols=False)

    @property
    def _width(self) -> int:
        """A single cluster is the total."""
        return len(self.sizes) + (len(self.sizes) > 1)

    @cached_property
    def _gaps(self) -> bool:
        total = None if self.rows is None else round(self.rows.sum())
        return total is not None and any(round(entry.observed) != total for entry in self.entries)

    def _size_cells(self) -> list[str]:
        shares = list(map(percent, self.sizes / self.sizes.sum()))
        if self.rows is None:
            return ["100%", *shares][: self._width]
        cells = (f"{rows:,.0f} ({share})" for rows, share in zip(self.rows, shares, strict=True))
        return [f"{self.rows.sum():,.0f}", *cells][: self._width]

    def _lines(self, entry: Column) -> list[tuple[str, list[str]]]:
        counted = self.rows is not None
        lines = entry.lines(self.fewest, counted) if isinstance(entry, Levels) else entry.lines()
        return [
            (label, np.where(entry.withheld, _WITHHELD, cells)[: self._width].tolist())
            for label, cells in lines or [("", [""] * len(entry.withheld))]
        ]

    def _margin(self, entry: Entry, p: Mapping[Hashable, float]) -> list[str]:
        tested = [p_value(p[entry.name])] if entry.name in p else []
        return [f"{entry.observed:,.0f}"] * self._gaps + tested

    def _note(self, p: Mapping[Hashable, float]) -> str:
        kinds = {type(entry) for entry in self.entries}
        forms = {Means: "mean (SD)", Medians: "median [quartiles]"}
        forms |= {Levels: "share" if self.rows is None else "count (share)"}
        cells = joined([form for kind, form in forms.items() if kind in kinds], "or")
        few = plural(self.fewest, "row")
        sentences = {
            f"Cells are {cells}{', of the n values observed' * self._gaps}.": True,
            "Counts are of rows; all else is weighted.": self.weighted and self.rows is not None,
            "All are weighted.": self.rows is None,
            "Medians and quartiles are those of a random sample from each cluster.": (
                self.sampled and Medians in kinds
            ),
            "The p-values are adjusted by Holm's method. Variables that formed the clusters have "
            "none, since the clusters were built to differ on them.": bool(p),
            f"A dash withholds a figure for fewer than {few}, which the total also leaves out.": (
                any(entry.withheld.any() for entry in self.entries)
            ),
            f"Columns that did not form the clusters show no count under {self.fewest}.": (
                any(isinstance(e, Levels) and np.isnan(e.rows).any() for e in self.entries)
            ),
            "Left out as identifiers, dates, constants or free text: "
            f"{joined(self.omitted)}.": bool(self.omitted),
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _format(values: Floats, spread: float) -> str:
    """Enough decimals for two or three digits of the spread."""
    largest = np.fmax.reduce(np.abs(values), axis=None, initial=spread)
    if largest >= 1e13 or 0 < largest < 1e-4:
        return ".3e"
    scale = 3 * spread if spread > 1e-12 * largest else largest / 10 or 100
    return f"z,.{min(max(2 - int(np.floor(np.log10(scale))), 0), 8)}f"


def _figure(value: float, spec: str) -> str:
    return "" if np.isnan(value) else format(value, spec)


def _padded(body: list[list[str]], width: int) -> list[list[str]]:
    return [cells + [""] * (width - len(cells)) for cells in body]
