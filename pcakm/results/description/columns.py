"""Each column as Table 1 shows it and as it is tested, with what too few rows have withheld."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.report.profile import FEWEST_ROWS
from pcakm.report.table_one import Column, Levels, Means, Medians
from pcakm.results.description import significance
from pcakm.results.description.census import Census
from pcakm.results.description.shapes import Shapes
from pcakm.results.description.significance import Outcome
from pcakm.results.description.sums import Numbers, Tally

_QUANTILE_DIGITS = 4  # a median is some row's own value, which may be an account number


@dataclass(frozen=True)
class Columns:
    census: Census
    shapes: Shapes | None  # a saved model has none

    def entries(self, fewest: int) -> list[Column]:
        """The clustered variables, then the other columns, each for `fewest` rows or more.

        A cluster that is withheld also stays out of the total, which would give it away.
        """
        encoding, numbers = self.census.model.encoding, self.census.numbers
        clustered, places = set(encoding.variables), np.arange(len(self.census.numeric))
        shown = numbers.without(
            _few(numbers.rows, np.where(places < len(encoding.numeric), 1, fewest))
        )
        means = np.vstack([shown.pooled().means, shown.means])
        deviations = np.vstack([shown.pooled().deviations, shown.deviations])
        entries: list[Column] = []
        for name, place, tally in self._columns():
            least = 1 if name in clustered else fewest
            if tally:
                entries.append(_levels(name, tally, least))
                continue
            entry = name, shown.rows[:, place].sum(), _withheld(numbers.rows[:, place], least)
            if self.shapes and name in self.shapes.skewed:
                entries.append(Medians(*entry, *_quartiles(self.shapes, place, shown, least)))
            else:
                entries.append(Means(*entry, means[:, place], deviations[:, place]))
        return entries

    def tests(self) -> pd.DataFrame:
        """Among the clusters in which five rows or more have a value."""
        encoding = self.census.model.encoding
        formed = set(map(str, [*encoding.variables, *encoding.inputs]))
        found = {}
        with np.errstate(all="ignore"):
            for name, place, tally in self._columns():
                if str(name) not in formed:
                    rows = tally.rows.sum(axis=1) if tally else self.census.numbers.rows[:, place]
                    kept = rows >= FEWEST_ROWS
                    outcome = self._test(name, place, tally, kept) if kept.sum() > 1 else None
                    if outcome and not np.isnan(outcome.p):
                        test = outcome.test.value
                        found[name] = test, round(rows[kept].sum()), *outcome[1:]
        index = pd.Index(list(found), dtype=object, name="column", tupleize_cols=False)
        kinds = {"test": str, "n": int, "statistic": float, "effect": float, "p": float}
        tests = pd.DataFrame(list(found.values()), index, list(kinds)).astype(kinds)
        return tests.assign(p_adjusted=significance.holm(tests["p"].to_numpy()))

    def _columns(self) -> list[tuple[Hashable, int, Tally | None]]:
        """Each column's name, its place among the numbers, and its tally if it has one."""
        census, shapes = self.census, self.shapes
        tallies = census.tallies | (shapes.tallies if shapes else {})
        places = {name: place for place, name in enumerate(census.numeric)}
        names = [n for n in places | tallies if not (shapes and n in shapes.identifiers)]
        names.sort(key=lambda name: census.places.get(name, -1))
        return [(name, places.get(name, -1), tallies.get(name)) for name in names]

    def _test(self, name: Hashable, place: int, tally: Tally | None, kept: Mask) -> Outcome | None:
        if tally:
            seen = np.flatnonzero(tally.rows[kept].any(axis=0))
            sums = tally.sums[:, kept][:, :, seen]
            return significance.compare_shares(sums) if len(seen) > 1 else None
        # A table too long to rank is long enough for its means to be normal, however skewed.
        if self.shapes and name in self.shapes.skewed and self.shapes.whole:
            return significance.compare_ranks(self.shapes.ranks(place, kept))
        return significance.compare_means(self.census.numbers.part(kept, [place]))


def _quartiles(shapes: Shapes, place: int, shown: Numbers, fewest: int) -> Floats:
    """The lower quartiles, medians and upper quartiles of the total and of each cluster."""
    rows = shown.rows[:, place]
    groups = np.vstack([rows > 0, np.diag(rows > 0)])
    quartiles = np.array([shapes.quartiles(place, group) for group in groups]).T
    if fewest > 1:
        quartiles = np.vectorize(lambda x: float(f"{x:.{_QUANTILE_DIGITS}g}"))(quartiles)
        quartiles[::2, groups @ rows < 4 * fewest] = np.nan  # `fewest` rows in each quarter
    return quartiles


def _levels(name: Hashable, tally: Tally, fewest: int) -> Levels:
    answers = tally.rows.sum(axis=1)
    withheld = _withheld(answers, fewest)
    sums = np.array([tally.rows, tally.masses]) * ~withheld[1:, None]
    sums = np.concatenate([sums.sum(axis=1, keepdims=True), sums], axis=1)
    levels, rare = list(tally.levels), sums[0, 0] < fewest
    if fewest > 1:  # a rare level's very name tells of its few rows
        pooled = [sums[..., rare].sum(axis=2, keepdims=True)] * bool(sums[0, 0, rare].any())
        sums = np.concatenate([sums[..., ~rare], *pooled], axis=2)
        levels = [level for level, few in zip(levels, rare, strict=True) if not few]
    rows, masses = sums
    with np.errstate(invalid="ignore"):
        shares = masses / masses.sum(axis=1, keepdims=True)
    rows, shares = np.where(_few(rows, fewest), np.nan, [rows, shares])
    return Levels(name, answers[~withheld[1:]].sum(), withheld, levels, rows.T, shares.T)


def _withheld(rows: Floats, fewest: int) -> Mask:
    """For the total, then each cluster: whether it has values, but too few to show."""
    few = _few(rows, fewest)
    return np.append(few.any() and (rows < fewest).all(), few)


def _few(rows: Floats, fewest: int | Ints) -> Mask:
    # A saved model counts relative weights for rows, and those may add up to less than 1.
    return (rows > 0) & (rows < fewest) & (fewest > 1)
