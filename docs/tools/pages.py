"""Runs the Python in a Markdown page, to write its outputs and figures or to check them.

A `text` block straight after a `python` block is that code's output. The page's images in
`figures/` are, in order, the figures that its code draws.
"""

import ast
import contextlib
import io
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot
from PIL import Image

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("vignettes/*.md")), ROOT / "docs" / "tables.md"]

_CODE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n.*?^```\n)?", re.MULTILINE | re.DOTALL)
_IMAGE = re.compile(r"\]\(([\w/]*figures/[\w-]+\.png)\)")
_DISPLAY = ("display.width", 100, "display.max_columns", 20, "display.precision", 4)


@dataclass
class Run:
    """A page as its code makes it now."""

    text: str
    figures: dict  # by path

    def write(self, page):
        page.write_text(self.text, encoding="utf-8")
        for path, figure in self.figures.items():
            path.parent.mkdir(exist_ok=True)
            figure.savefig(
                path, dpi=100, metadata={"Software": None, "Data": json.dumps(drawn(figure))}
            )


def run(page):
    names, figures = {}, []

    def execute(match):
        output = _output(match[1], names).rstrip()
        figures.extend(map(pyplot.figure, pyplot.get_fignums()))
        pyplot.close("all")
        output = "\n".join(line.rstrip() for line in output.splitlines())
        return f"```python\n{match[1]}```\n" + (f"\n```text\n{output}\n```\n" if output else "")

    source = page.read_text(encoding="utf-8")
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        pd.option_context(*_DISPLAY),
    ):
        text = _CODE.sub(execute, source)
    paths = [page.parent / link for link in _IMAGE.findall(source)]
    return Run(text, dict(zip(paths, figures, strict=True)))


def _output(code, names):
    """What the code prints, then its last value, as in a notebook."""
    statements = ast.parse(code).body
    last = statements.pop().value if isinstance(statements[-1], ast.Expr) else ast.Constant(None)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile(ast.Module(statements, []), "<page>", "exec"), names)
        value = eval(ast.unparse(last), names)
        if value is not None and not isinstance(value, pyplot.Artist):
            print(repr(value))
    return output.getvalue()


def drawn(figure):
    """A figure's numbers in brief. Unlike its pixels, they do not depend on fonts or versions."""
    totals = []
    for ax in figure.axes:
        arrays = [line.get_xydata() for line in ax.lines] + [
            image.get_array() for image in ax.images
        ]
        totals += [float(np.nansum(np.abs(np.asarray(array, float)))) for array in arrays]
    return totals


def stored(path):
    """What `drawn` gave when the image was written."""
    with Image.open(path) as image:
        return json.loads(image.text["Data"])
