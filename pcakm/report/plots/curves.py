"""Plots against k, and the poster's sorted inertias."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pcakm.report.plots import style

_LINES = ["-", "--", "-.", ":"]


def curvature(
    explained: pd.Series, bend: pd.Series, elbow: int, ax: Axes | None, residual: bool = False
) -> Any:
    """One space's explained or residual variance with its curvature: the paper's Figures 1 to 6."""
    ax = style.panel(ax)
    curve, name = (1 - explained, "Residual") if residual else (explained, "Explained")
    ax.plot(curve, "o-", color=style.colour(0), markersize=4, label=f"{name} variance")
    ax.plot(bend, "s--", color=style.colour(1), markersize=4, label="Curvature")
    style.ring(ax, elbow, curve[elbow])
    ax.set_title(f"{explained.name}: k = {elbow}, explaining {explained[elbow]:.4f}", fontsize=11)
    ax.set_ylim(top=1.08)
    ax.legend(frameon=False, fontsize=9)
    style.k_axis(ax)
    return style.figure_of(ax)


def measure(
    table: pd.DataFrame, elbows: pd.Series, kind: str, threshold: float, ax: Axes | None
) -> Any:
    """All the spaces under one measure: the paper's Figures 7 and 8."""
    ax = style.panel(ax)
    for number, (space, curve) in enumerate(table.items()):
        size = 7 if space == "SO" else 4
        ax.plot(
            curve,
            color=style.colour(number),
            marker=style.marker(number),
            markersize=size,
            label=space,
        )
        style.ring(
            ax, elbows[space], curve[elbows[space]], "Elbow" if space == table.columns[-1] else None
        )
    ax.axhline(threshold, color=style.GREY, linestyle=":", label=f"Threshold {threshold:g}")
    ax.set(title=f"{kind.capitalize()} measure", ylabel="Explained variance", ylim=(-0.05, 1.05))
    ax.legend(frameon=False, fontsize=9, ncols=2)
    style.k_axis(ax)
    return style.figure_of(ax)


def overview(
    measures: dict[str, pd.DataFrame], bends: pd.DataFrame, elbows: pd.Series, threshold: float
) -> Any:
    """Each space with its curvature, then all of them under each measure."""
    spaces = bends.columns
    rows = -(-len(spaces) // 2)
    figure = style.new_figure(9.6, 3.0 * rows + 3.6)
    grid = figure.add_gridspec(rows + 1, 2, height_ratios=[3.0] * rows + [3.6])
    for place, space in enumerate(spaces):
        curvature(
            measures["local"][space], bends[space], elbows[space], figure.add_subplot(grid[place])
        )
    for place, (kind, table) in enumerate(measures.items()):
        measure(table, elbows, kind, threshold, figure.add_subplot(grid[rows, place]))
    return figure


def evidence(table: pd.DataFrame, space: str, k: int, ax: Axes | None) -> Any:
    """The four classical rules, with a line at the chosen k."""
    titles = {
        "curvature": "Curvature",
        "gap": "Gap ± standard error",
        "silhouette": "Mean silhouette",
        "calinski_harabasz": "Calinski-Harabasz",
    }
    table = table.where(np.isfinite(table))
    axes = [ax] * len(titles) if ax else style.new_figure(8.4, 6.4).subplots(2, 2).ravel()
    for number, (column, title) in enumerate(titles.items()):
        each, values = style.panel(axes[number]), table[column]
        error = table["gap_se"] if column == "gap" else 0 * values
        if ax:  # sharing one panel, each runs from 0 to 1
            span = values.max() - values.min()
            values, error = (values - values.min()) / span, error / span
        look: dict[str, Any] = {"color": style.colour(number), "marker": style.marker(number)}
        each.errorbar(table.index, values, error, markersize=4, label=title, **look)
        each.axvline(k, color=style.GREY, linestyle=":")
        each.set(title=title, xlim=(0.5, len(table) + 0.5))
        style.k_axis(each)
    heading = f"Evidence in {space}; the dotted line is the chosen k = {k}"
    if ax:
        ax.set(title=heading, ylabel="Rescaled to run from 0 to 1")
        ax.legend(fontsize=9)
    else:
        style.figure_of(each).suptitle(heading)
    return style.figure_of(each)


def sorted_inertias(runs: pd.DataFrame, ax: Axes | None) -> Any:
    """Each start's inertias from best to worst: the poster's Figure 1."""
    ax = style.panel(ax)
    for number, (start, inertias) in enumerate(runs.groupby("start", sort=False)["wcss"]):
        ranks, line = np.arange(1, len(inertias) + 1), _LINES[number % len(_LINES)]
        ax.plot(ranks, np.sort(inertias), line, color=style.colour(number), label=start)
    ax.set(title="Sorted inertias", xlabel="Runs, from best to worst", ylabel="Inertia (WCSS)")
    ax.legend(frameon=False, fontsize=9)
    return style.figure_of(ax)
