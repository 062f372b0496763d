"""The HTML report: its order, its safety, and what it withholds."""

import base64
import html
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import pcakm


def page_of(fit, folder, name="report.html"):
    fit.to_html(folder / name)
    return (folder / name).read_text(encoding="utf-8")


def figures_of(page):
    return [base64.b64decode(code).decode() for code in re.findall('base64,(.*?)"', page)]


def text_of(page):
    """The words of the page and of its figures."""
    drawn = ["".join(ElementTree.fromstring(svg).itertext()) for svg in figures_of(page)]
    body = re.sub("<[^>]*>", " ", page.partition("<body>")[2])
    return html.unescape(" ".join([*body.split(), *drawn]))


def test_it_opens_with_the_answer_and_ends_with_methods_and_references(penguins, tmp_path):
    page = page_of(pcakm.gmm(penguins, range(1, 5), categories=["sex"]), tmp_path)
    sections = re.findall("<h2>(.*?)</h2>", page)
    assert sections[:5] == ["Answer", "Stability", "Alternatives", "Profiles", "Figures"]
    assert sections[-2:] == ["Methods", "References"]
    methods, works = map(html.unescape, page.partition("<h2>Methods")[2].split("<h2>References"))
    listed = re.findall(r">([\w-]+), [^<]*?\((\d{4})\)", works)
    assert len(listed) == works.count("<p") >= 2
    assert all(re.search(rf"{author}[^\d]*{year}", methods) for author, year in listed)
    assert set(re.findall(r"(\d{4})[);]", methods)) == {year for _, year in listed}
    assert not re.search(r"\w=|'\w+'", methods.partition("<p>")[2])


def test_no_variable_is_left_out_in_silence(tmp_path):
    names = [f"question {number} " + "of a long survey " * 5 for number in range(1010)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 1010)), columns=names)
    text = text_of(page_of(pcakm.kmeans(table.iloc[:, :70], 2), tmp_path))
    assert all(text.count(name.strip()) >= 2 for name in names[:70])  # Table 1, and the methods
    text = text_of(page_of(pcakm.kmeans(table, 1), tmp_path))
    assert "(11 more)" in text
    assert "and 910 more" in text


@pytest.mark.parametrize("name", ["a\x00b\x0bc", "a\x1b[2J\uffff--b"])
def test_a_control_character_leaves_valid_figures(iris, name, tmp_path):
    table = iris.set_axis(pd.Index([name, *iris.columns[1:4], name * 2], dtype=object), axis=1)
    page = page_of(pcakm.kmeans(table, 2).rename([name[:4], "other"]), tmp_path)
    assert all(ElementTree.fromstring(svg).tag.endswith("svg") for svg in figures_of(page))
    assert page.replace("\n", "").isprintable()


def test_four_threads_write_the_same_page_and_leave_matplotlib_alone(iris, tmp_path):
    fit, before = pcakm.kmeans(iris, 2), matplotlib.rcParams.copy()
    with ThreadPoolExecutor(4) as pool:
        pages = set(pool.map(lambda n: page_of(fit, tmp_path, f"{n}.html"), range(4)))
    assert pages == {page_of(fit, tmp_path)}
    assert matplotlib.rcParams == before


def test_a_figure_that_fails_leaves_matplotlib_alone():
    from pcakm.report.page import Illustration, report_page

    before = matplotlib.rcParams.copy()
    with pytest.raises(ZeroDivisionError):
        report_page("", {"Figures": [Illustration("", lambda _: 1 / 0)]}, "", [], {})
    assert matplotlib.rcParams == before


def people(few, rows=80):
    """The first `few` people are far from the rest, and have values that no one else has."""
    random, apart = np.random.default_rng(0), np.arange(rows) < few
    columns = {
        "x": random.normal(size=rows) + 40 * apart,
        "phone": 5_550_100_000 + 7919 * np.arange(rows),
        "account": np.round(random.lognormal(18, 2, rows)),
        "salary": np.where(apart, 777_777, random.integers(20_000, 60_000, rows)),
        "debt": np.where(apart, 666_000, random.lognormal(5, 1.5, rows)),
        "children": np.where(apart, 31_313, np.arange(rows) % 3),
        "diagnosis": np.where(apart, "kuru", np.resize(["flu", "gout"], rows)),
    }
    return pd.DataFrame(columns, [f"person{number}" for number in range(rows)])


