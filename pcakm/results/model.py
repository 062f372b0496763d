"""What it takes to place a row in a cluster."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.engine.space import Space
from pcakm.k_means.fit import assign
from pcakm.mixture.model import Mixture
from pcakm.table.recipe import Recipe
from pcakm.table.source import Part


@dataclass(frozen=True)
class Model:
    """A row is read by `recipe`, projected into `space`, and given to a centre or a component."""

    recipe: Recipe
    space: Space
    centres: Floats
    order: Ints  # the centre of each cluster; ties between centres fall as they did in the fit
    mixture: Mixture | None = None
    names: tuple[Hashable, ...] | None = None

    @property
    def index(self) -> pd.Index:
        """The clusters' names, or their numbers from 1."""
        return pd.Index(self.names or range(1, len(self.order) + 1), name="cluster")

    def assign(self, columns: Floats) -> Ints:
        """The cluster, from 0, of each row of values in the user's units."""
        return self.assign_projected(self.space.project(columns))

    def assign_projected(self, points: Floats) -> Ints:
        if self.mixture:
            picks = self.mixture.posterior(points)[0].argmax(axis=0)
        else:
            picks = assign(points, self.centres)
        return np.argsort(self.order)[picks]

    def labels(self, part: Part) -> pd.Series:
        """Each row's cluster, missing where the row has gaps."""
        columns, usable = self.recipe.complete(part)
        return self.as_labels(self.assign(columns), usable, part.frame.index)

    def as_labels(self, codes: Ints, usable: Mask | None, index: pd.Index) -> pd.Series:
        codes = spread(codes, usable, -1)
        if self.names:
            return pd.Series(pd.Categorical.from_codes(codes, self.names), index, name="cluster")
        return pd.Series(
            pd.arrays.IntegerArray(codes + 1, codes < 0), index, name="cluster", copy=False
        )

    def probabilities(self, part: Part) -> pd.DataFrame:
        """Each cluster's probability for each row, under the mixture."""
        assert self.mixture is not None
        posterior = self.mixture.posterior

        def by_cluster(columns: Floats) -> Floats:
            return posterior(self.space.project(columns))[0][self.order]

        return row_table(self.recipe, by_cluster, self.index, part)


def row_table(
    recipe: Recipe, compute: Callable[[Floats], Floats], names: pd.Index, part: Part
) -> pd.DataFrame:
    """The columns that `compute` makes of the usable rows, on the user's index."""
    columns, usable = recipe.complete(part)
    return pd.DataFrame(
        spread(compute(columns), usable, np.nan).T, part.frame.index, names, copy=False
    )


def spread(values: Any, usable: Mask | None, gap: float) -> Any:
    """`values` of the usable rows along the last axis, with `gap` for the other rows."""
    if usable is None:
        return values
    everywhere = np.full((*values.shape[:-1], len(usable)), gap, values.dtype)
    everywhere[..., usable] = values
    return everywhere
