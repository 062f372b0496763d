"""Figures, colours and text, the same for every plot."""

from contextvars import ContextVar
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

MOST_POINTS = 10_000  # more would only cover each other
GREY = "#6b6b6b"
# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat the message.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#B8A900"]
_MARKERS = "os^DvPX*<"
_LONGEST_LABEL = 32

offscreen = ContextVar("offscreen", default=False)  # a report's figures must not open windows


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def plain(name: object) -> str:
    """The user's text, short enough for an axis, and not read as mathematics."""
    text = " ".join(str(name).split())
    text = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
    return text.replace("$", r"\$")


def new_figure(width: float, height: float) -> Figure:
    if offscreen.get():
        return Figure(figsize=(width, height), layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def panel(ax: Axes | None, width: float = 6.4, height: float = 4.4) -> Axes:
    """`ax`, or the one panel of a new figure."""
    ax = ax or new_figure(width, height).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def k_axis(ax: Axes) -> None:
    ax.set_xlabel("Number of clusters, k")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=11, min_n_ticks=1))


def ring(ax: Axes, x: float, y: float, label: str | None = None) -> None:
    """Circle a chosen point."""
    ax.plot(x, y, "o", markersize=13, fillstyle="none", color="black", label=label, zorder=5)


def figure_of(ax: Axes) -> Any:
    figure: Any = ax.figure
    return figure.figure  # the root, even from a subfigure
