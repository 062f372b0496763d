"""The README, vignettes and docstrings say what the code does. `make vignettes` refreshes them."""

import doctest
import re

import pytest

import pcakm
from docs.tools import api, pages

NEED_R = {"4-from-r.md", "pcakm.r.verify", "pcakm.r.check"}


def cases(named):
    return [
        pytest.param(value, id=name, marks=[pytest.mark.r] if name in NEED_R else [])
        for name, value in named.items()
    ]


@pytest.mark.parametrize("page", cases({page.name: page for page in pages.PAGES}))
def test_outputs_and_figures_are_current(page):
    run = pages.run(page)
    assert run.text == page.read_text(encoding="utf-8")
    for path, figure in run.figures.items():
        assert pages.drawn(figure) == pytest.approx(pages.stored(path), rel=1e-3), path


@pytest.mark.parametrize("function", cases(api.FUNCTIONS))
def test_each_public_function_has_a_working_example_and_its_r_equivalent(
    function, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert "In R:" in function.__doc__
    example = doctest.DocTestParser().get_doctest(function.__doc__, {}, function.__name__, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_the_api_page_is_current_and_complete():
    assert (pages.ROOT / "docs" / "api.md").read_text(encoding="utf-8") == api.page()
    verbs = {name for name in pcakm.__all__ if name.islower() and callable(getattr(pcakm, name))}
    assert {f"pcakm.{name}" for name in verbs} <= api.FUNCTIONS.keys()


def test_links_lead_somewhere():
    for page in [*pages.PAGES, *pages.ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
