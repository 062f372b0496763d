"""Columns that take no part in a PCA, but are related to its components afterwards."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pcakm.components.pca import Components
from pcakm.engine.arrays import Floats, Mask
from pcakm.engine.assigner import Record
from pcakm.engine.rows import Block
from pcakm.engine.space import Space
from pcakm.errors import InputError
from pcakm.report.profile import FEWEST_ROWS
from pcakm.table.encoding import Encoding
from pcakm.table.levels import in_order
from pcakm.table.roles import MOST_LEVELS, kind_of
from pcakm.table.selection import Selection, asked_for, named_supplementary
from pcakm.table.source import Part
from pcakm.table.survey import survey
from pcakm.table.table import Table


@dataclass(frozen=True)
class Supplement:
    """Each variable is measured on the rows that have it."""

    encoding: Encoding  # reads the supplementary columns
    correlations: Floats  # (variables, components); for a category, the correlation ratio
    level_means: Floats  # (levels, components): the mean scores
    common: Mask  # the numbers and levels with so many rows that they point to no person

    def shown(self) -> "Supplement":
        """The same without its rare levels, and with blanks for numbers that few rows have."""
        numbers, kept = np.split(self.common, [len(self.encoding.numeric)])
        flags = iter(kept)
        levels = {
            name: tuple(level for level in own if next(flags))
            for name, own in self.encoding.levels.items()
        }
        encoding, correlations = replace(self.encoding, levels=levels), self.correlations.copy()
        correlations[np.flatnonzero(~numbers)] = np.nan
        return Supplement(
            encoding, correlations, self.level_means[kept], np.ones(encoding.width, bool)
        )

    def record(self) -> Record:
        shown = self.shown()
        return {
            "encoding": shown.encoding.into(Space(np.empty(0), np.empty(0))).record(),
            "correlations": shown.correlations,
            "level_means": shown.level_means,
        }

    @classmethod
    def from_record(cls, record: Record) -> "Supplement":
        correlations = np.array(record["correlations"], float)
        means = np.array(record["level_means"], float).reshape(-1, correlations.shape[1])
        encoding = Encoding.from_record(record["encoding"])
        return cls(encoding, correlations, means, np.ones(encoding.width, bool))


def supplement(table: Table, components: Components, selection: Selection) -> Supplement | None:
    """Relate the table's supplementary columns to its `components`. Two passes."""
    names = named_supplementary(table.source.head, selection)
    if not names:
        return None
    head = table.encoding.missing.masked(table.source.head)
    for name in names:
        if kind_of(head[name].dtype, head[[name]], 0) == "date":
            raise InputError(f"Supplementary column {name!r} holds dates. Convert it to numbers.")
    asked = asked_for(head, {}, Selection(names, selection.categories))
    encoding = asked.without(set(asked.variables) - set(names))
    encoding = replace(encoding, missing=table.encoding.missing, answered=0.0)
    found = survey(table.source, encoding)
    for name, rows in found.levels.items():
        if not 0 < len(rows) <= MOST_LEVELS:
            raise InputError(
                f"Supplementary column {name!r} must have from 1 to {MOST_LEVELS} levels. Group "
                "its values, or leave it out."
            )
    levels = {name: in_order(rows, head[name].dtype) for name, rows in found.levels.items()}
    encoding = replace(encoding, levels=levels)
    space, rank = components.space, components.rank
    middles = np.nan_to_num(found.low + found.high) / 2
    scoring = table.encoding.into(space.leading(rank))
    task = partial(_sums, scoring, encoding, middles, table.intake.counts)
    narrow = replace(table, source=table.source.narrow(table.encoding.inputs + encoding.inputs))
    sums = [np.sum(each, axis=0) for each in zip(*narrow.map_parts(task, True), strict=True)]
    # A component without variance is related to nothing.
    correlations, means = (
        np.pad(each, [(0, 0), (0, space.width - rank)]) for each in _relations(encoding, *sums[1:])
    )
    return Supplement(
        encoding, correlations, means[len(encoding.numeric) :], sums[0] >= FEWEST_ROWS
    )


def _sums(
    scoring: Encoding,
    own: Encoding,
    middles: Floats,
    counted: bool,
    part: Part,
    block: Block,
    used: Mask | None,
) -> tuple[Floats, Floats, Floats, Floats]:
    """For each number and indicator x, with the scores s: its rows, and three sets of sums."""
    values = own.values(part)[0]
    x = own.indicated(values if used is None else values[:, used])
    held = np.vstack([~np.isnan(x[: len(middles)]), x[len(middles) :] == 1])
    rows = held @ (block.weights if counted else np.ones(len(block)))
    x = x - np.pad(middles, (0, len(x) - len(middles)))[:, None]
    known, x = ~np.isnan(x) * block.weights, np.nan_to_num(x)
    scores = scoring.points(block.columns)
    powers = np.vstack([np.ones(len(block)), scores, scores**2])
    first = x * block.weights @ powers[: 1 + len(scores)].T
    return rows, first, x**2 @ block.weights, known @ powers.T


def _relations(
    encoding: Encoding, first: Floats, second: Floats, known: Floats
) -> tuple[Floats, Floats]:
    """Each variable's correlations, and the mean scores with each number or indicator as weight."""
    count, mass = len(encoding.numeric), known[:, :1]
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant has no correlation
        score_means, score_squares = np.split(known[:, 1:] / mass, 2, axis=1)
        means = first[:, :1] / mass
        variances = second[:, None] / mass - means**2
        variances[variances <= 1e-12 * means**2] = np.nan
        variances[count:] = means[count:]  # so the levels' squares add up to the squared ratio
        covariances = first[:, 1:] / mass - means * score_means
        parts = covariances / np.sqrt(variances * (score_squares - score_means**2))
        parts[count:] = np.nan_to_num(parts[count:])  # a level of rows that were all left out
        return by_variable(encoding, parts), first[:, 1:] / first[:, :1]


def summed_by_variable(encoding: Encoding, parts: Floats) -> Floats:
    """A row per variable, from a row per numeric variable and level."""
    return np.add.reduceat(parts, np.flatnonzero(np.diff(encoding.owners, prepend=-1)))


def by_variable(encoding: Encoding, parts: Floats) -> Floats:
    """The numeric variables' rows as they are, and each category's root sum of squares."""
    count = len(encoding.numeric)
    return np.vstack([parts[:count], np.sqrt(summed_by_variable(encoding, parts**2)[count:])])
