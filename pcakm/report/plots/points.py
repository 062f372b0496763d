"""Rows as points: coloured by cluster or by a column, outlined and named."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from pcakm.engine.arrays import Floats, Ints
from pcakm.errors import InputError
from pcakm.report.plots import style
from pcakm.report.plots.labels import Labels
from pcakm.table.levels import in_order, own_codes

_MOST_NAMED = 24  # groups in a legend
MOST_COLOURS = 12  # of a column that gives the colours; rarer ones are drawn as one
_CROWD = 1500  # points that start to hide each other
_RADIUS = np.sqrt(-2 * np.log(0.05))  # of the ellipse that holds 95% of a normal group
_UNGROUPED = "#7fa6c4"


@dataclass(frozen=True)
class Cloud:
    """The rows to draw, on one axis or two."""

    coordinates: pd.DataFrame
    weights: Floats
    clusters: pd.Series | None  # categorical
    colours: pd.Series | None  # any column
    names: pd.Series | None
    ellipses: bool
    note: str

    @property
    def points(self) -> Floats:
        return self.coordinates.to_numpy(float)


def draw(cloud: Cloud, ax: Axes, *notes: str) -> Labels:
    """Draw the rows, and return the labels, to which `name_rows` adds theirs."""
    known = np.isfinite(cloud.points).all(axis=1)
    gaps = f"Rows with a gap, not drawn: {np.sum(~known):,}." * (not known.all())
    colours = cloud.clusters if cloud.colours is None else _as_colours(cloud.colours)
    shaded = colours is not None and not isinstance(colours.dtype, pd.CategoricalDtype)
    groups = cloud.clusters if shaded else colours
    for axis, name in zip((ax.xaxis, ax.yaxis), cloud.coordinates.columns, strict=False):
        axis.set_label_text(style.plain(name, 60))
    if cloud.points.shape[1] == 1:
        if shaded:
            raise InputError("One axis is drawn as a histogram, so color must be a category.")
        _histogram(ax, cloud.points[known, 0], cloud.weights[known], groups, known)
        unnamed = "A histogram names no rows." * (cloud.names is not None)
        return Labels(ax, [cloud.note, gaps, unnamed, *notes])
    sized = _scatter(ax, cloud, colours, known)
    outlined = cloud.clusters if cloud.colours is not None and cloud.clusters is not None else None
    if outlined is None and cloud.ellipses:
        outlined = groups if groups is not None else pd.Series(pd.Categorical([""] * len(known)))
    sizes = "A mark's area grows with its rows or weight." * sized
    ellipses = "An ellipse holds 95% of a normal group." * (outlined is not None)
    labels = Labels(ax, [cloud.note, gaps, sizes, ellipses, *notes])
    if outlined is not None:
        _outline(ax, cloud, outlined, known, None if outlined is colours else labels)
    return labels


def name_rows(cloud: Cloud, labels: Labels) -> None:
    """Label the rows, the most remote first, since those are the ones that a reader asks about."""
    if cloud.names is None or cloud.points.shape[1] == 1:
        return
    points = cloud.points
    remoteness = np.square((points - np.nanmean(points, axis=0)) / np.nanstd(points, axis=0))
    order = np.argsort(-remoteness.sum(axis=1), kind="stable")
    order = order[(np.isfinite(points).all(axis=1) & cloud.names.notna().to_numpy())[order]]
    labels.add(points[order], cloud.names.iloc[order], fontsize=7.5, color="#333333", bbox=None)


def _as_colours(column: pd.Series) -> pd.Series:
    """Numbers as they are, and any other column, or one of few values, as a few levels."""
    if column.dtype.kind in "iufM" and column.nunique() > MOST_COLOURS:
        if column.dtype.kind == "M":
            column = column.dt.year + (column.dt.dayofyear - 1) / 366
        return pd.Series(column.to_numpy(float, na_value=np.nan), name=column.name)
    codes, levels = own_codes(column)
    texts = pd.Series(np.array([*levels, "(missing)"], object)[codes])
    common = texts[codes >= 0].value_counts().index[: MOST_COLOURS - (len(levels) > MOST_COLOURS)]
    texts = texts.where(texts.isin(common) | (codes < 0), "(other)")
    order = dict.fromkeys([*in_order(common, column.dtype), "(other)", "(missing)"])
    return pd.Series(
        pd.Categorical(texts, list(order)), name=column.name
    ).cat.remove_unused_categories()


def _colour(groups: pd.Series | None, code: int) -> str:
    if groups is None:
        return _UNGROUPED
    rest = groups.cat.categories[code] in ("(other)", "(missing)")
    return "#b5b5b5" if rest else style.colour(code)


def _codes(groups: pd.Series | None, rows: int) -> Ints:
    return np.zeros(rows, np.int64) if groups is None else groups.cat.codes.to_numpy()


def _scatter(ax: Axes, cloud: Cloud, colours: pd.Series | None, known: Any) -> bool:
    """Say whether the marks differ in size, as they do for weights or many repeated rows."""
    shaded = colours is not None and not isinstance(colours.dtype, pd.CategoricalDtype)
    keys = np.asarray(colours) if shaded else _codes(colours, len(known))
    marks = pd.DataFrame(cloud.points).assign(key=keys, weight=cloud.weights)[known]
    merged = marks.groupby([0, 1, "key"], dropna=False, sort=False)["weight"].sum().reset_index()
    sized = len(merged) < 0.7 * len(marks) or bool(np.ptp(cloud.weights))
    marks = merged if sized else marks
    crowded = len(marks) > _CROWD
    area = np.clip(25_000 / len(marks), 5, 150 if sized else 24)
    if sized:
        area *= marks["weight"] / max(marks["weight"].mean(), marks["weight"].max() * area / 900)
        ax.margins(0.08)
    marks = marks.assign(area=np.fmax(area, 3))
    look: dict[str, Any] = {"alpha": 0.55 if crowded else 0.8, "lw": 0, "rasterized": crowded}
    if shaded:
        assert colours is not None
        blank, rest = marks[marks["key"].isna()], marks.dropna()
        ax.scatter(blank[0], blank[1], blank["area"], "#b5b5b5", **look)
        image = ax.scatter(rest[0], rest[1], rest["area"], rest["key"], cmap="viridis", **look)
        ax.figure.colorbar(image, ax=ax, label=style.plain(colours.name))
        return sized
    for code, own in marks.groupby("key"):
        shape = style.marker(code)
        ax.scatter(own[0], own[1], own["area"], _colour(colours, code), marker=shape, **look)
    _legend(ax, colours, shaped=True)
    return sized


def _histogram(ax: Axes, x: Floats, weights: Floats, groups: pd.Series | None, known: Any) -> None:
    codes, count = _codes(groups, len(known))[known], int(np.clip(2 * np.sqrt(len(x)), 10, 60))
    scale = ax.xaxis.get_transform()
    edges = np.histogram_bin_edges(scale.transform(x), count)
    if len(values := np.unique(x)) > 1 and ax.get_xscale() == "linear":
        # Bins that cut across the steps of rounded values would draw false peaks.
        step = np.diff(values).min()
        width = step * np.ceil((edges[1] - edges[0]) / step)
        edges = np.arange(values[0] - step / 2, values[-1] + width, width)
    below = np.zeros(len(edges) - 1)
    for code in np.unique(codes):
        own = codes == code
        above = below + np.histogram(scale.transform(x[own]), edges, weights=weights[own])[0]
        bounds, colour = scale.inverted().transform(edges), _colour(groups, code)
        ax.stairs(above, bounds, baseline=below, fill=True, color=colour, lw=0)
        below = above
    ax.set_ylabel("Rows")
    _legend(ax, groups, shaped=False)


def _legend(ax: Axes, groups: pd.Series | None, shaped: bool) -> None:
    if groups is None or not 1 < len(groups.cat.categories) <= _MOST_NAMED:
        return
    names = [f" {style.plain(name)}" for name in groups.cat.categories]  # _a would be hidden
    handles = [
        Line2D([], [], ls="", marker=style.marker(n) if shaped else "s", color=_colour(groups, n))
        for n in range(len(names))
    ]
    title = style.plain(groups.name)
    style.side_legend(ax, handles, names, title=title, ncols=1 + len(names) // 15)


def _outline(ax: Axes, cloud: Cloud, groups: pd.Series, known: Any, labels: Labels | None) -> None:
    """Each group's ellipse: in its colour or, given `labels`, in black with its name."""
    angles = np.linspace(0, 2 * np.pi, 121)
    circle, back = _RADIUS * np.array([np.cos(angles), np.sin(angles)]), ax.transScale.inverted()
    for code, name in enumerate(groups.cat.categories):
        own = known & (groups.cat.codes == code).to_numpy()
        if own.sum() < 3:
            continue
        points, weights = ax.transScale.transform(cloud.points[own]), cloud.weights[own]
        centre = np.average(points, axis=0, weights=weights)
        variances, axes = np.linalg.eigh(np.cov(points.T, aweights=weights))
        ring = back.transform(centre + (axes * np.sqrt(variances.clip(0)) @ circle).T)
        ax.plot(*ring.T, color="#333333" if labels else _colour(groups, code), lw=1)
        if labels and name != "":
            labels.add(back.transform(centre[None]), [name], fontsize=12, fontweight="bold")
