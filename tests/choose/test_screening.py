"""Logarithms, fences and scaling, as a user of the search meets them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pcakm
from pcakm.choose.screening import screen
from pcakm.engine.rows import Block
from tests.choose.test_default_rule import agreement, blobs, search, text


def screened(*columns):
    values = np.array(columns, float)
    return screen(Block(values, np.ones(values.shape[1])), len(values), lambda _: None)


def gamma(skewness, rows=4000):
    return np.random.default_rng(0).gamma(4 / skewness**2, size=rows)


def test_only_a_highly_skewed_variable_that_is_not_negative_is_logged():
    yes_no = np.arange(4000) % 10 == 0
    found = screened(gamma(0.7), gamma(1.4), gamma(1.4) - 1, -gamma(1.4), yes_no)
    assert list(found.transforms) == [1]


def test_zeros_are_shifted_by_a_typical_small_value():
    counts = np.floor(gamma(2) * 10)
    assert screened(counts).transforms[0].shift == np.quantile(counts[counts > 0], 0.25)


def test_exponentiated_groups_are_found_on_a_log_scale_and_described_in_their_own_units(tmp_path):
    table = pd.DataFrame(np.exp(blobs([(0, 0), (7, 0), (3, 6)])), columns=["a", "b"])
    found = pcakm.search(table)
    assert (found.k, found.transforms.to_dict()) == (3, {"a": "log", "b": "log"})
    assert "log scale for skewness: 'a', 'b'" in text(found)
    np.testing.assert_allclose(found.centers, table.groupby(found.labels).mean())
    found.save(tmp_path / "model.json")
    model = pcakm.load(tmp_path / "model.json")
    assert model.predict(table).equals(found.labels)
    assert model.summary() == found.summary()
    assert model.predict(pd.DataFrame({"a": [0.0], "b": [0.0]})).tolist() == [found.labels[0]]


def test_a_mistyped_cell_is_named_and_costs_only_its_row():
    table = pd.DataFrame(20 + blobs([(0, 0), (8, 0)], 100), columns=["a", "b"])
    table.loc[17, "a"] = 999
    found = pcakm.search(table)
    assert (found.k, found.transforms.empty) == (2, True)
    assert found.labels.isna().to_numpy().nonzero()[0].tolist() == [17]
    assert agreement(np.arange(200) >= 100, found) > 0.97
    assert "row 17 ('a' is 999)" in text(found)


def test_k_means_alone_takes_the_columns_as_given():
    table = np.exp(blobs([(0, 0), (7, 7)]))
    table[3, 0] = -1e9
    for found in search(table, method="kmeans"), search(table, elbow="curvature"):
        assert (found.method, found.transforms.empty) == ("k-means", True)
        assert found.labels.notna().all()


@pytest.mark.parametrize(("value", "fenced"), [(2.5, False), (3.8, True)])
def test_the_fence_stands_two_ranges_beyond_the_other_values(value, fenced):
    high = screened(np.r_[np.linspace(0, 1, 500), value]).fences[0][1]
    assert (value > high) == fenced


@pytest.mark.parametrize(("rows", "k", "unlabelled"), [(4, 1, 4), (7, 2, 0)])
def test_a_few_far_rows_are_outliers_and_more_are_a_group(rows, k, unlabelled):
    found = search(np.r_[blobs([(0, 0)], 200), blobs([(-40, -40)], rows, seed=1)])
    assert (found.k, found.labels.isna().sum()) == (k, unlabelled)


@pytest.mark.parametrize(("columns", "fenced"), [(3, True), (8, False)])
def test_fences_that_would_take_many_rows_are_dropped(columns, fenced):
    values = np.random.default_rng(0).normal(size=(columns, 300))
    for column in range(columns):
        values[column, 4 * column : 4 * column + 4] = -99
    assert bool(screened(*values).fences) == fenced


def test_the_long_tails_of_a_long_table_are_labelled_and_are_no_group():
    found = search(np.random.default_rng(0).standard_t(2, (60_000, 2)), k_max=2)
    assert found.k == 1
    assert found.labels.isna().sum() <= 8


def test_only_far_rows_with_few_on_the_way_are_a_far_group():
    sample = Block(np.linspace(0, 1, 500)[None], np.ones(500))
    for on_the_way, group in (1, True), (10, False):
        far = np.r_[np.linspace(2.1, 2.9, on_the_way), np.linspace(4, 5, 10)]
        found = screen(sample, 1, lambda _, far=far: Block(far[None], np.ones(len(far))))
        assert (found.remote is not None) == group


@pytest.mark.parametrize(
    ("columns", "widest", "scaled"), [(70, 6, False), (70, 16, True), (35, 1, True)]
)
def test_only_a_wide_table_of_one_unit_is_left_unscaled(columns, widest, scaled):
    table = np.random.default_rng(0).normal(size=(40, columns))
    table[:, 0] *= widest
    assert search(table, k_max=2).settings["scale"] == scaled
    assert search(table, k_max=2, scale=not scaled).settings["scale"] != scaled


@given(st.floats(1e-6, 1e6), st.integers(0, 100))
def test_the_screening_does_not_depend_on_the_unit(unit, seed):
    values = np.random.default_rng(seed).lognormal(size=(2, 60))
    plain, changed = screened(*values), screened(*values * unit)
    assert plain.transforms.keys() == changed.transforms.keys()
    for place, fence in plain.fences.items():
        assert changed.fences[place] == pytest.approx(np.multiply(fence, unit))
