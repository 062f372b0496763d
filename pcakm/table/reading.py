"""From a user's table and arguments to a checked `Table`."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from pcakm.choose.transform import Transform
from pcakm.errors import InputError
from pcakm.table import limits, screening
from pcakm.table.encoding import Encoding
from pcakm.table.intake import Intake
from pcakm.table.levels import in_order
from pcakm.table.missing import MissingCodes
from pcakm.table.names import find_columns, listed
from pcakm.table.numerals import FEW_LEVELS
from pcakm.table.opening import Weighting, is_labelled, open_source
from pcakm.table.roles import declared_roles, is_code, is_identifier
from pcakm.table.selection import (
    CATEGORY_ROLES,
    Selection,
    asked_for,
    named_categories,
    named_supplementary,
)
from pcakm.table.source import Source
from pcakm.table.survey import Survey, survey
from pcakm.table.table import Table

_HALF = 0.5  # with less, a row's cluster would be more guess than observation

Reasons = dict[Hashable, str]


def read_table(
    data: Any, selection: Selection, *, varying: bool = False, as_in_r: bool = False
) -> Table:
    """Choose and check the variables of `data`.

    Constants stay when the user chose the columns or gave an array, unless the method needs
    `varying` ones. `as_in_r` keeps every column of numbers or truth values.
    """
    answered = _HALF if limits.flag("impute", selection.impute) else 1.0
    missing = MissingCodes.of(selection.missing)
    source, weighting = open_source(data, selection.weights, selection.counts, keep=True)
    if missing.columns:
        find_columns(source.head.columns, missing.columns)
    head, named = missing.masked(source.head), selection.columns is not None
    roles = declared_roles(head, as_in_r)
    if weighting.column is not None:
        roles[weighting.column] = "weights"
    apart = named_supplementary(head, selection)
    roles |= dict.fromkeys(apart, "supplementary")
    choosing = not named and is_labelled(data) and not as_in_r
    declared = named_categories(head, selection)
    while True:  # twice, if some text proves to be numbers
        encoding = asked_for(head, roles, selection).without(set(apart))
        encoding = replace(encoding, missing=missing, answered=answered)
        draft = _Draft(source, weighting, encoding, roles)
        if not (quantities := draft.survey_first(not named, choosing, declared)):
            break
        roles |= dict.fromkeys(quantities, "number")
    draft.refuse_numbers_in_text(all_categories=selection.categories is True)
    if choosing:
        draft.screen_numbers(keep_some=selection.categories is None or not draft.spare_categories)
    if not draft.encoding.variables and not named and selection.categories is not None:
        draft.add_categories()
    if not named and not as_in_r:
        draft.drop(screening.mostly_gaps(draft.encoding, draft.found))
        draft.drop(screening.free_text(draft.found, declared))
    if not draft.encoding.variables:
        usable = "numeric column" + ("" if selection.categories is None else " and no category")
        raise InputError(
            f"The table has no {usable}; it has {listed(head.columns.tolist())}. Convert the "
            "measurements to numbers."
        )
    screening.refuse_gaps(draft.encoding, draft.found)
    screening.refuse_levels(draft.found)
    constants = screening.constants(draft.encoding, draft.found, allow_all=as_in_r)
    if choosing or varying or draft.encoding.levels:
        draft.drop(constants)
    return draft.table()


def reshaped(
    table: Table, transforms: dict[Hashable, Transform], fences: dict[Hashable, tuple[float, float]]
) -> Table:
    """The table with `transforms`, and without the rows that lie beyond the `fences`."""
    encoding = replace(table.encoding, transforms=transforms, fences=fences)
    if not encoding.outlying(np.column_stack([table.survey.low, table.survey.high])).any():
        return replace(table, encoding=encoding)
    draft = _Draft.of(table, encoding)
    draft.drop(screening.constants(encoding, draft.found, allow_all=False))
    return draft.table()


def with_sparse_rows(table: Table) -> Table:
    """The table with every row that has a value. Those with few inform a mixture's likelihood."""
    if table.encoding.answered == 1 or table.survey.incomplete == table.survey.blank:
        return table
    draft = _Draft.of(table, replace(table.encoding, answered=0.0))
    return replace(draft.table(), encoding=draft.encoding)  # the levels must stay the same


def read_new(data: Any, encoding: Encoding, weights: Any = None, counts: Any = None) -> Table:
    """Other rows, read by a fitted model's encoding."""
    source, weighting = open_source(_named(data, encoding), weights, counts, keep=True)
    found = survey(source, encoding)
    if not found.count:
        empty = list(compress(encoding.variables, found.gaps == found.rows))
        why = f" There is none in {listed(empty)}." if empty and found.rows else ""
        raise InputError(f"No row can be placed by its values in {listed(encoding.inputs)}.{why}")
    set_aside = {} if weighting.column is None else {weighting.column: "weights"}
    return Table(source, encoding, _intake(found, weighting, set_aside), found)


