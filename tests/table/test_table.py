"""Which rows and columns of a user's table are used, seen through the public verbs."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow
import pytest
from hypothesis import given, settings

import pcakm
from pcakm.table.reading import read_table
from pcakm.table.selection import Selection
from tests.tables import blobs, tables


def test_only_measurements_are_clustered(iris):
    table = iris.assign(
        patient_id=np.arange(150) // 3 * 7,
        seen=pd.date_range("2020-01-01", periods=150),
        day=datetime.date(2020, 1, 1),
        treated=np.arange(150) % 2 == 0,
        note="fine",
        lipid=np.arange(150) % 7,
    )
    read = read_table(table, Selection())
    assert read.encoding.variables == (*iris.columns[:4], "lipid")
    assert dict(read.intake.set_aside) == {
        "Species": "category",
        "patient_id": "identifier",
        "seen": "date",
        "day": "date",
        "treated": "category",
        "note": "text",
    }


def test_named_columns_are_used_whatever_they_look_like(iris):
    table = iris.assign(id=range(150), treated=np.arange(150) % 2 == 0)
    assert read_table(table, Selection(["id", "treated"])).encoding.variables == ("id", "treated")


def test_a_short_count_is_a_measurement():
    table = pd.DataFrame({"dose": range(1, 9), "effect": [1, 1, 2, 3, 5, 8, 13, 21]})
    assert read_table(table, Selection()).encoding.variables == ("dose", "effect")


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype(object),
        lambda table: table.assign(year=table["year"].map(decimal.Decimal)),
    ],
)
def test_other_dtypes_give_the_same_labels(penguins, convert):
    expected = pcakm.kmeans(penguins, 3, scale=True).labels
    assert pcakm.kmeans(convert(penguins), 3, scale=True).labels.equals(expected)


@pytest.mark.parametrize(
    "index", [pd.Index([7] * 344), pd.MultiIndex.from_product([list("ab"), range(172)])]
)
def test_any_index_is_kept(penguins, index):
    fit = pcakm.kmeans(penguins.set_axis(index), 3)
    assert fit.labels.equals(pcakm.kmeans(penguins, 3).labels.set_axis(index))
    assert fit.augment().index.equals(index)
    assert fit.profile().crosstabs["species"].to_numpy().sum() == 342


def test_multiindex_columns(iris, tmp_path):
    table = iris.set_axis(
        pd.MultiIndex.from_tuples((*name.split("."), "")[:2] for name in iris), axis=1
    )
    fit = pcakm.kmeans(table, 3)
    fit.save(tmp_path / "model.json")
    assert pcakm.load(tmp_path / "model.json").predict(table).equals(fit.labels)
    assert fit.augment()["cluster"].tolist() == fit.labels.tolist()
    assert "Sepal" in fit.summary() + fit.profile().summary()


def test_the_callers_data_is_neither_changed_nor_shared(iris):
    array = iris.iloc[:, :4].to_numpy().copy(order="F")
    for data in iris.copy(), array:
        before = data.copy()
        fit = pcakm.search(data)
        assert pd.DataFrame(data).equals(pd.DataFrame(before))
        (data if data is array else data.iloc)[:, 0] = 0.0
        assert fit.labels.equals(pcakm.search(before).labels)


def test_a_read_only_array(iris):
    array = iris.iloc[:, :4].to_numpy().copy(order="F")
    array.flags.writeable = False
    fit = pcakm.kmeans(array, 3)
    assert fit.predict(array).equals(fit.labels)
    assert not array.flags.writeable


def test_a_constant_columns_gaps_cost_no_rows(iris):
    table = iris.assign(site=np.where(iris.index < 100, 1.0, np.nan))
    assert pcakm.kmeans(table, 3).labels.notna().all()


@settings(max_examples=15)
@given(tables(rows=(40, 80), width=(2, 3)))
def test_counts_equal_repeated_rows(table):
    counts = np.arange(len(table)) % 3 + 1
    repeated = table.loc[table.index.repeat(counts)].sample(frac=1, random_state=0)
    for verb in (
        lambda data, **given: pcakm.kmeans(data, 3, scale=True, **given),
        lambda data, **given: pcakm.kmeans(data, 3, init="random", nstart=1, **given),
        lambda data, **given: pcakm.gmm(data, range(1, 3), **given),
        pcakm.search,
    ):
        weighted, plain = verb(table, counts=counts), verb(repeated)
        assert weighted.predict(repeated).equals(plain.labels)
        pd.testing.assert_frame_equal(weighted.tidy(), plain.tidy())
        pd.testing.assert_frame_equal(weighted.profile().deviations, plain.profile().deviations)
    assert pcakm.pca(table, counts=counts).loadings.equals(pcakm.pca(repeated).loadings)


def test_relative_weights_do_not_depend_on_their_total(iris):
    weights = np.random.default_rng(0).uniform(1, 2, 150)
    small, large = (pcakm.gmm(iris, 2, weights=weights * unit) for unit in (1e-3, 1e3))
    assert small.bic == pytest.approx(large.bic)
    assert large.sizes.sum() == pytest.approx(1e3 * weights.sum())
    assert large.wcss == pytest.approx(1e6 * small.wcss)


def test_the_weight_column_is_not_clustered(iris):
    table = iris.assign(w=np.arange(150) % 3)
    for weights in "w", table["w"], table["w"].to_numpy(), table["w"][::-1]:
        fit = pcakm.kmeans(table, 3, weights=weights)
        assert "w" not in fit.centers
        assert fit.sizes.sum() == 150
        assert fit.labels.notna().all()


def test_a_long_table_is_read_in_parts():
    table = blobs(140_000, 3, 3).assign(id=range(140_000), group=["a", "b"] * 70_000, w=2)
    table.loc[100_000, "x0"] = np.nan
    fit = pcakm.kmeans(table, 3, counts="w")
    assert fit.labels.isna().to_numpy().nonzero()[0].tolist() == [100_000]
    assert fit.centers.columns.tolist() == ["x0", "x1", "x2"]
    assert fit.profile().crosstabs["group"].to_numpy().sum() == 2 * 139_999


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["sepal.length"]}, "Did you mean 'Sepal.Length'"),
        ({"columns": ["Species"]}, "'Species' holds category values, such as 'setosa'"),
        ({"columns": []}, "names no column"),
        ({"columns": ["Sepal.Length"] * 2}, "repeats a name"),
        ({"weights": [1, 2]}, "150 rows"),
        ({"weights": [1] * 149 + [-1]}, "-1 at row 149"),
        ({"weights": [np.nan] + [1] * 149}, "nan at row 0"),
        ({"weights": [0] * 150}, "positive weight"),
        ({"weights": pd.Series(1, range(1, 151))}, "index of weights"),
        ({"impute": "median"}, "impute must be"),
    ],
)
def test_bad_options(iris, options, message):
    with pytest.raises(pcakm.InputError, match=message):
        read_table(iris, Selection(**options))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("iris.csv", "pcakm.read"),
        (np.zeros((2, 2, 2)), "rows by columns"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1, 1, 1]}, "constant"),
        ({"a": [1e200, 2, 3]}, "'a' runs from 2 to 1e"),
        ({"a": ["1,5", "2,5", "3,0"], "b": [1, 5, 2]}, "'1,5' at row 0"),
        ({"a": ["1.5", "2.5", "3"], "b": [1, 5, 2]}, "to_numeric"),
        (np.where(np.eye(9), np.nan, np.arange(81).reshape(9, 9)), "Only 0 of 9 rows"),
    ],
)
def test_bad_tables(data, message):
    with pytest.raises(pcakm.InputError, match=message):
        read_table(data, Selection())


@pytest.mark.parametrize("bands", [["<18", "18-24", "65+"], ["0", "1-19", "20+"], ["<40", ">=40"]])
def test_bands_are_categories(iris, bands):
    fit = pcakm.kmeans(iris.assign(age=np.resize(bands, 150)), 3)
    assert set(fit.profile().crosstabs["age"]) == set(bands)


def test_a_stray_band_among_ratings_is_an_error(iris):
    with pytest.raises(pcakm.InputError, match=r"'rating' holds numbers, but '3-4'"):
        pcakm.kmeans(iris.assign(rating=["3-4", *np.resize(list("12345"), 149)]), 3)


def test_whole_number_survey_weights_are_relative(iris):
    weights = np.random.default_rng(0).integers(500, 3000, 150)
    fit, relative = (pcakm.kmeans(iris, 3, scale=True, weights=w) for w in (weights, weights / 7))
    pd.testing.assert_frame_equal(fit.profile().deviations, relative.profile().deviations)
    assert fit.sizes.sum() == weights.sum()
    assert (pcakm.kmeans(iris, 3, weights=[1e18] * 150).sizes / 1e18).round(9).tolist() == [
        62,
        50,
        38,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counts": [1.5] * 150}, "1.5 at row 0. A count must be a whole number"),
        ({"counts": [1e18] * 150}, "give them as weights="),
        ({"weights": [1e300] * 150}, "must be a number from 0"),
        ({"weights": [1] * 150, "counts": [1] * 150}, "not both"),
        ({"scale": "False"}, "scale must be True or False"),
        ({"guided": "no"}, "guided must be True or False"),
        ({"categories": "False"}, "categories must be True, False or column names"),
        ({"categories": True, "init": np.eye(3, 5)}, "'Species' has levels"),
    ],
)
def test_bad_weights_and_flags(iris, options, message):
    with pytest.raises(pcakm.InputError, match=message):
        pcakm.kmeans(iris, 3, **options)


def test_other_tables_with_names_are_matched_by_name(iris):
    fit, swapped = pcakm.kmeans(iris, 3), iris.iloc[:, 3::-1]
    for new in pyarrow.Table.from_pandas(swapped), swapped.to_records(index=False):
        assert fit.predict(new).equals(fit.labels)


@pytest.mark.parametrize("dtype", [bool, "boolean"])
def test_rs_kmeans_clusters_truth_values_as_r_does(iris, dtype):
    table = iris.assign(wide=iris["Sepal.Width"] > 3)
    fit = pcakm.r.kmeans(table.astype({"wide": dtype}), 3, seed=1)
    pd.testing.assert_frame_equal(
        fit.tidy(), pcakm.r.kmeans(table.astype({"wide": int}), 3, seed=1).tidy()
    )


@pytest.mark.parametrize(
    "verb", [pcakm.estimators.KMeans(3, scale=True), pcakm.estimators.GaussianMixture(2)]
)
def test_an_estimators_constant_column_ignores_rows_of_no_weight(iris, verb):
    rows = np.c_[iris.iloc[:, :4], [7, *[1] * 149]]
    assert (verb.fit(rows, sample_weight=[0, *[1] * 149]).cluster_centers_[:, 4] == 1).all()