SECRETS = r"5,?550,?1|777,?[78]|666,?0|31,?31|kuru|person\d"


@pytest.mark.parametrize(
    ("few", "options"), [(1, {}), (4, {}), (4, {"weights": [1000] * 4 + [1] * 76})]
)
def test_a_small_cluster_shows_no_other_column(few, options, tmp_path):
    table = people(few)
    fit = pcakm.kmeans(table, 2, columns=["x"], **options)
    fit.save(tmp_path / "model.json")
    saved, profile = (tmp_path / "model.json").read_text(), fit.profile()
    shown = text_of(page_of(fit, tmp_path)), profile.summary(), profile.table().to_csv()
    assert not re.search(SECRETS, " ".join(shown))
    assert not re.search(r"\b(777777|666000|31313)\b|kuru|person\d", saved)
    assert profile.tests.empty
    # Nor can the cluster be had by subtracting the others from the total.
    lines = profile.table().loc[["salary", "debt", "children", "diagnosis"]]
    assert lines["All"].equals(lines[fit.labels.iloc[-1]])
    assert "kuru" in profile.table(fewest=1).loc["diagnosis"].index


def test_five_rows_show_their_median_but_not_their_quartiles_or_digits():
    table = people(5)
    lines = pcakm.kmeans(table, 2, columns=["x"]).profile().table()
    assert lines.loc[("diagnosis", "kuru"), 2] == "5 (100%)"
    median = table["account"][:5].median()
    assert lines.loc["account", 2].item() == f"{float(f'{median:.4g}'):,.0f}" != f"{median:,.0f}"
    assert "[" in lines.loc["account", 1].item()


def test_few_values_in_a_large_cluster_are_withheld_too(tmp_path):
    table = people(3).assign(x=np.arange(80) // 40 * 9.0 + np.sin(np.arange(80)))
    table.iloc[3:40, table.columns.get_indexer(["salary", "debt"])] = np.nan
    table["smoker"] = np.where(np.arange(80) % 50 < 48, np.arange(80) > 60, True)
    table.iloc[0, -1] = True
    fit = pcakm.kmeans(table, 2, columns=["x"])
    assert not re.search(SECRETS, text_of(page_of(fit, tmp_path)))
    lines = fit.profile().table()
    assert lines.loc[("diagnosis", "(rare levels)"), "All"] == "<5"
    assert lines.loc[("smoker", "True"), fit.labels.iloc[0]] == "<5"


def test_a_few_new_rows_show_no_other_column():
    fit = pcakm.kmeans(people(0), 2, columns=["x"])
    assert not re.search(SECRETS, fit.profile(people(4)[:4]).summary())


def test_a_gross_outlier_is_not_named_in_the_report(tmp_path):
    table = people(0)[["x"]].assign(y=np.arange(80) % 2 * 9 + np.sin(np.arange(80)))
    table.iloc[3, 0] = 9999
    found = pcakm.search(table)
    assert "person3" in found.summary()
    assert "person3" not in text_of(page_of(found, tmp_path))


def test_a_column_with_nearly_all_the_variance_is_named(penguins, iris, tmp_path):
    def said(fit):
        return re.findall(r"'(\S+)' holds (\S+) of the variance", " ".join(fit.summary().split()))

    fit = pcakm.kmeans(penguins, 3)
    assert said(fit) == [("body_mass_g", ">99%")]
    assert "'body_mass_g' holds" in text_of(page_of(fit, tmp_path)).partition("Stability")[0]
    assert said(pcakm.r.kmeans(iris.assign(mm=10 * iris["Petal.Length"]), 3)) == [("mm", "99%")]
    assert not said(pcakm.kmeans(penguins, 3, scale=True))
    assert not said(pcakm.kmeans(penguins, 3, columns=["body_mass_g"]))
    assert not said(pcakm.kmeans(iris, 3))
    assert not said(pcakm.gmm(penguins, 3))