def open_new(data: Any, encoding: Encoding) -> Source:
    """The source of other rows. Columns are matched by name; an array's, by position."""
    return open_source(_named(data, encoding))[0]


def _named(data: Any, encoding: Encoding) -> Any:
    source, names = open_source(data)[0], encoding.inputs
    if is_labelled(data) or all(isinstance(name, int) for name in names):
        find_columns(source.head.columns, names)
        return source.frame
    if source.head.shape[1] != len(names):
        raise InputError(
            f"The array has {source.head.shape[1]} columns, but the model needs {len(names)}: "
            f"{listed(names)}."
        )
    return source.frame.set_axis(names, axis=1)


class _Draft:
    """An encoding whose variables are still being sifted, with the survey that goes with it."""

    found: Survey

    def __init__(self, source: Source, weighting: Weighting, encoding: Encoding, roles: Reasons):
        self.source, self.weighting, self.encoding, self.roles = source, weighting, encoding, roles

    @classmethod
    def of(cls, table: Table, encoding: Encoding) -> "_Draft":
        weighting = Weighting(table.intake.weights, table.intake.counts, None)
        draft = cls(table.source, weighting, encoding, dict(table.intake.set_aside))
        draft.found = survey(table.source, encoding)
        return draft

    @property
    def spare_categories(self) -> list[Hashable]:
        roles = self.roles.items()
        return [name for name, role in roles if role in CATEGORY_ROLES and not is_identifier(name)]

    def survey_first(
        self, every_text: bool, suspect: bool, declared: list[Hashable]
    ) -> list[Hashable]:
        """Survey the table, and name the text columns that hold numbers, such as "5 mm"."""
        texts = [
            name
            for name in self.spare_categories
            if self.roles[name] == "text"
            and not (name in declared or is_code(name))
            and (every_text or name in self.encoding.levels)
        ]
        self.found = survey(self.source, self.encoding, texts, suspect)
        if not self.found.rows:
            raise InputError(
                "The table is empty: it has no rows. Check the filter or file it came from."
            )
        return [name for name, census in self.found.texts.items() if census.are_numbers()]

    def refuse_numbers_in_text(self, all_categories: bool) -> None:
        """To leave out text that is meant as numbers would change the answer unnoticed."""
        for name, census in self.found.texts.items():
            # Such as 4, 6, 8 and "rotary": once all categories join in, nothing is left out.
            if not (all_categories and 0 < len(self.found.levels.get(name, ())) <= FEW_LEVELS):
                census.refuse_numbers(name)

    def screen_numbers(self, keep_some: bool) -> None:
        """Drop the numbers that are no measurements, unless nothing else would be left."""
        reasons = screening.not_measured(self.encoding, self.found)
        if not (keep_some and len(reasons) == len(self.encoding.variables)):
            self.drop(reasons)

    def add_categories(self) -> None:
        self.encoding = replace(self.encoding, levels=dict.fromkeys(self.spare_categories, ()))
        self.found = survey(self.source, self.encoding)

    def drop(self, reasons: Reasons) -> None:
        if not reasons:
            return
        before, found = self.encoding, self.found
        kept = np.array([name not in reasons for name in before.variables])
        self.roles |= reasons
        self.encoding = before.without(set(reasons))
        # Where only complete rows count, a variable without gaps has decided no row's fate.
        harmless = before.answered == 1 and not found.gaps[kept].all()
        if before.fences or found.gaps[~kept if harmless else slice(None)].any():
            self.found = survey(self.source, self.encoding)
        else:
            self.found = found.keep(kept)

    def table(self) -> Table:
        head, encoding = self.source.head, self.encoding
        # A formula names its columns as text.
        read = set(encoding.inputs)
        set_aside = {
            name: "not chosen" if role == "number" else role
            for name, role in self.roles.items()
            if name not in read and not (encoding.expressions and str(name) in read)
        }
        levels = {
            name: in_order(rows, head[name].dtype) for name, rows in self.found.levels.items()
        }
        intake = _intake(self.found, self.weighting, set_aside)
        return Table(self.source, replace(encoding, levels=levels), intake, self.found)


def _intake(found: Survey, weighting: Weighting, set_aside: Reasons) -> Intake:
    if weighting.counts and found.mass > limits.MAX_COUNT:
        raise InputError(
            f"The counts add up to {found.mass:.3g}, above the limit of {limits.MAX_COUNT:.0e}. "
            "If they are survey weights, give them as weights=."
        )
    return Intake(
        rows=found.rows,
        used=found.count,
        incomplete=found.incomplete,
        outliers=found.outliers,
        gaps=found.filled,
        set_aside=tuple(set_aside.items()),
        weights=weighting.name,
        counts=weighting.counts,
        # Relative weights say nothing of the sample's size, so the engine's average 1.
        weight_unit=1.0 if weighting.counts else found.mass / found.count,
        outlying=found.outlying,
    )
