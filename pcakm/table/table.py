"""The checked rows that the engine reads."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from pcakm.components.imputation import fit_imputer
from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.engine.moments import table_moments
from pcakm.engine.rows import Block, Sums, stack
from pcakm.engine.sample import distinct, held_rows, itself, positional_draws, systematic
from pcakm.engine.space import Space
from pcakm.errors import InputError
from pcakm.table.encoding import Encoding
from pcakm.table.intake import Intake
from pcakm.table.source import Part, Source
from pcakm.table.survey import Survey

# Every level of a category holds as much variance as a whole numeric variable, however rare it
# is. Below this share it is held to less, or a handful of rows would become a cluster.
RARE_SHARE = 0.02
SAMPLE_ROWS = 4096  # they give a correlation to about 0.015

Task = Callable[[Part, Block, Mask | None], Sums]


@dataclass(frozen=True)
class Table:
    """The usable rows of a source, as blocks in the user's order."""

    source: Source
    encoding: Encoding
    intake: Intake
    survey: Survey
    _drawn: list[Block] = field(default_factory=list)  # the sample, which copies share

    def map(self, task: Callable[[Block], Sums]) -> list[Sums]:
        """`task` of each block of features."""
        return self.map_parts(partial(_on_features, self.encoding, task))

    def map_values(self, task: Callable[[Block], Sums]) -> list[Sums]:
        """`task` of each block of values."""
        return self.map_parts(partial(_on_values, task))

    def map_parts(self, task: Task[Sums], all_columns: bool = False) -> list[Sums]:
        """`task` of each part, its block of values, and which rows that holds; None means all."""
        used = self.survey.used
        starts = dict(zip(used, accumulate(used.values(), initial=0), strict=False))
        reader = _Reader(self.encoding, self.intake.weight_unit, starts, self.survey.sums)
        return (self.source if all_columns else self._narrow).map(partial(reader.run, task))

    def preview(self, size: int) -> tuple[Block, Ints]:
        """The values of all the rows or a random `size` or so, and their places among them."""
        drawn = self.map_values(partial(_drawn, size / self.intake.used))
        blocks, positions = zip(*drawn, strict=True)
        return stack(list(blocks)), np.concatenate(positions)

    @property
    def sample(self) -> Block:
        """The distinct values of at most about 4,000 rows, weighted to stand for the table.

        Unless the table is too long to hold, they do not depend on the order of its rows.
        """
        if not self._drawn:
            if self.intake.used <= held_rows(len(self.encoding.variables)):
                rows = stack(self.map_values(itself))
            else:
                rows = self.preview(SAMPLE_ROWS)[0]
                mass = self.survey.mass / self.intake.weight_unit
                rows = Block(rows.columns, rows.weights * (mass / rows.weights.sum()))
            self._drawn.append(systematic(distinct(rows), SAMPLE_ROWS))
        return self._drawn[0]

    def as_numbers(self, rare_share: float = RARE_SHARE) -> "Table":
        """The table whose features are complete numbers, as PCA and k-means need."""
        encoding = replace(self.encoding, rare_share=rare_share)
        if encoding.imputer or (encoding.answered == 1 and not encoding.levels):
            return self
        values = encoding.indicated(encoding.transformed(self.sample.columns))
        rows = Block(values, self.sample.weights)
        moments = table_moments(rows)
        with np.errstate(invalid="ignore"):  # a sample may miss all that varies in a column
            standard = replace(encoding, rare_share=RARE_SHARE).scaling(moments, True)
        standard = Space(standard.origin, np.where(standard.scale > 0, standard.scale, 1.0))
        imputer = fit_imputer(rows, standard, encoding.owners)
        return replace(self, encoding=replace(encoding, imputer=imputer))

    @cached_property
    def _narrow(self) -> Source:
        return self.source.narrow(self.encoding.inputs)


@dataclass(frozen=True)
class _Reader:
    """What it takes to make a block of a part, in this process or another."""

    encoding: Encoding
    weight_unit: float
    starts: dict[tuple[int, int], int]
    sums: dict[tuple[int, int], Floats]

    def run(self, task: Task[Sums], part: Part) -> Sums:
        if self.sums:
            self._refuse_changes(part)
        values, used = self.encoding.placeable(part)
        if part.weights is None:
            return task(part, Block(values, np.ones(values.shape[1]), self.starts[part.key]), used)
        positive = part.weights > 0
        if not positive.all():
            values = values.compress(positive if used is None else positive[used], axis=1)
            used = positive if used is None else used & positive
        weights = (part.weights if used is None else part.weights[used]) / self.weight_unit
        return task(part, Block(values, weights, self.starts[part.key]), used)

    def _refuse_changes(self, part: Part) -> None:
        numbers, no_gaps = self.encoding.numbers(part)
        sums = (np.sum if no_gaps else np.nansum)(numbers, axis=1)
        before = self.sums.get(part.key)
        if before is not None and (sums == before).all():
            return
        rounding = 1e-12 * np.nansum(np.abs(numbers), axis=1)  # the rows may come in another order
        if before is None or (np.abs(sums - before) > rounding).any():
            raise InputError(
                f"Partition {part.key[0]} of the Dask table holds other rows each time that it is "
                "read. Fix them first, with .persist() or by writing the table to Parquet."
            )


def _drawn(share: float, block: Block) -> tuple[Block, Ints]:
    kept = np.flatnonzero(positional_draws(block, 0) < share)
    return block.take(kept), block.start + kept


def _on_values(task: Callable[[Block], Sums], part: Part, block: Block, used: Mask | None) -> Sums:
    return task(block)


def _on_features(
    encoding: Encoding, task: Callable[[Block], Sums], part: Part, block: Block, used: Mask | None
) -> Sums:
    return task(replace(block, columns=encoding.features(block.columns)))
