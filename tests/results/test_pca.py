"""A PCA's tables, supplementary columns, number of components, report and saved record."""

import base64
import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from pandas.testing import assert_frame_equal

import pcakm
from tests.tables import tables

TABLES = "loadings correlations contributions cos2 supplementary level_coordinates".split()  # noqa: SIM905
MIXED = {"categories": True, "impute": True, "supplementary": ["year", "species"]}


def assert_same_tables(one, other):
    for name in TABLES:
        assert_frame_equal(getattr(one, name), getattr(other, name), atol=1e-9, obj=name)


@given(tables(width=(2, 6)))
def test_shares_add_up_and_rotation_keeps_what_the_components_hold(table):
    found = pcakm.pca(table)
    np.testing.assert_allclose(found.contributions.sum(), 1)
    np.testing.assert_allclose(found.cos2.sum(axis=1), 1)
    np.testing.assert_allclose(found.cos2, found.correlations**2, atol=1e-12)
    count = min(2, found.n_components(1))
    held = found.cos2.iloc[:, :count].sum(axis=1)
    np.testing.assert_allclose((found.rotate(count) ** 2).sum(axis=1), held, atol=1e-12)


def test_a_category_has_one_row(penguins):
    found = pcakm.pca(penguins, columns=["body_mass_g", "island", "sex"])
    for table in (found.correlations, found.contributions, found.cos2):
        assert table.index.tolist() == ["body_mass_g", "island", "sex"]
    np.testing.assert_allclose(found.cos2.sum(axis=1), 1)
    means = found.scores.groupby(penguins["island"], observed=True).mean()
    np.testing.assert_allclose(found.level_coordinates.loc["island"], means, atol=1e-12)


def test_a_supplementary_column_takes_no_part_and_loses_no_row(iris):
    iris["far"] = (1e9 + iris["Petal.Width"] ** 2).mask(iris.index % 3 == 0, -99)
    found = pcakm.pca(iris, supplementary=["far", "Species"], missing=-99)
    assert_frame_equal(found.scores, pcakm.pca(iris.iloc[:, :4]).scores)
    expected = found.scores.corrwith(iris["far"].replace(-99, np.nan) - 1e9)
    np.testing.assert_allclose(found.supplementary.loc["far"], expected, atol=1e-9)


def test_codes_can_be_a_supplementary_category(penguins):
    found = pcakm.pca(penguins, supplementary="year", categories=["year"])
    assert found.level_coordinates.loc["year"].index.tolist() == ["2007", "2008", "2009"]
    assert found.summary().heading == "Principal components"


@pytest.mark.parametrize(
    ("name", "message"), [("absent", "no column"), ("day", "holds dates"), ("text", "levels")]
)
def test_an_unusable_supplementary_column_is_named(iris, name, message):
    iris = iris.assign(day=pd.Timestamp("2020-01-01"), text=[f"note {n}" for n in iris.index])
    with pytest.raises(pcakm.InputError, match=message):
        pcakm.pca(iris, supplementary=name)


def test_counts_are_copies_and_dask_is_the_same(penguins):
    table = penguins.assign(n=np.arange(len(penguins)) % 3)
    counted = pcakm.pca(table, counts="n", **MIXED)
    assert_same_tables(counted, pcakm.pca(penguins.loc[table.index.repeat(table["n"])], **MIXED))
    lazy = pcakm.pca(dd.from_pandas(table, npartitions=3), counts="n", **MIXED)
    assert_same_tables(counted, lazy)
    assert_frame_equal(counted.parallel_analysis(), lazy.parallel_analysis())
    assert lazy.plot("biplot", color="sex", labels="island").axes[0].has_data()


def noise(kind, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.standard_normal((300, 8))).add_prefix("x")
    if kind == "survey weights":
        return table, {"weights": random.integers(500, 3001, 300)}
    if kind == "gaps":
        return table.mask(random.random(table.shape) < 0.25), {"impute": True}
    levels = table.columns[4 if kind == "mixed" else 0 :]
    shares = [0.9, 0.07, 0.02, 0.01] if kind == "rare levels" else [0.4, 0.3, 0.2, 0.1]
    table[levels] = random.choice(list("abcd"), (300, len(levels)), p=shares)
    return table, {"categories": True}


