"""The self-contained HTML report."""

import base64
import io
import platform
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.resources import files
from itertools import count
from typing import Any

import matplotlib

from pcakm import __version__
from pcakm.report.document import Exhibit, Piece, as_html, escaped
from pcakm.report.plots import style

_LIBRARIES = ("numpy", "pandas", "numba", "scipy", "statsmodels", "matplotlib")
# Text stays text, so that the reader's browser supplies fonts for any script.
_SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "pcakm"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_drawing = threading.Lock()  # matplotlib's settings and fonts belong to the whole process


@dataclass(frozen=True)
class Illustration:
    """A figure that is not yet drawn, with its caption."""

    caption: str
    draw: Callable[[None], Any]


def report_page(
    title: str,
    sections: Mapping[str, Iterable[Piece | Illustration]],
    methods: str,
    references: Iterable[str],
    settings: dict[str, Any],
) -> str:
    """One page with no scripts and no links to other files. Empty sections are left out."""
    versions = {"pcakm": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    numbers = count(1)
    contents = {name: _section(pieces, numbers) for name, pieces in sections.items()} | {
        "Settings and versions": as_html([_listing(settings), _listing(versions, " ")]),
        "Methods": as_html([methods]),
        "References": "\n".join(
            f'<p class="reference">{escaped(work)}</p>' for work in sorted(set(references))
        ),
    }
    body = "\n".join(f"<h2>{escaped(name)}</h2>\n{text}" for name, text in contents.items() if text)
    css = (files("pcakm.report") / "page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escaped(title)}</title>\n<style>\n{css}</style>\n</head>\n"
        f"<body>\n<h1>{escaped(title)}</h1>\n{body}\n</body>\n</html>\n"
    )


def numbered(*pieces: Piece) -> list[Piece]:
    """The tables among the pieces, numbered for a paper to cite."""
    exhibits = (piece for piece in pieces if isinstance(piece, Exhibit))
    return [replace(e, caption=f"Table {n}. {e.caption}") for n, e in enumerate(exhibits, 1)]


def _section(pieces: Iterable[Piece | Illustration], numbers: Iterator[int]) -> str:
    return "\n".join(
        _figure(piece, next(numbers)) if isinstance(piece, Illustration) else as_html([piece])
        for piece in pieces
        if piece
    )


def _listing(values: dict[str, Any], joint: str = " = ") -> str:
    pairs = (f"{name}{joint}{value}" for name, value in values.items() if value is not None)
    return "; ".join(pairs)


def _figure(figure: Illustration, number: int) -> str:
    source = base64.b64encode(_NOT_XML.sub(" ", _svg(figure.draw)).encode()).decode()
    caption = escaped(figure.caption)
    return (
        f'<figure><img src="data:image/svg+xml;base64,{source}" alt="{caption}">'
        f"<figcaption><strong>Figure {number}.</strong> {caption}</figcaption></figure>"
    )


def _svg(draw: Callable[[None], Any]) -> str:
    image = io.StringIO()
    with _drawing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        # Not rc_context, which would also undo what another thread sets in the meantime.
        before = {name: matplotlib.rcParams[name] for name in _SVG}
        token = style.offscreen.set(True)
        try:
            matplotlib.rcParams.update(_SVG)
            draw(None).savefig(image, format="svg", dpi=150, metadata={"Date": None})
        finally:
            matplotlib.rcParams.update(before)
            style.offscreen.reset(token)
    return image.getvalue()
