"""From a user's table to the checked rows that the engine reads."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from pcakm.engine.arrays import Ints, Mask
from pcakm.engine.assigner import Record
from pcakm.engine.rows import Block, Sums, stack
from pcakm.engine.sample import positional_draws
from pcakm.errors import InputError
from pcakm.table.encoding import Encoding
from pcakm.table.kinds import is_identifier
from pcakm.table.names import find_columns, listed, restored_name
from pcakm.table.opening import is_labelled, open_source
from pcakm.table.source import Part, Source
from pcakm.table.survey import Survey, survey
from pcakm.table.variables import Columns, candidates, find_constants, find_identifiers, refuse_gaps


@dataclass(frozen=True)
class Intake:
    """What became of the user's rows and columns."""

    rows: int
    used: int
    incomplete: int  # rows left out for their gaps
    imputed: int  # cells
    set_aside: tuple[tuple[Hashable, str], ...]  # each column, and why
    weights: str | None  # their column, or "" if they came as values
    counts: bool  # whether the weights are whole numbers
    weight_unit: float  # the user's weights are the engine's times this

    def sizes(self, masses: Any) -> Any:
        """Sums of the engine's weights as the user knows them: counts, or sums of weights."""
        return masses.astype(int) if self.counts else masses * self.weight_unit

    def record(self) -> Record:
        return {
            "rows": self.rows,
            "used": self.used,
            "incomplete": self.incomplete,
            "imputed": self.imputed,
            "set_aside": self.set_aside,
            "weights": self.weights,
            "counts": self.counts,
            "weight_unit": self.weight_unit,
        }

    @classmethod
    def from_record(cls, record: Record) -> "Intake":
        return cls(
            rows=record["rows"],
            used=record["used"],
            incomplete=record["incomplete"],
            imputed=record["imputed"],
            set_aside=restored_name(record["set_aside"]),
            weights=record["weights"],
            counts=record["counts"],
            weight_unit=record["weight_unit"],
        )


@dataclass(frozen=True)
class Table:
    """The usable rows of a source, as blocks in the user's order."""

    source: Source
    encoding: Encoding
    intake: Intake
    _needed: Source  # the same, but reading only the encoding's columns
    _starts: dict[tuple[int, int], int]

    def map(self, task: Callable[[Block], Sums]) -> list[Sums]:
        """`task` of each block of features."""
        return self.map_parts(partial(_on_block, self.encoding, task))

    def map_parts(
        self, task: Callable[[Part, Block, Mask | None], Sums], all_columns: bool = False
    ) -> list[Sums]:
        """`task` of each part, its block of values, and which rows that holds; None means all."""
        reader = partial(_on_part, self.encoding, self.intake.weight_unit, self._starts, task)
        return (self.source if all_columns else self._needed).map(reader)

    def preview(self, size: int) -> tuple[Block, Ints]:
        """The values of all the rows or a random `size` or so, and their places among them."""
        drawn = self.map_parts(partial(_drawn, size / self.intake.used))
        blocks, positions = zip(*drawn, strict=True)
        return stack(list(blocks)), np.concatenate(positions)


def _drawn(share: float, part: Part, block: Block, used: Mask | None) -> tuple[Block, Ints]:
    kept = np.flatnonzero(positional_draws(block, 0) < share)
    return block.take(kept), block.start + kept


def _on_block(
    encoding: Encoding, task: Callable[[Block], Sums], part: Part, block: Block, used: Mask | None
) -> Sums:
    return task(replace(block, columns=encoding.features(block.columns)))


def _on_part(
    encoding: Encoding,
    weight_unit: float,
    starts: dict[tuple[int, int], int],
    task: Callable[[Part, Block, Mask | None], Sums],
    part: Part,
) -> Sums:
    columns, used = encoding.placeable(part)
    if part.weights is None:
        return task(part, Block(columns, np.ones(columns.shape[1]), starts[part.key]), used)
    positive = part.weights > 0
    if not positive.all():
        columns = columns.compress(positive if used is None else positive[used], axis=1)
        used = positive if used is None else used & positive
    weights = (part.weights if used is None else part.weights[used]) / weight_unit
    return task(part, Block(columns, weights, starts[part.key]), used)


