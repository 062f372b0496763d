"""Plots of the clusters themselves. Labels are a categorical Series."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from pcakm.engine.arrays import Floats
from pcakm.report.document import figures
from pcakm.report.plots import points, style
from pcakm.table.encoding import Encoding

_MOST_VARIABLES = 40
_TELLING = 0.3  # the least correlation with an axis for which a variable is named on it
_AXIS_ROOM = 58  # letters


def plane(cloud: points.Cloud, ax: Axes | None, logged: Sequence[bool] = ()) -> Any:
    """The clusters on one axis or two. A `logged` one has a log scale, if its values allow it."""
    ax = style.panel(ax, 7.2, 5.6 if cloud.points.shape[1] == 2 else 4.0)
    axes = {"x": ax.xaxis, "y": ax.yaxis}
    for log, values, (name, axis) in zip(logged, cloud.points.T, axes.items(), strict=False):
        if log and np.nanmin(values) > 0:
            ax.set(**{f"{name}scale": "log"})
            decades = np.log10(np.nanmax(values) / np.nanmin(values))
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
            axis.set(major_formatter="{x:,.10g}", minor_formatter="")
    points.name_rows(cloud, points.draw(cloud, ax))
    several = cloud.clusters is not None and len(cloud.clusters.cat.categories) > 1
    ax.set_title("Clusters" if several else "One cluster")
    return style.figure_of(ax)


def axis_names(shares: Floats, correlations: Floats, encoding: Encoding) -> list[str]:
    """What each axis of the separating plane is, and which variables rise toward each end."""
    if len(shares) == 1:
        kinds = ["Discriminant: the direction that best separates the clusters"]
        kinds.append("The direction of the greatest remaining spread")
    else:
        kinds = [f"Discriminant {n + 1} ({x:.0%} of the separation)" for n, x in enumerate(shares)]
    names = [style.plain(name, 24) for name in encoding.numeric]
    names += [style.level_name(*each) for each in encoding.level_names]
    return [
        style.Worded(f"{kind}\n{_ends(own, names)}".rstrip())
        for kind, own in zip(kinds, correlations.T, strict=False)
    ]


def _ends(correlations: Floats, names: list[str]) -> str:
    low: list[str] = []
    high: list[str] = []
    for place in np.argsort(-np.abs(correlations), kind="stable")[:6]:
        room = _AXIS_ROOM - sum(style.breadth(name) + 2 for name in low + high)
        if abs(correlations[place]) < _TELLING and (low or high):
            break
        if style.breadth(names[place]) > room:
            break
        (high if correlations[place] > 0 else low).append(names[place])
    return "      ".join(
        [f"← {', '.join(low)}"] * bool(low) + [f"{', '.join(high)} →"] * bool(high)
    )


def heat_map(contrasts: pd.DataFrame, means: pd.DataFrame, numeric: int, ax: Axes | None) -> Any:
    """Each cluster's means, coloured by their distance from the overall mean.

    The columns after the first `numeric` are levels, whose means are shares.
    """
    strength = contrasts.abs().max().fillna(0).to_numpy()
    shown = np.sort(np.argsort(-strength, kind="stable")[:_MOST_VARIABLES])
    colours, values = contrasts.to_numpy().T[shown], means.to_numpy().T[shown]
    rows, k = colours.shape
    ax = style.panel(ax, min(3.6 + 0.8 * k, 14), 1.6 + 0.3 * max(rows, 5))
    reach = float(np.clip(strength.max(), 0.5, 3))
    image = ax.imshow(colours, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
    for row in range(rows if k <= 12 else 0):
        for column, text in enumerate(_cells(values[row], shown[row] >= numeric)):
            ink = "white" if abs(colours[row, column]) > 0.6 * reach else "black"
            ax.text(column, row, text, ha="center", va="center", fontsize=8, color=ink)
    names = [style.plain(name) for name in contrasts.index]
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if max(map(len, names)) > 9 else {}
    ax.set_xticks(range(k), names, **slant)
    ax.set_yticks(range(rows), [style.plain(name) for name in contrasts.columns[shown]])
    what = ["means"] * bool(numeric) + ["shares"] * (numeric < len(strength))
    ax.set(title=f"Cluster {' and '.join(what)}", xlabel="Cluster")
    if rows < len(strength):
        style.note(ax, [f"Only the {rows} most telling of {len(strength):,} lines are drawn."])
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, ax=ax, label="SDs from the overall mean")
    return style.figure_of(ax)


def _cells(means: Floats, of_level: bool) -> list[str]:
    if of_level or 0.1 <= np.nanmax(np.abs(means), initial=0) < 10:
        spec = ".0%" if of_level else "z.2f"
        texts = ["" if np.isnan(mean) else format(mean, spec) for mean in means]
        if of_level or len(set(texts)) > 1:
            return texts
    return figures(means)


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
