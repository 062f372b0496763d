"""Plots of the clusters themselves. Labels are a categorical Series."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pcakm.engine.arrays import Floats
from pcakm.report.document import figures
from pcakm.report.plots import style

_MOST_NAMED = 24  # clusters in a legend
_MOST_VARIABLES = 40


def scatter(coordinates: pd.DataFrame, labels: pd.Series | None, ax: Axes | None) -> Any:
    """The rows on two axes or, given one, as a strip for each cluster."""
    ax = style.panel(ax)
    codes = np.zeros(len(coordinates), int) if labels is None else labels.cat.codes.to_numpy()
    names = [""] if labels is None else [style.plain(name) for name in labels.cat.categories]
    x, flat = coordinates.iloc[:, 0].to_numpy(), coordinates.shape[1] == 1
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(x))
    y = codes + jitter if flat else coordinates.iloc[:, 1].to_numpy()
    crowded = len(x) > 1500
    look: dict[str, Any] = {
        "markersize": 2 if crowded else 4.5,
        "alpha": 0.5 if crowded else 0.8,
        "mew": 0,
    }
    handles = [
        ax.plot(
            x[codes == code],
            y[codes == code],
            style.marker(code),
            color=style.colour(code),
            rasterized=crowded,
            **look,
        )[0]
        for code in range(len(names))
    ]
    ax.set_xlabel(style.plain(coordinates.columns[0]))
    if flat:
        ax.set_yticks(range(len(names)), names)
        ax.set(ylabel="" if labels is None else "Cluster", ylim=(len(names) - 0.5, -0.5))
        return style.figure_of(ax)
    ax.set_ylabel(style.plain(coordinates.columns[1]))
    if 1 < len(names) <= _MOST_NAMED:
        place: dict[str, Any] = {
            "loc": "upper left",
            "bbox_to_anchor": (1, 1),
            "ncols": 1 + len(names) // 15,
        }
        spaced = [f" {name}" for name in names]  # matplotlib hides labels that begin with _
        legend = ax.legend(handles, spaced, title="Cluster", frameon=False, **place)
        for handle in legend.get_lines():
            handle.set(markersize=7, alpha=1)
    return style.figure_of(ax)


def heat_map(contrasts: pd.DataFrame, means: pd.DataFrame, ax: Axes | None) -> Any:
    """Each cluster's means, coloured by their distance from the overall mean."""
    strength = contrasts.abs().max().fillna(0).to_numpy()
    shown = np.sort(np.argsort(-strength, kind="stable")[:_MOST_VARIABLES])
    colours, values = contrasts.to_numpy().T[shown], means.to_numpy().T[shown]
    rows, k = colours.shape
    ax = style.panel(ax, min(3.6 + 0.8 * k, 14), 1.6 + 0.3 * max(rows, 5))
    reach = float(np.clip(strength.max(), 0.5, 3))
    image = ax.imshow(colours, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
    for row in range(rows if k <= 12 else 0):
        for column, text in enumerate(figures(values[row])):
            ink = "white" if abs(colours[row, column]) > 0.6 * reach else "black"
            ax.text(column, row, text, ha="center", va="center", fontsize=8, color=ink)
    names = [style.plain(name) for name in contrasts.index]
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if max(map(len, names)) > 9 else {}
    ax.set_xticks(range(k), names, **slant)
    ax.set_yticks(range(rows), [style.plain(name) for name in contrasts.columns[shown]])
    which = f": the {rows} most telling variables" if rows < len(strength) else ""
    ax.set(title=f"Cluster means{which}", xlabel="Cluster")
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, ax=ax, label="SDs from the overall mean")
    return style.figure_of(ax)


def silhouette(widths: Floats, weights: Floats, labels: pd.Series, ax: Axes | None) -> Any:
    """Rousseeuw's plot: the rows' widths in order, cluster by cluster."""
    ax = style.panel(ax)
    top, middles = 0.0, []
    for code in range(len(labels.cat.categories)):
        own = np.flatnonzero(labels.cat.codes == code)
        own = own[np.argsort(-widths[own])]
        edges = top + np.append(0, np.cumsum(weights[own])) / weights.sum()
        if len(own):
            ax.stairs(
                widths[own], edges, orientation="horizontal", fill=True, color=style.colour(code)
            )
        middles.append((top + edges[-1]) / 2)
        top = edges[-1] + 0.02
    mean = np.average(widths, weights=weights)
    ax.axvline(float(mean), color="black", linestyle=":")
    ax.set_yticks(middles, [style.plain(name) for name in labels.cat.categories])
    ax.set(title=f"Silhouette: mean width {mean:.2f}", xlabel="Silhouette width", ylabel="Cluster")
    ax.set(xlim=(min(-0.1, widths.min()), 1), ylim=(top, -0.02))
    return style.figure_of(ax)
