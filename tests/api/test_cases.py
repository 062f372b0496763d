"""Inputs that trip other tools. The cases on choosing k are in test_choosing_k.py."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import pcakm
from tests.tables import blobs, tables


def words(result):
    return " ".join(result.summary().split())


def test_eigenvalues_of_three_rows_sum_to_three():
    eigenvalues = pcakm.pca([[2, 7, 1], [4, 9, 6], [9, 3, 8]]).eigenvalues
    expected = np.linalg.eigvalsh(np.corrcoef([[2, 4, 9], [7, 9, 3], [1, 6, 8]]))[::-1]
    np.testing.assert_allclose(eigenvalues, expected, atol=1e-12)
    assert eigenvalues.sum() == pytest.approx(3)


@given(tables())
def test_a_table_its_negative_and_its_reverse_share_loadings(table):
    loadings = pcakm.pca(table).loadings
    np.testing.assert_allclose(pcakm.pca(-table).loadings, loadings, atol=1e-8)
    np.testing.assert_allclose(pcakm.pca(table[::-1]).loadings, loadings, atol=1e-8)


def test_pca_under_a_large_offset():
    table = np.tile(np.eye(2), (10, 1)) + 1e9
    assert pcakm.pca(table, scale=False).eigenvalues.iloc[0] == pytest.approx(10 / 19)


@pytest.mark.parametrize("init", [None, "random"])
@pytest.mark.parametrize("offset", [np.float64(1e10), np.float32(1e5)])
def test_kmeans_under_a_large_offset(offset, init):
    table = pd.DataFrame({"x": np.array([0, 1, 10, 11], offset.dtype) + offset})
    fit = pcakm.kmeans(table, 2, init=init)
    assert fit.wcss == pytest.approx(1, rel=1e-12)
    assert fit.predict(table).tolist() == fit.labels.tolist() == [1, 1, 2, 2]


def test_hartigan_leaves_an_optimum_that_lloyd_keeps():
    values, centres = [0, 2, 3.5], [1, 3.5]
    assert pcakm.kmeans(values, 2, init=centres).wcss == 1.125
    assert pcakm.kmeans(values, 2, init=centres, algorithm="lloyd").wcss == 2
    assert pcakm.r.kmeans(values, centres).wcss == 1.125
    assert pcakm.r.kmeans(values, centres, algorithm="Lloyd").wcss == 2


@pytest.mark.parametrize("algorithm", ["hartigan", "lloyd"])
def test_an_empty_cluster_is_repaired_and_reported(algorithm):
    fit = pcakm.kmeans([0, 1, 10, 11], 3, init=[0, 10, 100], algorithm=algorithm)
    assert fit.sizes.tolist() == [2, 1, 1]
    assert "Repaired: 1 empty cluster" in words(fit)


def test_an_empty_cluster_ends_as_in_r():
    with pytest.raises(pcakm.InputError, match="empty"):
        pcakm.r.kmeans([0, 1, 10, 11], [0, 10, 100])
    with pytest.warns(pcakm.ConvergenceWarning, match="empty"):
        fit = pcakm.r.kmeans([0, 1, 10, 11], [0, 10, 100], algorithm="Lloyd")
    assert fit.sizes.tolist() == [2, 2, 0]
    assert (fit.wcss, fit.tss) == (1, 101)
    assert fit.centers.isna()[0].tolist() == [False, False, True]
    assert fit.predict([99]).tolist() == [2]


def test_more_clusters_than_distinct_rows():
    values = [1, 1, 1, 2, 2, 2]
    for fit in pcakm.kmeans, pcakm.gmm:
        with pytest.raises(pcakm.InputError, match="only 2 distinct rows"):
            fit(values, 3)
    found = pcakm.search(values)
    assert found.local_ev.index.tolist() == [1, 2]
    assert "capped at 2" in words(found)


def test_two_user_threads_get_identical_labels():
    table = blobs(5000, 4, 3, spread=1)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: pcakm.search(table).labels, range(4)))
    assert all(labels.equals(results[0]) for labels in results)


def test_a_constant_column_is_set_aside_and_named(iris):
    table = iris.assign(batch=0.3)
    table.loc[0, "batch"] = 0.1 + 0.2
    found = pcakm.search(table)
    assert "'batch' (constant)" in words(found)
    assert found.labels.equals(pcakm.search(iris).labels)
    with pytest.warns(pcakm.SetAsideWarning, match="batch"):
        assert pcakm.scale(table).notna().all(axis=None)


@pytest.mark.parametrize("name", ["Id", "Unnamed: 0", "X"])
def test_row_numbers_are_not_clustered(iris, name):
    fit = pcakm.kmeans(iris.assign(**{name: range(1, 151)}), 3)
    assert f"{name!r} (identifier)" in words(fit)
    assert fit.labels.equals(pcakm.kmeans(iris, 3).labels)


@pytest.mark.parametrize("dtype", [object, "string"])
def test_numbers_as_text_are_never_quietly_left_out(iris, dtype):
    table = iris.astype({"Sepal.Width": str}).astype({"Sepal.Width": dtype})
    table.loc[41, "Sepal.Width"] = "n.d."
    with pytest.raises(pcakm.InputError, match=r"'Sepal.Width'.*'n\.d\.' at row 41"):
        pcakm.search(table)


def test_codes_ride_along(iris):
    table = iris.assign(code=[f"{number:03}" for number in range(150)])
    fit = pcakm.kmeans(table, 3)
    assert fit.augment()["code"].equals(table["code"])
    assert "'code' (text)" in words(fit)


def test_a_row_with_a_gap_keeps_its_place():
    table = pd.DataFrame({"x": [1, np.nan, 2, 8, 9], "y": [1, 2, 3, 4, 5]}, list("abcde"))
    fit = pcakm.kmeans(table, 2)
    assert fit.labels.equals(pd.Series([1, None, 1, 2, 2], list("abcde"), "Int64"))
    assert "1 of 5 rows" in words(fit)


def test_a_column_of_almost_all_gaps(iris):
    table = iris.assign(extra=iris["Sepal.Length"][:10])
    fit = pcakm.kmeans(table, 3)
    assert "'extra' (almost all gaps)" in words(fit)
    assert fit.labels.equals(pcakm.kmeans(iris, 3).labels)
    with pytest.raises(pcakm.InputError, match="'extra' is almost all gaps"):
        pcakm.kmeans(table, 3, columns=["Petal.Width", "extra"])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.DataFrame({"a": [1, 2, 3], "b": [1, -np.inf, 3]}), "'b' has an infinite value"),
        (pd.DataFrame({"a": []}), "empty"),
        (pd.DataFrame(), "empty"),
        (pd.DataFrame({"a": list("xyz")}), "no numeric column"),
        (pd.DataFrame([[1, 2], [3, 5]], columns=["a", "a"]), "'a' is repeated"),
    ],
)
@pytest.mark.parametrize(
    "verb", [pcakm.search, pcakm.pca, pcakm.scale, lambda t: pcakm.kmeans(t, 2)]
)
def test_unusable_tables(table, cause, verb):
    with pytest.raises(pcakm.InputError, match=cause):
        verb(table)


def test_collapsed_mixtures_are_left_out_with_the_reason():
    fit = pcakm.gmm(np.repeat([1, 2, 3, 4, 5], [5, 10, 20, 10, 5]), range(1, 6))
    assert fit.k == 1
    assert np.isnan(fit.criteria["bic"].iloc[-1])
    assert "collapsed" in words(fit)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_mixture_is_the_same_in_other_units(iris, unit):
    table = iris.iloc[:, :4]
    fit, other = pcakm.gmm(table, range(1, 6)), pcakm.gmm(table * unit, range(1, 6))
    assert other.labels.equals(fit.labels)
    np.testing.assert_allclose(other.centers, fit.centers * unit, rtol=1e-6)


def test_em_does_not_stop_early_on_overlapping_groups():
    from scipy.stats import norm

    values = [norm.ppf((np.arange(rows) + 0.5) / rows, mean) for rows, mean in ((300, 0), (100, 2))]
    np.testing.assert_allclose(
        pcakm.gmm(np.concatenate(values), 2).proportions, [0.75, 0.25], atol=0.02
    )


def test_a_long_table_needs_no_rows_by_rows_array():
    table = blobs(70_000, 3, 3)
    pcakm.search(table[:3000], k_max=3, elbow="silhouette")
    tracemalloc.start()
    found = pcakm.search(table, k_max=3, elbow="silhouette")
    found.plot("silhouette")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_new_rows_are_matched_by_name(iris):
    fit = pcakm.kmeans(iris, 3)
    assert fit.predict(iris.iloc[:, ::-1]).equals(fit.labels)
    with pytest.raises(pcakm.InputError, match=r"no column 'Petal\.Width'"):
        fit.predict(iris.drop(columns="Petal.Width"))
