"""What it takes to place a row in a cluster."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.engine.assigner import Assigner
from pcakm.engine.rows import spans
from pcakm.engine.threads import run_all
from pcakm.table.encoding import Encoding
from pcakm.table.names import unused_name
from pcakm.table.source import Part


@dataclass(frozen=True)
class Model:
    """The encoding turns a row into a point, and the assigner gives that point a cluster."""

    encoding: Encoding
    assigner: Assigner
    order: Ints  # the assigner's number for each cluster; ties fall as they did in the fit
    names: tuple[Hashable, ...] | None = None

    @property
    def index(self) -> pd.Index:
        """The clusters' names, or their numbers from 1."""
        return pd.Index(self.names or range(1, len(self.order) + 1), name="cluster")

    def assign(self, values: Floats) -> Ints:
        """The cluster, from 0, of each row of values in the user's units."""

        def on_piece(span: slice) -> Ints:
            return self.assign_points(self.encoding.points(values[:, span]))

        return np.concatenate(run_all(on_piece, spans(values.shape[1], self.encoding.width)))

    def assign_points(self, points: Floats) -> Ints:
        return np.argsort(self.order)[self.assigner.assign(points)]

    def labels(self, part: Part) -> pd.Series:
        """Each row's cluster, missing where the row cannot be placed."""
        values, usable = self.encoding.placeable(part)
        return self.as_labels(self.assign(values), usable, part.frame.index)

    def augmented(self, part: Part) -> pd.DataFrame:
        """The rows with their clusters, and whatever else the assigner has to say of them."""
        values, usable = self.encoding.placeable(part)
        points = self.encoding.points(values)
        notes = self.assigner.annotations(points)
        labels = self.as_labels(self.assign_points(points), usable, part.frame.index)
        added = {name: spread(each, usable, np.nan) for name, each in notes.items()}
        return with_columns(part.frame, {"cluster": labels.array} | added)

    def as_labels(self, codes: Ints, usable: Mask | None, index: pd.Index) -> pd.Series:
        codes = spread(codes, usable, -1)
        if self.names:
            return pd.Series(pd.Categorical.from_codes(codes, self.names), index, name="cluster")
        return pd.Series(
            pd.arrays.IntegerArray(codes + 1, codes < 0), index, name="cluster", copy=False
        )


def row_table(
    encoding: Encoding, compute: Callable[[Floats], Floats], names: pd.Index, part: Part
) -> pd.DataFrame:
    """The columns that `compute` makes of the usable rows' points, on the user's index."""
    values, usable = encoding.placeable(part)
    columns = spread(compute(encoding.points(values)), usable, np.nan)
    return pd.DataFrame(columns.T, part.frame.index, names, copy=False)


def with_columns(frame: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """A copy of the user's rows with more columns, none of which replaces one of theirs."""
    frame = frame.copy()
    for wanted, column in columns.items():
        name, levels = unused_name(wanted, frame.columns), frame.columns.nlevels
        frame[(name, *[""] * (levels - 1)) if levels > 1 else name] = column
    return frame


def spread(values: Any, usable: Mask | None, gap: float) -> Any:
    """`values` of the usable rows along the last axis, with `gap` for the other rows."""
    if usable is None:
        return values
    everywhere = np.full((*values.shape[:-1], len(usable)), gap, values.dtype)
    everywhere[..., usable] = values
    return everywhere
