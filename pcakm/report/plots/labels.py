"""Names beside points, placed so that none covers another."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Annotation

from pcakm.engine.arrays import Floats
from pcakm.report.plots import style

MOST_NAMES = 150  # no plot has room for more
_DISTANCES = 4.0, 11.0, 20.0, 32.0  # in points; from the second on, a line leads to the name
_TURNS = np.radians([0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180])
_BACKING = {"boxstyle": "round,pad=0.1", "fc": "white", "ec": "none", "alpha": 0.7}
_LOOK: dict[str, Any] = {"fontsize": 9, "ha": "center", "va": "center", "bbox": _BACKING}


class Labels(Artist):
    """It places its names each time that the figure is drawn, when their sizes are known.

    The names added first choose first. Those that find no room are counted in the plot's note.
    """

    zorder = 0  # so that it is drawn before the names are

    def __init__(self, ax: Axes, notes: Iterable[str] = ()) -> None:
        super().__init__()
        self._ax, self._notes = ax, [note for note in notes if note]
        self._names: list[tuple[Annotation, bool]] = []
        self._points = np.empty((0, 2))
        self._beyond = 0
        self._note = style.note(ax, self._notes)
        self.set_in_layout(False)
        ax.add_artist(self)

    def add(self, points: Floats, names: Iterable[Any], outward: bool = False, **look: Any) -> None:
        """Name the `points`, to their right or, if `outward`, on the side away from the origin."""
        room = max(MOST_NAMES - len(self._names), 0)
        self._beyond += len(points[room:])
        self._points = np.vstack([self._points, points[:room]])
        line = {"arrowstyle": "-", "color": "#999999", "lw": 0.5, "shrinkA": 0, "shrinkB": 2}
        look = _LOOK | look
        for point, name in zip(points[:room], names, strict=False):
            text = self._ax.annotate(
                style.plain(name), point, (0, 0), "data", "offset points", dict(line), **look
            )
            text.set(in_layout=False, zorder=6)
            self._names.append((text, outward))
        self._write_note(0)

    def draw(self, renderer: Any) -> None:
        ax, unit = self._ax, renderer.points_to_pixels(1.0)
        points, origin = ax.transData.transform(self._points), ax.transData.transform((0, 0))
        taken = np.empty((0, 4))  # the centre and the half sizes of each name placed
        for point, (text, outward) in zip(points, self._names, strict=True):
            text.set_visible(True)
            half = np.array(super(Annotation, text).get_window_extent(renderer).size) / 2 + unit / 2
            angles = _TURNS + (np.arctan2(*(point - origin)[::-1]) if outward else 0)
            ways = np.column_stack([np.cos(angles), np.sin(angles)])
            edge = ways / np.abs(ways).max(axis=1, keepdims=True) * half
            spots = point + np.vstack([edge + ways * far * unit for far in _DISTANCES])
            gaps = np.abs(spots[:, None] - taken[:, :2]) - half - taken[:, 2:]
            free = (gaps.max(axis=2) >= 0).all(axis=1)
            free &= ((spots - half >= ax.bbox.min) & (spots + half <= ax.bbox.max)).all(axis=1)
            covered = (np.abs(spots[:, None] - points) < half + 1.5 * unit).all(axis=2).sum(axis=1)
            best = int(np.argmin(np.where(free, np.arange(len(spots)) + 30 * covered, np.inf)))
            text.set(visible=bool(free[best]), position=(spots[best] - point) / unit)
            assert text.arrow_patch
            text.arrow_patch.set_visible(best >= len(ways))
            if free[best]:
                taken = np.vstack([taken, [*spots[best], *half]])
        self._write_note(len(self._names) - len(taken))

    def _write_note(self, hidden: int) -> None:
        lost = hidden + self._beyond
        last = f"Labels left out for lack of room: {lost:,}." if lost else " "  # it keeps its line
        self._note.set_text("\n".join([*self._notes, last]))
