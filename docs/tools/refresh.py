"""Rewrites every generated output, figure and page."""

import matplotlib

from docs.tools import api, pages

if __name__ == "__main__":
    matplotlib.use("Agg")
    for page in pages.PAGES:
        pages.run(page).write(page)
    (pages.ROOT / "docs" / "api.md").write_text(api.page(), encoding="utf-8")
