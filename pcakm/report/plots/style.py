"""Figures, colours and text, the same for every plot."""

from contextvars import ContextVar
from typing import Any
from unicodedata import east_asian_width

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.ticker import MaxNLocator

from pcakm.report.plots import fonts

GREY = "#6b6b6b"
# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat the message.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#B8A900"]
_COLOURS += ["#882255", "#8C6D31", "#332288", "#99DDBB"]  # Tol's, for those who need more
_MARKERS = "os^DvPX*<"
_LONGEST_LABEL = 32

offscreen = ContextVar("offscreen", default=False)  # a report's figures must not open windows


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def ink_on(background: str) -> str:
    """The colour of text that can be read on the `background`."""
    red, green, blue = to_rgb(background)
    return "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"


class Worded(str):
    """Our own wording, in which the user's text is already plain."""


def plain(name: object, longest: int = _LONGEST_LABEL) -> str:
    """The user's text, short enough for an axis, and not read as mathematics."""
    if isinstance(name, Worded):
        return name
    text = " ".join("".join(c if c.isprintable() else " " for c in str(name)).split())
    if breadth(text) > longest:  # the end stays, since that is often where long names differ
        keep = (longest - 1) * len(text) // breadth(text)
        text = f"{text[: keep - keep // 3]}…{text[len(text) - keep // 3 :]}"
    return text.replace("$", r"\$")


def breadth(text: str) -> int:
    """In Latin letters, of which a Chinese, Japanese or Korean character takes two."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def level_name(variable: object, level: str) -> Worded:
    return Worded(f"{plain(variable, 20)}: {plain(level, 20)}")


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


def side_legend(ax: Axes, *entries: Any, **look: Any) -> None:
    ax.legend(*entries, frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1), **look)


def note(ax: Axes, lines: list[str]) -> Annotation:
    """Small print below the plot, which says what it leaves out."""
    look: dict[str, Any] = {"ha": "center", "va": "top", "fontsize": 8, "color": GREY}
    return ax.annotate("\n".join(lines), (0.5, 0), (0, -5), ax.xaxis.label, "offset points", **look)


def figure_of(ax: Axes) -> Any:
    """The finished figure: the root, even from a subfigure."""
    figure: Any = ax.figure
    fonts.supply(figure.figure)
    return figure.figure
