"""The one pass that a profile always makes: sums by cluster, of every column that can have them."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.engine.moments import Moments
from pcakm.engine.rows import Block
from pcakm.results.description.sums import Grouping, Numbers, Tally
from pcakm.results.fitted import Fitted, Labeller
from pcakm.results.model import Model
from pcakm.table.intake import Intake
from pcakm.table.roles import declared_roles, is_identifier, kind_of
from pcakm.table.source import Part, floats

MOST_LEVELS = 30  # more would fill a page of Table 1
_UNTELLING = ("identifier", "index", "survey metadata", "constant", "weights")


@dataclass(frozen=True)
class Census:
    model: Model
    intake: Intake
    numeric: tuple[Hashable, ...]  # the clustered variables, then the other columns
    numbers: Numbers
    tallies: dict[Hashable, Tally]  # likewise
    places: dict[Hashable, int] = field(default_factory=dict)  # of the other columns, in the table
    omitted: list[Hashable] = field(default_factory=list)
    lines: Ints | None = None  # the table's rows by cluster, whatever their counts

    @classmethod
    def of_moments(cls, model: Model, intake: Intake, clusters: Moments) -> Self:
        """Of the clustered variables alone, which need no rows."""
        encoding, count = model.encoding, len(model.encoding.numeric)
        masses = (clusters.present * clusters.means)[:, count:]
        tallies = {}
        for name, levels in encoding.levels.items():
            own, masses = np.split(masses, [len(levels)], axis=1)
            sums = np.column_stack([own, clusters.masses - own.sum(axis=1)])
            tallies[name] = Tally(levels, np.round(sums[None], 0 if intake.counts else 9) + 0.0)
        numbers = Numbers((clusters,)).part(slice(None), slice(count))
        return cls(model, intake, encoding.numeric, numbers, tallies)

    @classmethod
    def of_rows(cls, fitted: Fitted, set_aside: dict[Hashable, str]) -> Self:
        """`set_aside` holds the fit's reasons against some columns."""
        table, model = fitted.table, fitted.labeller.model
        encoding, intake = model.encoding, table.intake
        head = encoding.missing.masked(table.source.head)
        roles = declared_roles(head) | set_aside | dict(intake.set_aside)
        texts = set(map(str, encoding.variables))  # a saved model may know a name only as text
        places = {name: n for n, name in enumerate(head.columns) if str(name) not in texts}
        numeric: list[Hashable] = []
        categories: list[Hashable] = []
        dtypes = head.dtypes.tolist()
        for name, place in places.items():
            kind = kind_of(dtypes[place], head, place)
            if roles[name] in _UNTELLING or is_identifier(name) or kind == "date":
                continue
            measured = kind == "number" and roles[name] not in ("code", "category")
            (numeric if measured else categories).append(name)

        reader = Reader(fitted.labeller, not intake.counts, numeric)
        parts = table.map_parts(partial(_count, reader, categories), all_columns=True)
        lines, numbers, coded, loose = zip(*parts, strict=True)
        summed = Numbers.merged(numbers)
        tallies = {
            name: Tally(levels, np.sum(sums, axis=0))
            for (name, levels), *sums in zip(encoding.levels.items(), *coded, strict=True)
        }
        most = int(min(MOST_LEVELS, summed.powers[0].masses.sum() / 2))
        for name, *own in zip(categories, *loose, strict=True):
            if tally := Tally.merged(own, head[name].dtype, most):
                tallies[name] = tally
        described = {*numeric, *tallies}
        omitted = [name for name in places if name not in described and roles[name] != "weights"]
        names = (*encoding.numeric, *numeric)
        return cls(model, intake, names, summed, tallies, places, omitted, np.sum(lines, axis=0))

    @property
    def others(self) -> list[Hashable]:
        """The numeric columns that are not clustered."""
        return list(self.numeric[len(self.model.encoding.numeric) :])


@dataclass(frozen=True)
class Reader:
    """Gives the clusters of a part's used rows, and their numbers, clustered or not."""

    labeller: Labeller
    relative: bool
    others: list[Hashable]

    def read(self, part: Part, block: Block, used: Mask | None) -> tuple[Grouping, Floats]:
        model = self.labeller.model
        grouping = Grouping(self.labeller(block), block.weights, len(model.order), self.relative)
        numbers = block.columns[: len(model.encoding.numeric)]
        if self.others:
            others = floats(model.encoding.columns(part, self.others)).T
            numbers = np.vstack([numbers, others if used is None else others[:, used]])
        return grouping, np.ascontiguousarray(numbers)


def _count(
    reader: Reader, categories: list[Hashable], part: Part, block: Block, used: Mask | None
) -> tuple[Ints, Numbers, list[Floats], list[Tally | None]]:
    encoding, (grouping, numbers) = reader.labeller.model.encoding, reader.read(part, block, used)
    codes = zip(block.columns[len(encoding.numeric) :], encoding.level_counts, strict=True)
    columns = encoding.columns(part, categories).items() if categories else []
    rows = slice(None) if used is None else used
    return (
        np.bincount(grouping.labels, minlength=grouping.k),
        Numbers.of(numbers, grouping),
        [grouping.tally(np.where(own >= 0, own, gap).astype(int), gap + 1) for own, gap in codes],
        [Tally.of(column, rows, grouping, MOST_LEVELS) for _, column in columns],
    )
