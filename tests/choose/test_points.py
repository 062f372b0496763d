"""The points that the default rule draws from a sample."""

import numpy as np
import pytest

from pcakm.choose.points import Observed, draw_points
from pcakm.engine.rows import Block


def points(columns, weights=None, remote=None):
    columns = np.array(columns, float)
    sample = Block(columns, np.ones(columns.shape[1]) if weights is None else weights)
    return draw_points(Observed(sample, (), np.nan_to_num, remote))


def test_a_short_continuous_table_is_taken_as_it_is():
    columns = np.random.default_rng(0).normal(size=(3, 700))
    drawn = points(columns)
    np.testing.assert_array_equal(drawn.smooth, columns)
    np.testing.assert_array_equal(drawn.weights, 1)


def test_a_long_table_is_capped_and_its_far_groups_are_few_beside_it():
    columns = np.random.default_rng(0).normal(size=(2, 4000))
    drawn = points(columns, remote=Block(columns[:, :500] + 50, np.ones(500)))
    assert len(drawn) < 2000
    assert 0.03 < (drawn.rows[0] > 25).mean() < 0.07


def test_only_the_discrete_column_is_spread():
    rng = np.random.default_rng(0)
    table = np.array([rng.integers(-2, 3, 1000), rng.normal(size=1000)])
    shifts = points(table).smooth - table
    assert (shifts[0].min(), shifts[0].max()) == pytest.approx((-0.5, 0.5), abs=0.01)
    np.testing.assert_array_equal(shifts[1], 0)


def test_a_wide_gap_between_levels_stays_open():
    drawn = points([[-6, -5, 5, 6]], np.full(4, 100.0))
    assert len(drawn) == 400
    assert np.abs(drawn.smooth).min() >= 4


def test_heaps_on_round_numbers_are_spread_as_far_as_the_next_heaps():
    heights = np.r_[np.repeat(np.arange(60.0, 67), 12), np.arange(60.1, 66, 0.2)]
    shifts = (points([heights]).smooth - heights)[0]
    assert np.abs(shifts[:84]).max() > 0.4
    assert np.abs(shifts[84:]).max() < 0.11


@pytest.mark.parametrize(("heaps", "copies"), [(2, 40), (7, 4)])
def test_a_few_or_slight_heaps_are_ordinary_levels(heaps, copies):
    values = np.r_[np.repeat(np.arange(heaps), copies), np.arange(0.1, 6, 0.2)]
    assert np.abs(points([values]).smooth - values).max() < 0.11


def test_repeats_count_as_observations_only_on_a_grid_that_forces_them():
    rng = np.random.default_rng(0)
    ratings = np.unique(rng.integers(1, 6, (3, 40)), axis=1)
    assert len(points(ratings, np.full(ratings.shape[1], 3.0))) == 3 * ratings.shape[1]
    assert len(points(rng.normal(size=(2, 40)), np.full(40, 3.0))) == 40


def test_a_gap_takes_the_value_of_a_similar_row():
    first = np.arange(40.0)
    second = np.where(first % 5 == 2, np.nan, 100 * (first >= 20) + first)
    filled = points([first, second]).filled[1]
    assert set(filled) <= set(second)
    np.testing.assert_allclose(filled, 100 * (first >= 20) + first, atol=1)
