"""Plots of principal components. `places` are the components to draw, counted from 0."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pcakm.engine.arrays import Floats
from pcakm.report.pca import Findings
from pcakm.report.plots import points, style
from pcakm.report.plots.labels import Labels

_MOST_COMPONENTS = 30
_MOST_BARS = 25
_MOST_IN_BIPLOT = 12  # arrows, and also levels, that leave the rows visible
_MOST_IN_CIRCLE = 30
_MOST_LEVELS = 60
_ARROW, _LEVEL = "#222222", "#8c2d04"


def scree(components: pd.DataFrame, ax: Axes | None) -> Any:
    """Each component's share of the variance, beside what chance would give it."""
    ax, shown = style.panel(ax), components.iloc[:_MOST_COMPONENTS]
    numbers, shares = np.arange(1, len(shown) + 1), shown["explained"]
    running = shares.iloc[0] > 0.25  # the running total would flatten smaller bars
    bars = ax.bar(numbers, shares, color=style.colour(4), label="Each component")
    if len(shown) <= 12:
        texts = ax.bar_label(bars, [f"{share:.1%}" for share in shares], padding=2, fontsize=8)
        if running:
            texts[0].set_y(-14)  # clear of the running total's first mark
    if running:
        look: dict[str, Any] = {"color": style.colour(1), "markersize": 4, "label": "Cumulative"}
        ax.plot(numbers, shown["cumulative"], "o-", **look)
    if "chance" in shown:
        chance = shown["chance"] / components["eigenvalue"].sum()
        ax.plot(numbers, chance, "--", color="black", lw=1, label="Chance (parallel analysis)")
    ax.set(title="Scree plot", xlabel="Component", ylabel="Share of the variance")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, nbins=15))
    ax.yaxis.set_major_formatter(_percent)
    ax.set_xlim(0.4, len(shown) + 0.6)
    ax.legend(frameon=False, fontsize=9, loc="center right" if running else "best")
    if len(shown) < len(components):
        held = shown["cumulative"].iloc[-1]
        style.note(
            ax, [f"The first {len(shown)} of {len(components):,} components hold {held:.1%}."]
        )
    return style.figure_of(ax)


def circle(found: Findings, places: list[int], ax: Axes | None) -> Any:
    """The numeric variables' correlations with two components."""
    ax = _plane(style.panel(ax, 6.0, 6.2), found, places)
    own = found.correlations.iloc[: len(found.encoding.numeric), places].dropna()
    tips, note = _longest(own, _MOST_IN_CIRCLE, "numeric variables")
    extra = found.extra_numbers.iloc[:, places].dropna()
    labels = Labels(ax, [note, "Dashed arrows are supplementary." * bool(len(extra))])
    angles = np.linspace(0, 2 * np.pi, 181)
    ax.plot(np.cos(angles), np.sin(angles), color=style.GREY, lw=0.8)
    _arrows(ax, labels, tips, style.colour(0))
    _arrows(ax, labels, extra, style.colour(5), "--", color=style.colour(5))
    ticks = [-1, -0.5, 0, 0.5, 1]
    ax.set(title="Correlation circle", aspect="equal", xticks=ticks, yticks=ticks)
    ax.set(xlim=(-1.25, 1.25), ylim=(-1.15, 1.15))
    return style.figure_of(ax)


def contributions(found: Findings, places: list[int], ax: Axes | None) -> Any:
    """Each variable's share of the variance of the components together, split by component."""
    weights = found.components["eigenvalue"].iloc[places]
    parts = found.contributions.iloc[:, places] * (weights / weights.sum())
    shown = parts.iloc[np.argsort(-parts.sum(axis=1).to_numpy(), kind="stable")[:_MOST_BARS]]
    ax = style.panel(ax, 6.4, 2.0 + 0.22 * max(len(shown), 5))
    rows, starts = np.arange(len(shown)), shown.cumsum(axis=1) - shown
    for number, (place, name) in enumerate(zip(places, shown.columns, strict=True)):
        look: dict[str, Any] = {"color": style.colour(number), "label": found.axis(place)}
        ax.barh(rows, shown[name], left=starts[name], **look)
    ax.axvline(1 / len(parts), color="black", ls="--", lw=1, label="If all were equal")
    ax.set_yticks(rows, [style.plain(name) for name in shown.index])
    ax.set(title=f"Contributions to {', '.join(shown.columns)}")
    ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel="Contribution")
    ax.xaxis.set_major_formatter(_percent)
    style.side_legend(ax)
    if len(shown) < len(parts):
        style.note(ax, [f"The {len(shown)} largest of {len(parts):,} variables are drawn."])
    return style.figure_of(ax)