@pytest.mark.parametrize("kind", ["survey weights", "gaps", "mixed", "rare levels"])
def test_noise_seldom_keeps_a_component(kind, monkeypatch):
    monkeypatch.setattr("pcakm.components.retention.DRAWS", 40)
    cases = enumerate(noise(kind, seed) for seed in range(40))
    kept = [pcakm.pca(x, seed=n, **options).n_components("parallel") for n, (x, options) in cases]
    assert np.count_nonzero(kept) <= 7  # 40 draws make it a test at 7%


def test_the_chance_of_a_long_table_agrees_with_shuffling(monkeypatch):
    table, options = noise("mixed", 0)
    shuffled = pcakm.pca(table, **options).parallel_analysis()
    monkeypatch.setattr("pcakm.components.retention._SHUFFLED_ROWS", 0)
    assert_frame_equal(pcakm.pca(table, **options).parallel_analysis(), shuffled, rtol=0.025)


def test_related_categories_keep_a_component_by_each_rule():
    random = np.random.default_rng(0)
    hidden = random.standard_normal((500, 1)) + random.standard_normal((500, 6))
    found = pcakm.pca(pd.DataFrame(hidden > 0))
    assert found.n_components("parallel") == found.n_components("kaiser") == 1
    assert (found.eigenvalues > 1 / 6).sum() == 1


@pytest.mark.parametrize("options", [{}, {"scale": False}, MIXED, {"columns": ["island", "sex"]}])
def test_a_saved_pca_is_the_same_pca(penguins, options, tmp_path):
    found = pcakm.pca(penguins, weights=np.arange(len(penguins)) % 4 + 1, **options)
    found.save(tmp_path / "pca.json")
    opened = pcakm.load(tmp_path / "pca.json")
    assert_frame_equal(opened.transform(penguins.iloc[:, ::-1]), found.scores)
    assert_same_tables(opened, found)
    assert opened.summary() == found.summary()
    assert opened.plot("contributions").axes
    with pytest.raises(pcakm.InputError, match="saved PCA"):
        opened.plot("biplot")


def page_text(path):
    page = path.read_text(encoding="utf-8")
    images = re.findall(r'base64,(.*?)"', page)
    return re.sub(r'base64,.*?"', "", page) + "".join(base64.b64decode(x).decode() for x in images)


def test_a_report_and_a_record_point_to_no_person(iris, tmp_path):
    table = iris.iloc[::5].assign(ward=["rare ward", *["<b>common"] * 29])
    found = pcakm.pca(table.rename(index="person {}".format), supplementary="ward")
    found.to_html(tmp_path / "report.html", color="ward")
    found.save(tmp_path / "pca.json")
    for text in (page_text(tmp_path / "report.html"), (tmp_path / "pca.json").read_text()):
        assert "common" in text
        assert "rare ward" not in text
        assert "person" not in text
    found.to_html(tmp_path / "named.html", labels=True)
    page = page_text(tmp_path / "named.html")
    assert all(part in page for part in ("person 5", "Horn, J. L.", "Correlation circle"))
    assert "<b>" not in page


def test_a_number_that_few_rows_have_is_in_no_legend(iris, tmp_path):
    table = iris.assign(dose=[98765.5] * 2 + [np.nan] * 148)
    pcakm.pca(table).to_html(tmp_path / "report.html", color="dose")
    assert "98765" not in page_text(tmp_path / "report.html")


def test_a_number_that_few_rows_have_is_not_saved(iris, tmp_path):
    found = pcakm.pca(iris.assign(pay=pd.Series([10.0, 30.0, 20.0])), supplementary="pay")
    found.save(tmp_path / "pca.json")
    assert found.supplementary.notna().all(axis=None)
    assert pcakm.load(tmp_path / "pca.json").supplementary.isna().all(axis=None)


def test_a_column_that_swamps_an_unscaled_pca_is_named(penguins):
    assert "'body_mass_g' holds" in pcakm.pca(penguins, scale=False).summary()
