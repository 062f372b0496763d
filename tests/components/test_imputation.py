"""Rows with gaps are placed by the values that they have."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.metrics import adjusted_rand_score

import pcakm
from tests.tables import tables


def with_gaps(table, share, seed=0):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


def test_the_filled_values_beat_the_mean_on_a_real_table(iris):
    whole = pcakm.scale(iris)
    table = with_gaps(whole, 0.15).dropna(thresh=2)
    fit = pcakm.pca(table, scale=False, impute=True)
    filled = fit.scores.to_numpy() @ fit.loadings.to_numpy().T
    filled += (table - filled).mean().to_numpy()
    truth, gaps = whole.loc[table.index].to_numpy(), table.isna().to_numpy()
    np.testing.assert_allclose(filled[~gaps], truth[~gaps], atol=1e-10)
    assert np.square(filled - truth)[gaps].mean() < 0.35 * np.square(truth)[gaps].mean()


def test_groups_survive_a_quarter_of_gaps():
    random = np.random.default_rng(0)
    groups = random.integers(3, size=600)
    centres = 5 * np.kron(np.eye(3), np.ones(2))  # ten deviations apart
    table = with_gaps(pd.DataFrame(centres[groups] + random.normal(size=(600, 6))), 0.25)
    labels = pcakm.kmeans(table, 3, impute=True).labels
    assert adjusted_rand_score(groups, labels.fillna(0)) > 0.85


@given(tables(rows=(40, 80), width=(2, 6)))
def test_a_row_needs_half_of_its_values_and_means_are_of_those_observed(whole):
    table = with_gaps(whole, 0.25)
    fit = pcakm.kmeans(table, 2, impute=True, columns=table.columns)
    assert fit.labels.notna().equals(table.notna().mean(axis=1) >= 0.5)
    assert fit.predict(table[::-1])[::-1].equals(fit.labels)
    np.testing.assert_allclose(fit.centers, table.groupby(fit.labels).mean(), atol=1e-9)
    np.testing.assert_allclose(fit.centers, fit.profile().means, atol=1e-9)


def test_a_model_of_complete_rows_places_new_rows_with_gaps(iris, tmp_path):
    fit = pcakm.kmeans(iris, 3, impute=True)
    fit.save(tmp_path / "model.json")
    new = iris.assign(**{"Petal.Length": np.nan})
    assert (pcakm.load(tmp_path / "model.json").predict(new) == fit.labels).mean() > 0.9
    assert pcakm.kmeans(iris, 3).predict(new).isna().all()


def test_the_summary_gives_each_variables_n(iris):
    iris.loc[:9, "Petal.Width"] = np.nan
    summary = pcakm.kmeans(iris, 3, impute=True).summary()
    assert "10 gaps" in " ".join(summary.split())
    rows = [line.split() for line in summary.splitlines() if line.startswith("Petal.")]
    assert [row[-1] for row in rows] == ["150", "140"]


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_columns_unit_does_not_matter(iris, unit):
    table = with_gaps(iris.iloc[:, :4], 0.2)
    plain, other = (pcakm.pca(table * [1, 1, 1, each], impute=True) for each in (1, unit))
    pd.testing.assert_frame_equal(other.scores, plain.scores, atol=1e-8)