def level_map(found: Findings, places: list[int], ax: Axes | None) -> Any:
    """The levels on two components, with a colour for each category."""
    ax = _plane(style.panel(ax, 7.2, 5.6), found, places)
    levels, note = _telling_levels(found, places, _MOST_LEVELS)
    owners = levels.index.get_level_values(0)
    extra = owners.isin(found.extra_categories)
    labels = Labels(ax, [note, "Hollow marks are supplementary." * bool(extra.any())])
    for number, name in enumerate(owners.unique()):
        mine, colour = owners.isin([name]), style.colour(number)
        spots, fill = levels.to_numpy()[mine], "none" if extra[mine][0] else "full"
        ax.plot(*spots.T, style.marker(number), color=colour, fillstyle=fill, markersize=6)
        labels.add(spots, _level_names(levels[mine]), fontsize=8.5)
    ax.margins(0.12)
    ax.set_title("Levels")
    return style.figure_of(ax)


def scores(cloud: points.Cloud, ax: Axes | None) -> Any:
    """The rows on one component or two."""
    ax = style.panel(ax, 7.2, 5.6)
    points.name_rows(cloud, points.draw(cloud, ax))
    if cloud.points.shape[1] == 2:
        _cross(ax)
    ax.set_title("Scores")
    return style.figure_of(ax)


def biplot(cloud: points.Cloud, found: Findings, places: list[int], ax: Axes | None) -> Any:
    """The rows on two components, with an arrow for a numeric variable and a mark for a level."""
    if len(places) < 2:
        return scores(cloud, ax)
    ax, encoding = _cross(style.panel(ax, 7.6, 6.0)), found.encoding
    deviations = np.sqrt(found.components["eigenvalue"].to_numpy()[places])
    assert encoding.space.basis is not None
    loadings = encoding.space.basis[: len(encoding.numeric), places] * deviations
    own = pd.DataFrame(loadings, found.correlations.index[: len(loadings)])
    tips, arrows_note = _longest(own, _MOST_IN_BIPLOT, "arrows")
    active = replace(found, levels=found.levels.iloc[: len(encoding.level_names)])
    levels, levels_note = _telling_levels(active, places, _MOST_IN_BIPLOT)
    labels = points.draw(cloud, ax, arrows_note, levels_note)
    if len(tips):
        reach = np.quantile(np.abs(cloud.points), 0.99, axis=0)
        tips = tips * 0.9 / (np.abs(tips.to_numpy()) / reach).max()
        _arrows(ax, labels, tips, _ARROW, fontweight="bold")
        ax.update_datalim(tips.to_numpy() * [1.35, 1.1])
    ax.plot(*levels.to_numpy().T, "D", color=_LEVEL, markersize=6, mec="white", zorder=4)
    labels.add(levels.to_numpy(), _level_names(levels), color=_LEVEL)
    points.name_rows(cloud, labels)
    ax.autoscale_view()
    ax.set_title("Biplot")
    return style.figure_of(ax)


def _percent(share: float, _: float) -> str:
    return f"{100 * share:g}%"


def _longest(tips: pd.DataFrame, most: int, what: str) -> tuple[pd.DataFrame, str]:
    order = np.argsort(-np.hypot(*tips.to_numpy().T), kind="stable")[:most]
    note = f"Only the {most} longest of {len(tips):,} {what} are drawn."
    return tips.iloc[order], note * (len(tips) > most)


def _telling_levels(found: Findings, places: list[int], most: int) -> tuple[pd.DataFrame, str]:
    """The levels that contribute most, then the supplementary ones."""
    basis, levels = found.encoding.space.basis, found.levels.iloc[:, places]
    assert basis is not None
    weights = found.components["eigenvalue"].to_numpy()[places]
    active: Floats = basis[len(found.encoding.numeric) :, places] ** 2 @ weights
    order = np.argsort(-np.pad(active, (0, len(levels) - len(active))), kind="stable")[:most]
    note = f"Only {most} of {len(levels):,} levels are drawn, by their contribution."
    return levels.iloc[np.sort(order)], note * (len(levels) > most)


def _level_names(levels: pd.DataFrame) -> list[str]:
    return [style.level_name(name, level) for name, level in levels.index]


def _arrows(
    ax: Axes, labels: Labels, tips: pd.DataFrame, colour: str, line: str = "-", **look: Any
) -> None:
    shaft = {"arrowstyle": "-|>", "color": colour, "lw": 1, "ls": line, "shrinkA": 0, "shrinkB": 0}
    for tip in tips.to_numpy():
        ax.annotate("", tip, (0, 0), arrowprops=dict(shaft))
    labels.add(tips.to_numpy(), tips.index, outward=True, **look)


def _plane(ax: Axes, found: Findings, places: list[int]) -> Axes:
    ax.set(xlabel=found.axis(places[0]), ylabel=found.axis(places[1]))
    return _cross(ax)


def _cross(ax: Axes) -> Axes:
    for line in (ax.axhline, ax.axvline):
        line(0, color="#cccccc", lw=0.8, zorder=0.5)
    return ax
