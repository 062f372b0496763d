"""Builds the README, docs and vignettes into site/, keeping their places so that links hold."""

import shutil
import tempfile
from pathlib import Path

from mkdocs.commands.build import build
from mkdocs.config import load_config

from docs.tools.pages import ROOT

_SOURCES = [
    "README.md",
    "CHANGELOG.md",
    "docs/*.md",
    "docs/*.css",
    "vignettes/*.md",
    "*/figures/*.png",
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for path in (path for pattern in _SOURCES for path in ROOT.glob(pattern)):
            copy = Path(folder, path.relative_to(ROOT))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        build(
            load_config(
                str(ROOT / "docs" / "mkdocs.yml"), docs_dir=folder, site_dir=str(ROOT / "site")
            )
        )
    print(f"Open {Path('site', 'index.html')}")
