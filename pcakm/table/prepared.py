"""A checked table with its moments taken, from which every fit starts."""

from dataclasses import dataclass
from typing import Any

from pcakm.components.pca import Components, components_in
from pcakm.engine.moments import Moments, table_moments
from pcakm.engine.rows import Rows
from pcakm.engine.sample import Sampled, distinct, every_row, held_rows, sampled
from pcakm.engine.space import Space, plain_space
from pcakm.errors import InputError
from pcakm.table import limits
from pcakm.table.reading import read_table
from pcakm.table.selection import Selection
from pcakm.table.table import Table

# Merging repeats makes the components' last digits independent of row order, but on a longer table
# it costs more than the PCA does. A fit merges them in any case, as it projects the rows.
_MERGED_ROWS = 5000


@dataclass(frozen=True)
class Prepared:
    """A table's features, held whole if it is short enough, and their moments."""

    table: Table
    rows: Rows
    moments: Moments

    @classmethod
    def of(cls, table: Table, hold_up_to: int = 0) -> "Prepared":
        """Hold at least `hold_up_to` rows whole."""
        encoding, count = table.encoding, table.intake.used
        width = encoding.width if encoding.imputer else len(encoding.variables)
        limit = max(held_rows(width), hold_up_to)
        limits.fits_in_memory(
            3 * min(count, limit) * width,
            f"Working on {min(count, limit):,} rows of {width:,} columns",
            "Choose fewer columns or rows, or use the default start.",
        )
        rows: Rows = table
        if count <= limit:
            rows = distinct(every_row(table)) if count <= _MERGED_ROWS else every_row(table)
        return cls(table, rows, table_moments(rows))

    def space(self, scale: bool) -> Space:
        """The features themselves, scaled or as they are."""
        encoding = self.table.encoding
        if scale or encoding.levels:
            return encoding.scaling(self.moments, scale)
        return plain_space(self.moments)

    def sampled(self, space: Space, seed: int) -> Sampled:
        return sampled(self.rows, self.table.intake.used, self.moments, space, seed)

    def components(self, scale: bool) -> Components:
        _check_pca_size(self.table)
        encoding = self.table.encoding
        found = components_in(encoding.scaling(self.moments, scale), self.rows, self.moments)
        return found.leading(encoding.rank) if encoding.levels else found


def read_for_pca(data: Any, selection: Selection, scale: bool) -> Table:
    """Read a table, unless it is too large for PCA; if its shape shows that, before any pass."""
    if selection.columns is None:
        _check_pca_shape(getattr(data, "shape", ()))
    table = read_table(data, selection, varying=scale)
    _check_pca_size(table)
    return table


def _check_pca_shape(shape: tuple[Any, ...]) -> None:
    """Refuse a table whose components would take hours. A Dask table's length is not known yet."""
    if len(shape) == 2 and isinstance(shape[0], int) and min(shape) > limits.MAX_COMPONENTS:
        raise InputError(
            f"PCA of {shape[0]:,} rows by {shape[1]:,} columns is above the limit: one of the two "
            f"must be {limits.MAX_COMPONENTS:,} or less. Choose fewer columns."
        )


def _check_pca_size(table: Table) -> None:
    """Refuse a table whose components would take hours or not fit in memory."""
    count, width = table.intake.used, table.encoding.width
    _check_pca_shape((count, width))
    side = count if count <= held_rows(width) and count < 2 * width else width
    what = f"PCA of {count:,} rows by {width:,} columns"
    limits.fits_in_memory(5 * side * width, what, "Choose fewer columns.")
