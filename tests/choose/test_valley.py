"""The border between two clusters, against shapes whose values are known."""

import numpy as np
import pytest

from pcakm.choose.points import Points
from pcakm.choose.valley import Border


def cut_at_zero(values, weight=1.0):
    points = Points(values, np.full(len(values), weight), np.arange(len(values)))
    return Border(points, np.flatnonzero(values[:, 0] < 0), np.flatnonzero(values[:, 0] >= 0))


def bells(rows, apart, width=2):
    values = np.random.default_rng(0).normal(size=(rows, width))
    values[:, 0] += apart * (np.arange(rows) % 2 - 0.5)
    return values


def test_two_bells():
    between = cut_at_zero(bells(4000, 7))
    assert between.depth > 20
    assert between.separation == pytest.approx(7, rel=0.05)
    assert between.kurtosis == pytest.approx(3, rel=0.1)


def test_the_halves_of_one_bell():
    between = cut_at_zero(bells(20_000, 0))
    assert between.depth < 1
    assert between.separation == pytest.approx(2.24, rel=0.05)


def test_the_halves_of_a_flat_stretch():
    between = cut_at_zero(np.random.default_rng(0).uniform(-1, 1, (20_000, 2)))
    assert between.depth < 3
    assert between.separation == pytest.approx(np.sqrt(12), rel=0.05)
    assert between.kurtosis == pytest.approx(1.8, rel=0.05)


def test_many_columns_do_not_separate_arbitrary_labels():
    values = np.random.default_rng(0).normal(size=(30, 24))
    points = Points(values, np.ones(30), np.arange(30))
    assert Border(points, np.arange(15), np.arange(15, 30)).separation < 2


def test_heavier_points_are_not_more_evidence():
    values = bells(100, 4)
    assert cut_at_zero(values, 1000.0).depth == pytest.approx(cut_at_zero(values).depth)


def test_four_rows_are_not_a_cluster():
    values = bells(100, 0) - 10
    values[:4] += 100
    assert cut_at_zero(values).depth == 0