def read_table(
    data: Any,
    columns: Columns = None,
    weights: Any = None,
    impute: bool = False,
    *,
    varying: bool = False,
    as_in_r: bool = False,
) -> Table:
    """Choose and check the variables of `data`.

    Constants stay when the user chose the columns or gave an array, unless the method needs
    `varying` ones. `as_in_r` keeps every numeric column.
    """
    if not isinstance(impute, bool | np.bool_):
        raise InputError(f"impute must be True (fill gaps with means) or False, not {impute!r}.")
    source, weight_name = open_source(data, weights, keep=True)
    encoding, set_aside = candidates(source.head, columns, weight_name)
    choosing = columns is None and is_labelled(data) and not as_in_r
    texts = [name for name, kind in set_aside.items() if kind == "text" and columns is None]
    found = survey(source.narrow([*encoding.inputs, *texts]), encoding, texts, impute)
    for name, census in found.texts.items():
        if not is_identifier(name, whole=True, counts_rows=False, rows=found.rows):
            census.refuse_numbers(name)
    if not found.rows:
        raise InputError(
            "The table is empty: it has no rows. Check the filter or file it came from."
        )
    if not encoding.variables:
        raise InputError(
            f"The table has no numeric column; it has {listed(source.head.columns.tolist())}. "
            "Convert the measurements to numbers."
        )

    def drop(unwanted: Mask, why: str) -> None:
        nonlocal encoding, found
        if not unwanted.any():
            return
        set_aside.update({encoding.variables[place]: why for place in np.flatnonzero(unwanted)})
        encoding = encoding.keep(~unwanted)
        if found.gaps[unwanted].any() or found.gaps[~unwanted].all():  # the usable rows may change
            found = survey(source.narrow(encoding.inputs), encoding, [], impute)
        else:
            found = found.keep(~unwanted)

    if choosing and not (identifiers := find_identifiers(encoding, found)).all():
        drop(identifiers, "identifier")
    refuse_gaps(encoding, found, impute)
    constant = find_constants(encoding, found, as_in_r)
    if choosing or varying:
        drop(constant, "constant")
    if impute:
        encoding = replace(encoding, fill=tuple((found.sums[0] / found.sums[1]).tolist()))
    named = "" if weight_name is None else str(weight_name)
    return _table(source, encoding, found, set_aside, None if weights is None else named)


def read_new(data: Any, encoding: Encoding, weights: Any = None) -> Table:
    """Other rows, read by a fitted model's encoding."""
    source = open_new(data, encoding, weights)
    found = survey(source.narrow(encoding.inputs), encoding, [], encoding.fill is not None)
    if not found.count:
        raise InputError(f"No row has a value in each of {listed(encoding.inputs)}.")
    return _table(source, encoding, found, {}, None if weights is None else "")


def open_new(data: Any, encoding: Encoding, weights: Any = None) -> Source:
    """The source of other rows. Columns are matched by name; an array's, by position."""
    source, _ = open_source(data, weights)
    names = encoding.inputs
    if not is_labelled(data) and not all(isinstance(name, int) for name in names):
        if source.head.shape[1] != len(names):
            raise InputError(
                f"The array has {source.head.shape[1]} columns, but the model needs {len(names)}: "
                f"{listed(names)}."
            )
        return open_source(source.frame.set_axis(names, axis=1), weights)[0]
    find_columns(source.head.columns, names)
    return source


def _table(
    source: Source,
    encoding: Encoding,
    found: Survey,
    set_aside: dict[Hashable, str],
    weights: str | None,
) -> Table:
    imputed = int(found.gaps.sum()) - found.blank * len(found.gaps) if encoding.fill else 0
    # Whole-number weights count rows. Others say nothing of the sample's size, so they average 1.
    unit = 1.0 if found.whole_weights else found.mass / found.count
    intake = Intake(
        rows=found.rows,
        used=found.count,
        incomplete=found.rows - found.placed,
        imputed=imputed,
        set_aside=tuple(set_aside.items()),
        weights=weights,
        counts=found.whole_weights,
        weight_unit=unit,
    )
    starts = dict(zip(found.used, accumulate(found.used.values(), initial=0), strict=False))
    return Table(source, encoding, intake, source.narrow(encoding.inputs), starts)
