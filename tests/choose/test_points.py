"""The points that the default rule draws from a sample."""

import numpy as np
import pytest

from pcakm.choose.points import draw_points
from pcakm.engine.rows import Block


def test_a_short_continuous_table_is_taken_as_it_is():
    columns = np.random.default_rng(0).normal(size=(3, 200))
    points = draw_points(Block(columns, np.ones(200)), np.eye(3), 0)
    np.testing.assert_array_equal(points.values, columns.T)
    np.testing.assert_array_equal(points.weights, 1)


def test_a_long_table_is_capped_but_keeps_its_weight_and_far_rows():
    columns = np.random.default_rng(0).normal(size=(2, 50_000))
    columns[:, :10] += 50
    block = Block(columns, np.ones(50_000))
    points = draw_points(block, np.eye(2), 0)
    assert len(points.values) <= 2000
    assert points.weights.sum() == pytest.approx(50_000, rel=0.05)
    assert set(range(10)) <= set(points.origins)
    np.testing.assert_array_equal(points.values, draw_points(block, np.eye(2), 0).values)


def test_only_the_discrete_column_is_spread_whatever_the_rotation():
    rng = np.random.default_rng(0)
    table = np.array([rng.integers(-2, 3, 1000), rng.normal(size=1000)])
    basis = np.array([[0.6, -0.8], [0.8, 0.6]])
    points = draw_points(Block(basis.T @ table, np.ones(1000)), basis, 0)
    shifts = basis @ points.values.T - table
    assert (shifts[0].min(), shifts[0].max()) == pytest.approx((-0.5, 0.5), abs=0.01)
    np.testing.assert_allclose(shifts[1], 0, atol=1e-12)


def test_a_wide_gap_between_levels_stays_open():
    block = Block(np.array([[-6.0, -5, 5, 6]]), np.full(4, 100.0))
    points = draw_points(block, np.eye(1), 0)
    assert len(points.values) == 400
    assert np.abs(points.values).min() >= 4
