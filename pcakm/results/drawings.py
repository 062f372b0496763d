"""The plots that every clustering can draw."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from pcakm.choose.criteria import SILHOUETTE_ROWS, silhouette_widths
from pcakm.engine.arrays import Ints
from pcakm.engine.rows import Block
from pcakm.errors import InputError
from pcakm.results.clusters import Clusters
from pcakm.results.profile import Profile

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Drawing = Callable[["Axes | None"], Any]


def drawings(result: Clusters, profile: Callable[[], Profile]) -> dict[str, Drawing]:
    """Each kind of plot, not yet drawn."""
    from pcakm.report.plots import clusters, style

    def named(codes: Ints) -> pd.Series:
        return pd.Series(pd.Categorical.from_codes(codes, result._model.index))

    def points(ax: "Axes | None") -> Any:
        rows, codes = result._rows("This plot").preview(style.MOST_POINTS)
        return clusters.scatter(_coordinates(result, rows), named(codes), ax)

    def biplot(ax: "Axes | None") -> Any:
        rows, codes = result._rows("This plot").preview(style.MOST_POINTS)
        return result.pca._biplot(rows.columns, named(codes), ax)

    def silhouette(ax: "Axes | None") -> Any:
        if result.k < 2:
            raise InputError("A silhouette compares clusters, and there is only one.")
        rows, codes = result._rows("This plot").points(SILHOUETTE_ROWS // 2)
        widths = silhouette_widths(rows, [codes])[0]
        return clusters.silhouette(widths, rows.weights, named(codes), ax)

    def heat_map(ax: "Axes | None") -> Any:
        own = profile()
        count = len(own.clustered)
        return clusters.heat_map(own.contrasts.iloc[:, :count], own.means.iloc[:, :count], ax)

    return {
        "clusters": points,
        "profile": heat_map,
        "silhouette": silhouette,
        "scree": lambda ax: result.pca.plot("scree", ax),
        "biplot": biplot,
    }


def _coordinates(result: Clusters, rows: Block) -> pd.DataFrame:
    """The one or two axes that best show the space in which the rows were clustered."""
    encoding = result._model.encoding
    if encoding.space.basis is not None:
        names = [f"PC{number}" for number in range(1, min(encoding.space.width, 2) + 1)]
        return pd.DataFrame(encoding.points(rows.columns)[:2].T, columns=names)
    if encoding.space.width <= 2 and not encoding.levels:
        return pd.DataFrame(rows.columns.T, columns=result._variables)
    return result.pca._leading_scores(rows.columns)
