"""The rows that a plot shows, with the colours and labels that the user asks for."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Ints, Mask
from pcakm.engine.rows import Block, stack
from pcakm.engine.sample import positional_draws
from pcakm.errors import InputError
from pcakm.report.profile import FEWEST_ROWS
from pcakm.table import limits
from pcakm.table.alongside import aligned, named_column
from pcakm.table.levels import own_codes
from pcakm.table.names import listed
from pcakm.table.source import Part
from pcakm.table.table import Table

MOST_POINTS = 10_000  # more would only cover each other
_FEW_ROWS = 60  # so many names fit on a plot


@dataclass(frozen=True)
class View:
    """The options of a plot."""

    components: tuple[int, ...] | None = None  # from 0
    color: Any = None
    labels: Any = None  # None writes the index if it holds the names of a few rows
    ellipses: bool = False
    published: bool = False  # then no colour may point to a person

    @classmethod
    def of(cls, components: Any, color: Any, labels: Any, ellipses: bool) -> Self:
        if components is not None:
            given = [components] if np.isscalar(components) else components
            components = tuple(limits.whole_number("A component's number", n) - 1 for n in given)
            if not components or len(set(components)) < len(components):
                raise InputError("components must be different numbers, such as (1, 3).")
        return cls(components, color, labels, limits.flag("ellipses", ellipses))

    @property
    def of_rows(self) -> bool:
        """Whether any option concerns rows."""
        return self.ellipses or self.color is not None or self.labels is not None

    def check(
        self, kind: str, with_rows: Collection[str], with_components: Collection[str]
    ) -> None:
        """Refuse options that the plot `kind` would pass over."""
        for given, options, kinds in (
            (self.of_rows, "color, labels and ellipses", with_rows),
            (self.components, "components", with_components),
        ):
            if given and kind not in kinds:
                raise InputError(
                    f"{options} apply to the plots {listed(list(kinds))}, not {kind!r}."
                )

    def places(self, rank: int, most: int = 2) -> list[int]:
        """The components to draw, of the `rank` that have any variance."""
        places = list(self.components or range(min(rank, 2)))
        if max(places) >= rank:
            raise InputError(f"There is no component {max(places) + 1}; the last is {rank}.")
        if len(places) > most:
            raise InputError(f"This plot shows at most {most} components, such as (1, 3).")
        return places


class Shown(NamedTuple):
    block: Block  # their values, in the user's units
    positions: Ints  # among the rows used
    colours: pd.Series | None
    names: pd.Series | None
    note: str


def shown_rows(table: Table, view: View) -> Shown:
    """All the rows, or a random `MOST_POINTS` or so."""
    source, used = table.source, table.intake.used
    by_index = view.labels is None or isinstance(view.labels, bool | np.bool_)
    asked = {"color": view.color, "labels": None if by_index else view.labels}
    wanted = {
        what: _resolved(table, each, what) for what, each in asked.items() if each is not None
    }
    names = [each for each in wanted.values() if not isinstance(each, pd.Series)]
    narrow = replace(table, source=source.narrow(table.encoding.inputs + names))
    drawn = narrow.map_parts(partial(_drawn, MOST_POINTS / used, wanted), all_columns=True)
    blocks, positions, frames = zip(*drawn, strict=True)
    extras = pd.concat([frame for frame in frames if len(frame)])
    columns = {
        what: table.encoding.missing.masked(extras[what].to_frame(name)).iloc[:, 0]
        for what, each in wanted.items()
        for name in [(each.name or "") if isinstance(each, pd.Series) else each]
    }
    if view.published and "color" in columns:
        columns["color"] = _without_rare(columns["color"])
    named = used <= _FEW_ROWS and extras.index.inferred_type == "string"
    if by_index and (named if view.labels is None else view.labels):
        columns["labels"] = extras.index.to_flat_index().to_series()
    note = f"A random {len(extras):,} of the {used:,} rows are drawn." * (len(extras) < used)
    block, places = stack(list(blocks)), np.concatenate(positions)
    return Shown(block, places, columns.get("color"), columns.get("labels"), note)


def _without_rare(colours: pd.Series) -> pd.Series:
    """The levels that few rows have become one. A colour scale prints no row's value."""
    from pcakm.report.plots.points import MOST_COLOURS

    if colours.dtype.kind in "iuf" and colours.nunique() > MOST_COLOURS:
        return colours
    codes, _ = own_codes(colours)
    rare = (codes >= 0) & (np.bincount(codes + 1)[codes + 1] < FEWEST_ROWS)
    return colours.astype(object).mask(rare, "(other)") if rare.any() else colours


def _resolved(table: Table, given: Any, what: str) -> Any:
    """The name of a column, or a Series with a value for each row."""
    if (name := named_column(table.source.head, given)) is not None:
        return name
    if table.source.lazy:
        raise InputError(f"With a Dask table, {what} must be the name of one of its columns.")
    return aligned(table.source.frame, given, what)[0]


def _drawn(
    share: float, wanted: dict[str, Any], part: Part, block: Block, used: Mask | None
) -> tuple[Block, Ints, pd.DataFrame]:
    kept = np.flatnonzero(positional_draws(block, 0) < share)
    rows = kept if used is None else np.flatnonzero(used)[kept]
    columns = {
        what: (each.iloc[part.key[1] :] if isinstance(each, pd.Series) else part.frame[each])
        for what, each in wanted.items()
    }
    extras = {what: column.array[rows] for what, column in columns.items()}
    return block.take(kept), block.start + kept, pd.DataFrame(extras, part.frame.index[rows])
