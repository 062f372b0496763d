"""The self-contained HTML report."""

import base64
import html
import io
import platform
import warnings
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import matplotlib
import pandas as pd

from pcakm import __version__
from pcakm.report.document import Exhibit, Summary, as_html
from pcakm.report.plots import style

_CAPTIONS = {
    "curves": "Explained variance against the number of clusters. Rings mark each space's k.",
    "criteria": "Information criteria of the models tried. The ring marks the chosen one.",
    "clusters": f"The rows by cluster; at most about {style.MOST_POINTS:,} are drawn.",
    "profile": "Cluster means, coloured by their distance from the overall mean.",
    "silhouette": "Silhouette widths: near 1 a row is deep in its cluster, near 0 on a border.",
}
_LIBRARIES = ("numpy", "pandas", "numba", "matplotlib")
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff;
       max-width: 54rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.7rem; line-height: 1.2; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 0.92rem;
        border-top: 2px solid #333; border-bottom: 2px solid #333; }
th, td { padding: 0.15rem 0.7rem; text-align: right; white-space: nowrap; }
thead th { border-bottom: 1px solid #333; }
th:first-child { text-align: left; }
tbody th { font-weight: normal; }
.caption { font-weight: 600; margin: 1.4rem 0 0.3rem; }
.scroll { overflow-x: auto; }
figure { margin: 1.5rem 0; break-inside: avoid; }
figcaption { color: #555; font-size: 0.92rem; }
img { max-width: 100%; }
"""


def report_page(
    summary: Summary,
    profile: Summary,
    plots: Mapping[str, Callable[[None], Any]],
    methods: str,
    settings: dict[str, Any],
) -> str:
    """One page with no scripts and no links to other files."""
    versions = {"pcakm": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    sections = {
        "Summary": as_html(summary.pieces),
        "Profiles": as_html(profile.pieces),
        "Figures": "\n".join(_figure(draw, _CAPTIONS[kind]) for kind, draw in plots.items()),
        "Methods": as_html(
            [methods, _listing("Settings", settings), _listing("Versions", versions)]
        ),
    }
    title = html.escape(summary.heading)
    body = "\n".join(f"<h2>{name}</h2>\n{content}" for name, content in sections.items())
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n<h1>{title}</h1>\n{body}\n</body>\n</html>\n"
    )


def _listing(caption: str, values: dict[str, Any]) -> Exhibit:
    texts = [
        ", ".join(map(str, each)) if isinstance(each, list) else str(each)
        for each in values.values()
    ]
    return Exhibit(caption, pd.DataFrame({"value": texts}, list(values)))


def _figure(draw: Callable[[None], Any], caption: str) -> str:
    """An SVG whose text stays text, so that the reader's browser supplies fonts for any script."""
    image, token = io.BytesIO(), style.offscreen.set(True)
    settings: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "pcakm"}
    try:
        with warnings.catch_warnings(), matplotlib.rc_context(settings):
            warnings.filterwarnings("ignore", "Glyph .* missing")
            draw(None).savefig(image, format="svg", dpi=150, metadata={"Date": None})
    finally:
        style.offscreen.reset(token)
    source, text = base64.b64encode(image.getvalue()).decode(), html.escape(caption)
    return (
        f'<figure><img src="data:image/svg+xml;base64,{source}" alt="{text}">'
        f"<figcaption>{text}</figcaption></figure>"
    )
