"""The parts of the k-means engine, each against its definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import pcakm
from pcakm.choose.elbow import curvature, peak_k
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.moments import group_moments, merge
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled, distinct, thin
from pcakm.k_means.grid import solve_grid
from pcakm.k_means.lloyd import lloyd
from pcakm.k_means.passes import refine
from pcakm.k_means.summary import Summary
from tests.tables import blobs, block, tables, wcss


class Cut:
    """A block as a table of several."""

    def __init__(self, whole, edges):
        parts = np.split(np.arange(len(whole)), edges)
        self.blocks = [whole.take(part) for part in parts]

    def map(self, task):
        return [task(part) for part in self.blocks]


@given(tables(rows=(12, 600), width=(1, 9)))
def test_the_nearest_centre(table):
    centres = table.to_numpy()[:5] + 0.1
    distances = cdist(table, centres, "sqeuclidean")
    labels, least = nearest(block(table).columns, centres)
    np.testing.assert_allclose(least, distances.min(axis=1))
    np.testing.assert_allclose(distances[range(len(table)), labels], least)


@given(tables(), st.integers(0, 12))
def test_moments_merge_under_a_large_offset(table, edge):
    shifted, labels = table + 1e9, np.arange(len(table)) % 3
    parts = [
        group_moments(block(shifted[rows]), labels[rows], 3)
        for rows in (slice(edge), slice(edge, None))
    ]
    assert merge(parts).squares.sum() == pytest.approx(wcss(shifted - 1e9, labels), rel=1e-6)


@given(tables())
def test_distinct_rows_carry_the_weight_of_their_copies(table):
    repeated = table.to_numpy()[np.arange(3 * len(table)) ** 2 % len(table)]
    rows, counts = np.unique(repeated, axis=0, return_counts=True)
    merged = distinct(block(repeated))
    order = np.lexsort(merged.columns[::-1])
    np.testing.assert_array_equal(merged.columns.T[order], rows)
    np.testing.assert_array_equal(merged.weights[order], counts)


def test_distinct_rows_that_differ_only_in_their_last_digits():
    rows = [
        [0, 0],
        [1e20, 1e20],
        [1, 2],
        [2, 1],
        [1, 2],
        [0, 0],
        [2, 1],
        [1e20, 1],
        [1e20, 2],
        [1e20, 1],
    ]
    assert sorted(distinct(block(rows)).weights) == [1, 1, 2, 2, 2, 2]


@pytest.mark.parametrize("rows", [2100, 30_000])
def test_a_summary_splits_the_sum_of_squares_and_gives_a_far_row_its_own_leaf(rows):
    table = blobs(rows, 3, 2)
    table.iloc[0] = 300.0
    summary = Summary.if_long(block(table), 10, seed=0)
    leaves = summary.leaves
    assert leaves.weights.sum() == rows
    assert leaves.weights[leaves.columns[0] == 300].tolist() == [1]
    assert summary.total == pytest.approx(wcss(table, np.zeros(rows)))
    assert 0 < summary.hidden < 0.02 * summary.total


def test_a_thinned_table_keeps_its_mass_and_its_far_rows():
    table = blobs(50_000, 3, 2)
    table.iloc[0] = 1e4
    sample = thin(block(table), 2000, seed=0)
    assert sample.weights.sum() == pytest.approx(50_000, rel=0.1)
    assert sample.weights[sample.columns[0] == 1e4].tolist() == [1]


def test_a_pass_does_not_depend_on_where_blocks_begin():
    table = blobs(5000, 3, 4, spread=1)
    whole, starts = block(table), [table.to_numpy()[:k].copy() for k in (3, 6)]
    sample = Block(whole.columns, whole.weights)
    one = refine(Sampled(whole, sample, 5000), starts, 0.0, 3)
    several = refine(Sampled(Cut(whole, [0, 1000, 1000, 3333]), sample, 5000), starts, 0.0, 3)
    for ours, theirs in zip(one, several, strict=True):
        np.testing.assert_allclose(ours.centres, theirs.centres)
        labels = cdist(table, ours.partition.centres).argmin(axis=1)
        assert ours.partition.cost == pytest.approx(wcss(table, labels))
        assert wcss(table, cdist(table, ours.centres).argmin(axis=1)) < ours.partition.cost


def test_curvature_peaks_at_the_corner():
    bend = curvature(np.array([0, 0.3, 0.6, 0.9, 0.91, 0.92, 0.93]))
    assert (peak_k(bend), np.nanmax(bend)) == (4, 1)
    assert np.isnan(bend[[0, -1]]).all()


@pytest.mark.parametrize("width", [1, 3, 60])
def test_lloyd_on_the_border_takes_the_textbook_steps(width):
    table = np.random.default_rng(width).standard_normal((6000, width)) * 0.5 ** np.arange(width)
    centres, labels = table[:14].copy(), None
    ours = lloyd(block(table), centres).centres
    while not np.array_equal(labels, labels := cdist(table, centres).argmin(axis=1)):
        centres = np.array([table[labels == c].mean(axis=0) for c in range(len(centres))])
    np.testing.assert_allclose(ours, centres, atol=1e-12)


def test_a_small_table_has_the_same_curves_at_every_seed(iris):
    curves = [pcakm.paper.search(iris, seed=seed).local_ev for seed in range(12)]
    np.testing.assert_allclose(curves, [curves[0]] * len(curves), rtol=1e-10)
    assert curves[0].loc[10, "PC1:4"] == pytest.approx(0.9764, abs=5e-5)


def test_each_k_above_ten_extends_the_last_and_still_finds_many_groups():
    labels = np.arange(6000) % 36
    lattice = np.column_stack(np.divmod(labels, 6)) - 2.5
    table = lattice + 0.08 * np.random.default_rng(0).standard_normal(lattice.shape)
    rows = block(table - table.mean(axis=0))
    grid = solve_grid(Sampled(rows, rows, len(rows)), [1, 2], 38, seed=0)
    assert grid[2, 36].cost == pytest.approx(wcss(table, labels))
    assert (np.diff([grid[2, k].cost for k in range(1, 39)]) < 0).all()


def test_a_long_table_without_clusters_converges():
    table = np.random.default_rng(0).standard_normal((300_000, 8))
    fit = pcakm.kmeans(table, 8)
    again = cdist(table, fit.centers).argmin(axis=1)
    assert fit.converged
    assert wcss(table, again) == pytest.approx(fit.wcss, rel=1e-7)


def test_lloyd_from_given_centres_breaks_ties_as_r_does(iris):
    values, random = iris.iloc[:, :4].drop_duplicates().to_numpy(), np.random.default_rng(0)
    for _ in range(300):
        start = random.choice(values, 5, replace=False)
        ours = pcakm.kmeans(values, 5, init=start, algorithm="lloyd")
        if not ours.repairs:
            as_r = pcakm.r.kmeans(values, start, algorithm="Lloyd", iter_max=200)
            assert ours.wcss == pytest.approx(as_r.wcss)
