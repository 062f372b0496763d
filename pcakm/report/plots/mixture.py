"""Plots of a mixture: its grid's criteria, and its profiles."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pcakm.engine.arrays import Floats
from pcakm.report.plots import style

_ALIKE = 2.0  # columns share an axis if their means and spreads are within this many deviations
_LINES = {"bic": "-", "aic": "--", "sabic": ":", "icl": "-."}


def criteria(table: pd.DataFrame, chosen: tuple[int, str, str], ax: Axes | None) -> Any:
    """Every criterion of one model against k, or the deciding one of several. A gap has no fit."""
    ax = style.panel(ax, 7.2)
    k, covariance, criterion = chosen
    kinds = table.groupby("covariance", sort=False)
    if kinds.ngroups > 1:
        curves = [(str(kind), fits, criterion) for kind, fits in kinds]
    else:
        curves = [(name.upper(), table, name) for name in _LINES]
    for number, (label, fits, name) in enumerate(curves):
        look: Any = {"color": style.colour(number), "marker": style.marker(number), "markersize": 4}
        ax.plot(fits["k"], fits[name], _LINES[name], label=label, **look)
        doubtful = fits[fits["problem"] != ""]
        ax.plot(doubtful["k"], doubtful[name], linestyle="", markerfacecolor="white", **look)
    own = table.set_index(["k", "covariance"]).loc[(k, covariance), criterion]
    style.ring(ax, k, own, "This fit")
    name = criterion.upper() if kinds.ngroups > 1 else "Criterion"
    model = "" if covariance == "none" else f", {covariance}"
    hollow = "; hollow: left out" if (table["problem"] != "").any() else ""
    ax.set(
        title=f"The models tried (this fit: k = {k}{model})",
        ylabel=f"{name} (lower is better{hollow})",
    )
    ax.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
    style.k_axis(ax)
    return style.figure_of(ax)


def profile(
    intervals: pd.DataFrame,
    proportions: pd.Series,
    means: Floats,
    deviations: Floats,
    ax: Axes | None,
) -> Any:
    """Each cluster's means, then its level probabilities. One given `ax` gets the first of them.

    `means` and `deviations` are the table's, by which unlike columns are put on one scale.
    """
    values = intervals[["estimate", "low", "high"]].to_numpy().reshape(len(proportions), -1, 3)
    names, count = intervals.index[: values.shape[1]].droplevel(0), len(means)
    panels = []
    if count:
        least = deviations.min()
        alike = deviations.max() <= _ALIKE * least and np.ptp(means) <= 2 * _ALIKE * least
        numbers = values[:, :count]
        if not alike:
            numbers = (numbers - means[:, None]) / np.where(deviations > 0, deviations, 1)[:, None]
        label = "Mean" if alike else "Standardised mean"
        panels.append((label, [name for name, _ in names[:count]], numbers))
    if levels := list(names[count:]):
        owners = [name for name, _ in levels]
        # Of two levels, the second tells all.
        shown = [n for n, name in enumerate(owners) if owners.count(name) > 2 or name in owners[:n]]
        labels = [f"{levels[n][0]}: {levels[n][1]}" for n in shown]
        panels.append(("Probability", labels, values[:, count:][:, shown]))
    axes = [ax]
    if ax is None:
        widths = [len(labels) + 2 for _, labels, _ in panels]
        figure = style.new_figure(min(max(7.2, 2.5 + 0.3 * sum(widths)), 16), 4.8)
        axes = list(figure.subplots(1, len(panels), width_ratios=widths, squeeze=False)[0])
    for each, (label, labels, cells) in zip(axes, panels, strict=False):
        last = style.panel(each)
        _lines(last, labels, cells, proportions)
        last.set_ylabel(f"{label}, with 95% interval")
    last.legend(title="Cluster", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return style.figure_of(last)


def _lines(ax: Axes, labels: list[Any], cells: Floats, proportions: pd.Series) -> None:
    places, k = np.arange(len(labels)), len(proportions)
    for number, (cluster, share) in enumerate(proportions.items()):
        estimate, low, high = cells[number].T
        ax.errorbar(
            places + 0.3 * (number - (k - 1) / 2) / k,  # so that intervals do not cover each other
            estimate,
            np.fmax([estimate - low, high - estimate], 0),
            color=style.colour(number),
            marker=style.marker(number),
            markersize=4,
            linewidth=1.2,
            capsize=2,
            label=f"{style.plain(cluster)} ({share:.0%})",
        )
    ax.set_xticks(
        places,
        [style.plain(each) for each in labels],
        rotation=45,
        ha="right",
        rotation_mode="anchor",
    )
    ax.set_xlim(-0.5, len(labels) - 0.5)
