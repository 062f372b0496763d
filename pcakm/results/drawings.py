"""The plots that every clustering can draw."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pcakm.choose.criteria import SILHOUETTE_ROWS, silhouette_widths
from pcakm.components.discriminants import separating_plane
from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.engine.moments import table_moments
from pcakm.engine.rows import Block
from pcakm.engine.space import Space
from pcakm.errors import InputError
from pcakm.results.clusters import Clusters
from pcakm.results.model import Model, spread
from pcakm.results.pca_drawings import Drawing as Drawing
from pcakm.results.pca_drawings import scores_of
from pcakm.results.profile import Profile
from pcakm.results.shown_rows import View, shown_rows
from pcakm.table.source import Part

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def drawings(result: Clusters, profile: Callable[[], Profile]) -> dict[str, Drawing]:
    """Each kind of plot, not yet drawn."""
    from pcakm.report.plots import clusters

    def silhouette(ax: "Axes | None") -> Any:
        if result.k < 2:
            raise InputError("A silhouette compares clusters, and there is only one.")
        rows, codes = result._rows("This plot").preview(SILHOUETTE_ROWS // 2)
        encoding = result._model.encoding
        if not encoding.imputer and (encoding.levels or result._intake.gaps):
            rows = _standardised(result, rows)  # codes and gaps have no distances
        else:
            rows = Block(encoding.points(rows.columns), rows.weights)
        widths = silhouette_widths(rows, [codes])[0]
        return clusters.silhouette(widths, rows.weights, _named(result, codes), ax)

    def heat_map(ax: "Axes | None") -> Any:
        own, count = profile(), len(result._model.encoding.numeric)
        return clusters.heat_map(own._clustered_contrasts, own._clustered_means, count, ax)

    return row_drawings(result, View(labels=False)) | {
        "profile": heat_map,
        "silhouette": silhouette,
        "scree": lambda ax: result.pca.plot("scree", ax),
    }


def row_drawings(result: Clusters, view: View) -> dict[str, Drawing]:
    """The plots of the rows, which take options."""
    from pcakm.report.plots import clusters, components, points

    def cloud(coordinates: Callable[[Block, Ints], pd.DataFrame]) -> points.Cloud:
        fitted = result._rows("This plot")
        rows = shown_rows(fitted.table, view)
        codes = fitted.labeller.at(rows.block, rows.positions)
        table, groups = coordinates(rows.block, codes), _named(result, codes)
        extras = rows.colours, rows.names, view.ellipses, rows.note
        return points.Cloud(table, rows.block.weights, groups, *extras)

    def scores(rows: Block, _: Ints) -> pd.DataFrame:
        found = result.pca._findings(with_chance=False)
        return scores_of(found, rows.columns, view.places(found.rank))

    def separated(rows: Block, codes: Ints) -> pd.DataFrame:
        if len(np.unique(codes)) < 2:
            return scores(rows, codes)
        features = _standardised(result, rows)
        axes, shares = separating_plane(features, codes, len(result._model.encoding.numeric))
        names = clusters.axis_names(shares, _correlations(features, axes), result._model.encoding)
        return pd.DataFrame(axes.T, columns=pd.Index(names, dtype=object))

    def as_given(rows: Block, _: Ints) -> pd.DataFrame:
        return pd.DataFrame(rows.columns.T, columns=result._variables)

    def plane(ax: "Axes | None") -> Any:
        encoding = result._model.encoding
        if view.components:
            return components.scores(cloud(scores), ax)
        if encoding.levels or len(encoding.numeric) > 2:
            return clusters.plane(cloud(separated), ax)
        logged = [name in encoding.transforms for name in encoding.numeric]
        return clusters.plane(cloud(as_given), ax, logged)

    def biplot(ax: "Axes | None") -> Any:
        rows, found = cloud(scores), result.pca._findings(with_chance=False)
        return components.biplot(rows, found, view.places(found.rank), ax)

    return {"clusters": plane, "biplot": biplot}


def flow(results: Sequence[Clusters], chosen: Clusters, ax: "Axes | None") -> Any:
    """How the rows of `chosen` move from the clusters of each result to those of the next."""
    from pcakm.report.plots import flow

    if len(results) < 2:
        raise InputError("This plot compares numbers of clusters. Search with k_max above k_min.")
    models = [result._model for result in results]
    parts = chosen._rows("This plot").table.map_parts(partial(_moves, models))
    tables = [
        pd.DataFrame(np.sum(counts, axis=0), before.index, after.index)
        for (before, after), *counts in zip(pairwise(models), *parts, strict=True)
    ]
    return flow.flow(tables, chosen.k, ax)


def _moves(models: list[Model], part: Part, block: Block, used: Mask | None) -> list[Floats]:
    """For each model but the last, the mass of the rows by their cluster in it and in the next."""
    members = []
    for model in models:
        values, usable = model.encoding.placeable(part)
        codes = spread(model.assign(values), usable, -1)
        members.append((codes if used is None else codes[used]) == np.c_[: len(model.order)])
    return [before * block.weights @ after.T for before, after in pairwise(members)]


def _named(result: Clusters, codes: Ints) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(codes, result._model.index), name="Cluster")


def _standardised(result: Clusters, rows: Block) -> Block:
    """The rows as complete numbers, scaled as in FAMD."""
    encoding = result._rows("This plot").table.as_numbers().encoding
    features = Block(encoding.features(rows.columns), rows.weights)
    space = encoding.scaling(table_moments(features), True)
    scales = np.where(space.scale > 0, space.scale, np.inf)  # a constant separates nothing
    return Block(Space(space.origin, scales).project(features.columns), rows.weights)


def _correlations(centred: Block, axes: Floats) -> Floats:
    """Of each column with each of the axes, which are centred too."""
    left, right = (each * np.sqrt(centred.weights) for each in (centred.columns, axes))
    lengths = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=1))
    return left @ right.T / np.where(lengths > 0, lengths, np.inf)
