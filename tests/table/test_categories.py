"""Category columns as variables."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pcakm
from pcakm.engine.sample import every_row
from tests.tables import wcss


@pytest.fixture
def complete(penguins):
    return penguins.dropna().drop(columns="year")


def test_k_means_on_mixed_columns_is_k_means_on_their_components(complete):
    fit, scores = (
        pcakm.kmeans(complete, 4, categories=True),
        pcakm.pca(complete, categories=True).scores,
    )
    assert fit.wcss == pytest.approx(wcss(scores, fit.labels))
    assert fit.wcss == pytest.approx(pcakm.kmeans(scores, 4).wcss)
    assert fit.tss == pytest.approx(len(complete) * (4 + 2 + 2 + 1))


def test_centres_speak_in_levels_and_shares(penguins):
    fit = pcakm.kmeans(penguins, 3, categories=True, impute=True)
    shares = pd.crosstab(fit.labels, penguins["sex"], normalize="index")
    np.testing.assert_allclose(fit.shares["sex"], shares)
    assert fit.centers["species"].tolist() == ["Adelie", "Gentoo", "Chinstrap"]
    assert set(fit.centers) == set(penguins) - {"year"}
    assert "species: Gentoo" in fit.summary()


def test_categories_stay_out_unless_asked_for_or_alone(complete):
    assert "categories=True" in pcakm.kmeans(complete, 3).summary()
    assert "sex" in pcakm.kmeans(complete, 3, columns=["body_mass_g", "sex"]).centers
    assert "sex" in pcakm.kmeans(complete, 3, columns="~ np.log(body_mass_g) + sex").centers
    alone = complete[["species", "sex"]].assign(id=range(len(complete)))
    assert pcakm.kmeans(alone, 3).centers.columns.tolist() == ["species", "sex"]


def test_numbers_can_be_declared_levels(penguins):
    fit = pcakm.kmeans(penguins, 3, categories=["year"])
    assert fit.shares.columns.tolist() == [("year", "2007"), ("year", "2008"), ("year", "2009")]
    assert fit.predict(penguins.astype({"year": float})).equals(fit.labels)


@pytest.mark.parametrize("dtype", [object, "string", "category", "string[pyarrow]"])
def test_any_type_and_order_of_rows_gives_the_same_clusters(penguins, dtype):
    expected = pcakm.kmeans(penguins, 4, categories=True, impute=True).labels
    table = penguins.astype(dict.fromkeys(["species", "island", "sex"], object))
    table = table.astype(dict.fromkeys(["species", "island", "sex"], dtype))[::-1]
    assert pcakm.kmeans(table, 4, categories=True, impute=True).labels[::-1].equals(expected)


def test_truth_values_and_ordered_levels(iris):
    size = pd.cut(iris["Petal.Length"], 3, labels=["small", "medium", "large"])
    table = pd.DataFrame({"size": size, "wide": iris["Sepal.Width"] > 3})
    assert pcakm.kmeans(table, 2).shares.columns.get_level_values("level").tolist() == [
        *size.cat.categories,
        *["False", "True"],
    ]


def test_a_rare_level_is_no_cluster(complete):
    table = complete.assign(note=["odd", *["usual"] * (len(complete) - 1)])
    assert pcakm.kmeans(table, 6, categories=True).sizes.min() > 20


def test_free_text_and_constants_are_set_aside(complete):
    table = complete.assign(remark=[f"seen {n // 2}x" for n in range(len(complete))], place="here")
    fit = pcakm.kmeans(table, 3, categories=True)
    assert dict(fit._intake.set_aside) == {"remark": "too many levels", "place": "constant"}
    many = pd.DataFrame({"name": [f"n{number}" for number in range(1500)], "x": range(1500)})
    with pytest.raises(pcakm.InputError, match="'name' has more levels than the limit"):
        pcakm.kmeans(many, 2, columns=["x", "name"])


def test_new_rows_with_other_levels(complete, tmp_path):
    pcakm.kmeans(complete, 3, categories=True).save(tmp_path / "model.json")
    model = pcakm.load(tmp_path / "model.json")
    labels = model.predict(complete)
    assert model.predict(complete.assign(island="Elsewhere")).equals(labels)
    assert model.predict(complete.assign(species=" " + complete["species"].str.upper())).equals(
        labels
    )
    alone = pcakm.kmeans(complete[["species", "island", "sex"]], 3)
    assert alone.predict(complete.assign(species="?", island="?")).isna().all()


def test_counts_and_dask_give_the_same_clusters(penguins):
    table = penguins.assign(n=1 + np.arange(344) % 3)
    options = {"categories": True, "impute": True}
    fit = pcakm.kmeans(table, 4, counts="n", **options)
    repeated = pcakm.kmeans(penguins.loc[table.index.repeat(table["n"])], 4, **options)
    lazy = pcakm.kmeans(dd.from_pandas(table, 5), 4, counts="n", **options)
    for other in repeated, lazy:
        pd.testing.assert_frame_equal(other.tidy(), fit.tidy())
    assert lazy.labels.compute().equals(fit.labels)


@pytest.mark.r
@pytest.mark.parametrize("impute", [False, True])
@pytest.mark.parametrize("columns", [None, ["species", "island", "sex"]])
def test_r_agrees(penguins, columns, impute):
    options = {"columns": columns, "categories": True, "impute": impute, "weights": "year"}
    fit = pcakm.kmeans(penguins, 3, **options)
    for result in fit, pcakm.pca(penguins, **options):
        assert pcakm.r.verify(result)["ok"].all()
    assert "shares" in pcakm.r.verify(fit)["quantity"].tolist()


def test_a_few_numbers_and_a_word_are_levels_once_categories_join_in(iris):
    table = iris.assign(cylinders=["rotary", *np.resize(list("468"), 149)])
    with pytest.raises(pcakm.InputError, match="'rotary'"):
        pcakm.kmeans(table, 3)
    assert pcakm.kmeans(table, 3, categories=True).shares["cylinders"].shape == (3, 4)


def test_filled_levels_still_add_up_to_one(penguins):
    table = penguins.mask(np.random.default_rng(0).random(penguins.shape) < 0.15)
    filled = every_row(pcakm.kmeans(table, 2, categories=True, impute=True)._fitted.table).columns
    np.testing.assert_allclose(filled[4:].sum(axis=0), 3)


def test_truth_values_are_known_as_the_numbers_that_stata_stores(iris):
    table = iris[["Sepal.Width"]].assign(long=iris["Petal.Length"] > 4)
    fit = pcakm.kmeans(table, 3, categories=True)
    assert fit.predict(table.astype({"long": int})).equals(fit.labels)


def test_the_variable_that_no_new_row_has_is_named(iris):
    with pytest.raises(pcakm.InputError, match=r"There is none in 'Sepal\.Width'"):
        pcakm.kmeans(iris, 3).profile(iris.assign(**{"Sepal.Width": None}))
