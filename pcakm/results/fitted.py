"""The rows that a model was fitted to, with their clusters. They are never saved."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.rows import Block
from pcakm.results.model import Model
from pcakm.table.prepared import Prepared
from pcakm.table.table import Table


@dataclass(frozen=True)
class Labeller:
    """Gives the rows of a block their clusters, from 0."""

    model: Model
    given: Ints | None = None  # R's labels, which need not be those of the nearest centre

    def __call__(self, block: Block) -> Ints:
        """`block` holds values in the user's units."""
        return self.of_points(block, self.model.encoding.points(block.columns))

    def at(self, rows: Block, positions: Ints) -> Ints:
        """The clusters of some rows, which have these `positions` in the table."""
        return self.model.assign(rows.columns) if self.given is None else self.given[positions]

    def of_points(self, block: Block, points: Floats) -> Ints:
        if self.given is None:
            return self.model.assign_points(points)
        return self.given[block.start : block.start + len(block)]


@dataclass(frozen=True)
class Fitted:
    """A table, and the cluster of each of its rows."""

    table: Table
    labeller: Labeller

    def with_model(self, model: Model) -> "Fitted":
        return Fitted(self.table, replace(self.labeller, model=model))

    def labels(self) -> Any:
        """A Series on the user's index, lazy if the table is."""
        model, given = self.labeller.model, self.labeller.given
        if given is None:
            return self.table.source.per_row(model.labels)
        masks = self.table.map_parts(
            lambda part, _, used: np.ones(len(part.frame), bool) if used is None else used
        )
        return model.as_labels(given, np.concatenate(masks), self.table.source.frame.index)

    @cached_property
    def prepared(self) -> Prepared:
        return Prepared.of(self.table.as_numbers())

    def preview(self, size: int) -> tuple[Block, Ints]:
        """All the rows, or a random `size` or so, in the user's units, with their clusters."""
        rows, positions = self.table.preview(size)
        return rows, self.labeller.at(rows, positions)

    def points(self, size: int) -> tuple[Block, Ints]:
        """As `preview`, but in the model's space."""
        rows, labels = self.preview(size)
        return Block(self.labeller.model.encoding.points(rows.columns), rows.weights), labels
