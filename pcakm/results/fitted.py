"""The rows that a model was fitted to, with their clusters. They are never saved."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from pcakm.engine.arrays import Ints
from pcakm.engine.moments import Moments, group_moments, merge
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
        if self.given is None:
            return self.model.assign(block.columns)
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

    def cluster_moments(self) -> tuple[Moments, Moments | None]:
        """Each cluster's moments in the user's units and, for a subspace, in that. One pass."""
        raw, projected = zip(*self.table.map(partial(_moments, self.labeller)), strict=True)
        return merge(list(raw)), None if projected[0] is None else merge(list(projected))

    @cached_property
    def prepared(self) -> Prepared:
        return Prepared.of(self.table)

    def preview(self, size: int) -> tuple[Block, Ints]:
        """All the rows, or a random `size` or so, in the user's units, with their clusters."""
        rows, positions = self.table.preview(size)
        model, given = self.labeller.model, self.labeller.given
        return rows, model.assign(rows.columns) if given is None else given[positions]


def _moments(labeller: Labeller, block: Block) -> tuple[Moments, Moments | None]:
    space, k = labeller.model.space, len(labeller.model.order)
    if space.basis is None:
        return group_moments(block, labeller(block), k), None
    projected = Block(space.project(block.columns), block.weights)
    labels = labeller.model.assign_projected(projected.columns)
    return group_moments(block, labels, k), group_moments(projected, labels, k)
