"""Plots of principal components."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pcakm.report.plots import style
from pcakm.report.plots.clusters import scatter

_MOST_COMPONENTS = 50
_MOST_ARROWS = 10


def scree(explained: pd.Series, ax: Axes | None) -> Any:
    """Each component's share of the variance, and the running total."""
    ax = style.panel(ax)
    shares = explained.to_numpy()[:_MOST_COMPONENTS]
    numbers = np.arange(1, len(shares) + 1)
    ax.bar(numbers, shares, color=style.colour(0), label="Each component")
    ax.plot(numbers, shares.cumsum(), "o-", color=style.colour(1), markersize=4, label="Cumulative")
    ax.set(title="Scree plot", xlabel="Component", ylabel="Share of the variance", ylim=(0, 1.05))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="center right")
    return style.figure_of(ax)


def biplot(
    scores: pd.DataFrame, loadings: pd.DataFrame, labels: pd.Series | None, ax: Axes | None
) -> Any:
    """The rows on the first two components, with arrows for the strongest variables."""
    ax = style.panel(ax, 7.0, 5.2)
    scatter(scores, labels, ax)
    if scores.shape[1] < 2:
        return style.figure_of(ax)
    lengths = np.hypot(loadings.iloc[:, 0], loadings.iloc[:, 1]).to_numpy()
    strongest = np.argsort(-lengths, kind="stable")[:_MOST_ARROWS]
    reach = np.quantile(np.hypot(scores.iloc[:, 0], scores.iloc[:, 1]), 0.95)
    tips = loadings.to_numpy()[strongest, :2] * reach / lengths.max()
    ax.update_datalim(np.vstack([tips * [1.7, 1.15], [[0, 0]]]))
    ax.autoscale_view()
    spacing, taken = 0.045 * np.ptp(ax.get_ylim()), {True: -np.inf, False: -np.inf}
    halo = [patheffects.withStroke(linewidth=3, foreground="white")]
    for place in np.argsort(tips[:, 1]):
        x, y = tips[place]
        right = bool(x >= 0)
        height = taken[right] = max(y, taken[right] + spacing)  # names on a side must not overlap
        ax.annotate("", (x, y), (0, 0), arrowprops={"arrowstyle": "->", "color": "black", "lw": 1})
        name, side = (
            f" {style.plain(loadings.index[strongest[place]])} ",
            "left" if right else "right",
        )
        ax.text(x, height, name, ha=side, va="center", fontsize=9, path_effects=halo)
    ax.set_title("Biplot")
    return style.figure_of(ax)
