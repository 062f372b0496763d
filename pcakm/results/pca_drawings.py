"""The plots that a PCA can draw."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.errors import InputError
from pcakm.report.pca import Findings
from pcakm.results.shown_rows import View, shown_rows
from pcakm.table.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Drawing = Callable[["Axes | None"], Any]


def pca_drawings(found: Findings, table: Callable[[], Table], view: View) -> dict[str, Drawing]:
    """Each kind of plot, not yet drawn."""
    from pcakm.report.plots import components, points

    def cloud() -> points.Cloud:
        rows = shown_rows(table(), view)
        scores = scores_of(found, rows.block.columns, view.places(found.rank))
        weights = rows.block.weights
        return points.Cloud(
            scores, weights, None, rows.colours, rows.names, view.ellipses, rows.note
        )

    def plane(lacking: str | None) -> list[int]:
        if lacking:
            raise InputError(f'This plot needs {lacking}. Draw "contributions" instead.')
        if len(places := view.places(found.rank)) < 2:
            raise InputError('This plot needs two components. Draw "contributions" instead.')
        return places

    numbers = None if found.encoding.numeric or len(found.extra_numbers) else "a numeric variable"
    levels = None if len(found.levels) else "a category, in categories= or supplementary="
    return {
        "scree": lambda ax: components.scree(found.components, ax),
        "correlations": lambda ax: components.circle(found, plane(numbers), ax),
        "contributions": lambda ax: components.contributions(found, view.places(found.rank, 8), ax),
        "levels": lambda ax: components.level_map(found, plane(levels), ax),
        "scores": lambda ax: components.scores(cloud(), ax),
        "biplot": lambda ax: components.biplot(cloud(), found, view.places(found.rank), ax),
    }


def scores_of(found: Findings, values: Floats, places: list[int]) -> pd.DataFrame:
    """The scores of rows in the user's units, with the components' shares in their names."""
    encoding = found.encoding.into(found.encoding.space.leading(max(places) + 1))
    return pd.DataFrame(encoding.points(values)[places].T, columns=list(map(found.axis, places)))
