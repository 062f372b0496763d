"""Plots of a mixture: its grid's criteria, and its profiles."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from pcakm.report.plots import style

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
    hollow = "; hollow marks are left out" if (table["problem"] != "").any() else ""
    ax.set(
        title=f"Models tried, with k = {k}{model} ringed",
        ylabel=f"{name} (lower is better{hollow})",
    )
    ax.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
    style.k_axis(ax)
    return style.figure_of(ax)
