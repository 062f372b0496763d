"""How rows flow from each number of clusters to the next: an alluvial plot."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pcakm.engine.arrays import Floats
from pcakm.report.plots import style

_GAPS = 0.16  # the height between a column's clusters, in all, as a share of the rows
_HALF_WIDTH = 0.13  # of a cluster's bar; the columns are 1 apart
_NAMED = 0.035  # the least share of the rows whose bar has room for text


def flow(moves: list[pd.DataFrame], chosen: int, ax: Axes | None) -> Any:
    """`moves` holds, for each k but the last, the rows by their cluster there and at the next."""
    ax = style.panel(ax, min(2.6 + 1.05 * len(moves), 14), 5.0)
    shares = [table / table.to_numpy().sum() for table in moves]
    sizes = [shares[0].sum(axis=1), *(table.sum() for table in shares)]
    colours, tops = _colours(shares, sizes, chosen), [_stacked(sizes[0], np.arange(len(sizes[0])))]
    for table, before, after in zip(shares, sizes, sizes[1:], strict=False):
        # Each cluster goes to the mean height of its sources, so that few bands cross.
        heights = (tops[-1] + before.to_numpy() / 2) @ table.to_numpy() / np.fmax(after, 1e-300)
        tops.append(_stacked(after, np.argsort(heights.to_numpy(), kind="stable")))
    for column, table in enumerate(shares):
        _bands(ax, column, table.to_numpy(), tops[column : column + 2], colours[column + 1])
    for column, own in enumerate(sizes):
        edge = "black" if len(own) == chosen else "none"
        ax.bar(column, own, 2 * _HALF_WIDTH, tops[column], color=colours[column], ec=edge, lw=1.3)
        for top, (name, share), colour in zip(
            tops[column], own.items(), colours[column], strict=True
        ):
            if share >= _NAMED:
                text = style.plain(name, 12) + f"\n{share:.0%}" * (share >= 2.2 * _NAMED)
                look: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8}
                ax.text(column, top + share / 2, text, color=style.ink_on(colour), **look)
    ax.set_xticks(range(len(sizes)), [str(len(own)) for own in sizes])
    ax.set(title="How the rows flow from each k to the next", xlabel="Number of clusters, k")
    ax.set(yticks=[], ylim=(1.01 + _GAPS, -0.01))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    outlined = f" This result, k = {chosen}, is outlined." * (chosen in map(len, sizes))
    style.note(ax, [f"A bar is a cluster, with its share of the rows.{outlined}"])
    return style.figure_of(ax)


def _stacked(sizes: pd.Series, order: Any) -> Floats:
    """The top of each cluster's bar, when they are stacked in `order`."""
    gap, tops = _GAPS / max(len(order) - 1, 1), np.empty(len(order))
    steps = sizes.to_numpy()[order] + gap
    tops[order] = np.cumsum(steps) - steps + (gap / 2 if len(order) == 1 else 0)
    return tops


def _colours(shares: list[pd.DataFrame], sizes: list[pd.Series], chosen: int) -> list[list[str]]:
    """The chosen clusters have their usual colours, and pass them on to their best matches."""
    from scipy.optimize import linear_sum_assignment

    start = next((column for column, own in enumerate(sizes) if len(own) == chosen), 0)
    numbers = {start: np.arange(len(sizes[start]))}
    for column in [*range(start + 1, len(sizes)), *range(start - 1, -1, -1)]:
        later = column > start
        table = shares[column - 1] if later else shares[column].T
        known = numbers[column - 1 if later else column + 1]
        sources, heirs = linear_sum_assignment(table.to_numpy(), maximize=True)
        own = np.full(table.shape[1], -1)
        own[heirs] = known[sources]
        own[own < 0] = known.max() + 1 + np.arange(np.sum(own < 0))
        numbers[column] = own
    return [list(map(style.colour, numbers[column].tolist())) for column in range(len(sizes))]


def _bands(ax: Axes, column: int, shares: Floats, tops: list[Floats], colours: list[str]) -> None:
    along = np.linspace(0, 1, 40)
    x, bend = column + _HALF_WIDTH + along * (1 - 2 * _HALF_WIDTH), along**2 * (3 - 2 * along)
    left, right = (own.copy() for own in tops)
    for source in np.argsort(tops[0]):
        for target in np.argsort(tops[1]):
            if share := shares[source, target]:
                y = left[source] + (right[target] - left[source]) * bend
                ax.fill_between(x, y, y + share, color=colours[target], alpha=0.35, lw=0)
                left[source] += share
                right[target] += share
