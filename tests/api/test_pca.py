import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from statsmodels.multivariate.pca import PCA
from statsmodels.stats.weightstats import DescrStatsW

import pcakm
from tests.tables import blobs, tables, wcss


@given(tables(width=(2, 6)))
def test_eigenvalues_agree_with_statsmodels(table):
    theirs = PCA(table, standardize=True).eigenvals.to_numpy() / len(table)
    np.testing.assert_allclose(pcakm.pca(table).eigenvalues, theirs, atol=1e-10)


@given(tables())
def test_scores_and_loadings_rebuild_the_scaled_table(table):
    components = pcakm.pca(table)
    np.testing.assert_allclose(
        components.scores @ components.loadings.T, pcakm.scale(table), atol=1e-9
    )
    leading = components.loadings.apply(lambda v: v[v.abs() >= v.abs().max() - 1e-9].iloc[0])
    assert (leading > 0).all()


@pytest.mark.parametrize("scale", [True, False])
def test_a_long_table_keeps_its_small_components(scale):
    table = blobs(140_000, 4, 3) * [1e-5, 1, 1e3, 1e6] + 1e7 * np.array([0, 0, 1, 1])
    centred = (table - table.mean()).iloc[:, ::-1]
    expected = np.linalg.svd(centred / centred.std() if scale else centred, compute_uv=False)
    np.testing.assert_allclose(pcakm.pca(table, scale=scale).singular_values, expected, rtol=1e-8)


def test_a_wide_table_has_as_many_components_as_rows():
    components = pcakm.pca(np.random.default_rng(0).random((10, 30_000)))
    assert components.loadings.shape == (30_000, 10)
    assert components.eigenvalues.sum() == pytest.approx(30_000)


def test_scale_passes_over_gaps_as_r_does(penguins):
    penguins = penguins.drop(columns="year")
    penguins.loc[0, "body_mass_g"] = np.nan
    numeric = penguins.select_dtypes("number")
    pd.testing.assert_frame_equal(pcakm.scale(penguins), (numeric - numeric.mean()) / numeric.std())


def test_weighted_scaling_agrees_with_statsmodels(iris):
    numeric, weights = iris.iloc[:, :4], np.arange(150) % 4 + 1
    theirs = DescrStatsW(numeric, weights, ddof=1)
    np.testing.assert_allclose(
        pcakm.scale(iris, counts=weights), (numeric - theirs.mean) / theirs.std
    )


def test_transform_matches_columns_by_name(iris):
    components = pcakm.pca(iris)
    pd.testing.assert_frame_equal(components.transform(iris.iloc[:, ::-1]), components.scores)


def test_rules_for_the_number_of_components(iris):
    components = pcakm.pca(iris)
    assert [components.n_components(rule) for rule in (0.7, 0.8, 1, "kaiser", "parallel")] == [
        1,
        2,
        4,
        1,
        1,
    ]
    random = np.random.default_rng(0)
    factors = np.repeat(random.standard_normal((400, 3)), 4, axis=1)
    assert pcakm.pca(factors + random.standard_normal((400, 12))).n_components("parallel") == 3
    assert pcakm.pca(random.standard_normal((400, 12))).n_components("parallel") == 0


def test_ding_and_he_split_by_the_first_score(iris):
    components = pcakm.pca(iris)
    assert (components.split() == 1 + (components.scores["PC1"] > 0)).all()


@given(tables())
def test_sums_of_squares_add_up(table):
    labels = np.arange(len(table)) % 3
    sums = pcakm.sums_of_squares(table, labels)
    assert sums.wcss == pytest.approx(wcss(table, labels))
    assert sums.tss == pytest.approx(wcss(table, 0 * labels))
    assert sums.explained + sums.residual == pytest.approx(1)


def test_labels_are_aligned_and_may_be_missing(iris):
    labels = iris["Species"].where(iris.index >= 10).iloc[::-1]
    sums = pcakm.sums_of_squares(iris, labels)
    assert sums.wcss == pytest.approx(wcss(iris.iloc[10:, :4], iris["Species"][10:]))


def test_a_numeric_label_column_is_not_summed(iris):
    coded = iris.assign(Species=iris["Species"].cat.codes)
    assert pcakm.sums_of_squares(coded, coded["Species"]).wcss == pytest.approx(89.2974)


def test_labels_of_the_wrong_length(iris):
    with pytest.raises(pcakm.InputError, match="150 rows"):
        pcakm.sums_of_squares(iris, [1, 2, 3])
