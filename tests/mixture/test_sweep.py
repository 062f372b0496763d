import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.stats import norm

from pcakm.engine import threads
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled, distinct, thin
from pcakm.errors import InputError
from pcakm.mixture import race as mixture_race
from pcakm.mixture import sweep as mixture_sweep
from pcakm.mixture.model import COVARIANCES, CRITERIA, fit_mixture
from pcakm.mixture.sweep import MAX_PASSES, sweep
from r_reference.bridge import run

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def block_of(rows):
    rows = np.asarray(rows, float).reshape(len(rows), -1)
    return Block(np.ascontiguousarray(rows.T), np.ones(len(rows)))


def fit(rows, ks, covariances=("full",), criterion="bic"):
    block = distinct(block_of(rows))
    return sweep(Sampled(block, block, len(rows)), ks, covariances, criterion, seed=0)


def groups(seed, sizes=(150, 100, 60), width=3, gap=6.0):
    rng = np.random.default_rng(seed)
    shapes = np.eye(width) + 0.5 * rng.normal(size=(len(sizes), width, width)) / np.sqrt(width)
    centres = gap * np.eye(len(sizes), width)
    parts = zip(sizes, shapes, centres, strict=True)
    return np.vstack([rng.normal(size=(n, width)) @ shape + centre for n, shape, centre in parts])


@dataclass
class Blocks:
    """A table in pieces, which counts its passes and sends each task through pickle."""

    blocks: list
    passes: int = 0

    def map(self, task):
        self.passes += 1
        return [pickle.loads(pickle.dumps(task))(block) for block in self.blocks]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_best_is_the_grids_least_and_has_converged(criterion):
    best, grid = fit(groups(0), [4, 1, 3], COVARIANCES, criterion)
    assert [(f.covariance, f.k) for f in grid] == [(c, k) for c in COVARIANCES for k in (4, 1, 3)]
    assert getattr(best, criterion) == min(getattr(f, criterion) for f in grid)
    assert best.converged
    assert best.k == 3 or criterion == "aic"


def test_converged_tells_the_truth():
    rows = groups(0)
    _, grid = fit(rows, range(1, 8))
    assert not all(f.converged for f in grid)
    for f in grid:
        shares, log_density = f.mixture.posterior(rows.T)
        assert f.loglik == pytest.approx(log_density.sum(), rel=1e-12)
        if f.converged:
            np.testing.assert_allclose(shares.mean(axis=1), f.mixture.proportions, atol=1e-9)


@pytest.mark.parametrize("criterion", ["bic", "icl"])
@pytest.mark.parametrize("seed", range(3))
def test_stopping_losers_early_does_not_change_the_choice(seed, criterion, monkeypatch):
    rows = groups(seed, gap=2.5)
    raced, _ = fit(rows, range(1, 6), COVARIANCES, criterion)
    monkeypatch.setattr(mixture_sweep, "_HORIZON", 10**30)
    patient, _ = fit(rows, range(1, 6), COVARIANCES, criterion)
    assert (raced.k, raced.covariance) == (patient.k, patient.covariance)


def test_one_k_gets_the_fit_that_it_has_in_a_small_grid():
    rows = groups(1, gap=4.0)
    best, _ = fit(rows, range(1, 10))
    assert fit(rows, [best.k])[0].loglik == pytest.approx(best.loglik, rel=1e-12)


def test_likert_scores_leave_collapsed_fits_out():
    best, grid = fit(np.repeat([1, 2, 3, 4, 5], [5, 10, 20, 10, 5]), range(1, 6))
    assert best.k == 1
    for f in grid[2:]:
        assert f.mixture is None
        assert "collapsed onto one value" in f.problem


@given(st.integers(0, 99), st.sampled_from([1e-60, 1e-6, 1 / 3, 2.54, 1e9, 1e60]))
def test_other_units_give_the_same_mixture_and_k(seed, unit):
    rows = groups(seed, gap=4.0)
    plain, scaled = (fit(rows * u, range(1, 5), COVARIANCES)[0].mixture for u in (1, unit))
    assert scaled.covariance == plain.covariance
    np.testing.assert_allclose(scaled.proportions, plain.proportions, atol=1e-7)
    np.testing.assert_allclose(scaled.means / unit, plain.means, atol=1e-6)
    np.testing.assert_allclose(scaled.covariances / unit**2, plain.covariances, atol=1e-6)


def test_overlapping_groups_of_300_and_100_get_their_weights():
    # Quantiles stand for draws, so that only an early stop can move the weights.
    large, small = (norm.ppf((np.arange(n) + 0.5) / n) for n in (300, 100))
    best, _ = fit(np.concatenate([large, small + 2.5]), range(1, 5))
    np.testing.assert_allclose(np.sort(best.mixture.proportions), [0.25, 0.75], atol=0.01)


@pytest.mark.parametrize("width", [1, 2, 5])
def test_one_gaussian_cloud_has_one_component(width):
    rows = np.random.default_rng(width).normal(size=(300, width))
    assert fit(rows, range(1, 10), COVARIANCES)[0].k == 1


@pytest.mark.parametrize("seed", [3, 8, 13])
def test_small_overlapping_groups_are_parted_before_large_ones_are_cut(seed):
    rng = np.random.default_rng(seed)
    parts = [
        rng.normal(size=(n, 6)) @ (np.eye(6) + 0.4 * rng.normal(size=(6, 6)))
        + 1.5 * rng.normal(size=6)
        for n in (8000, 5000, 4000, 2000, 1000)
    ]
    assert fit(np.vstack(parts), range(1, 8))[0].k == 5


def test_groups_are_found_beside_a_column_of_large_noise():
    rows = groups(0, sizes=(200, 200), width=2, gap=8.0)
    noise = np.random.default_rng(1).normal(size=len(rows))
    best, _ = fit(np.column_stack([rows, 1e6 * noise]), range(1, 5))
    np.testing.assert_allclose(best.mixture.proportions, [0.5, 0.5], atol=0.01)


@pytest.mark.parametrize("width", [3, 60])
def test_outliers_do_not_collapse_every_start(width):
    rows = groups(0, sizes=(300, 300), width=width, gap=12.0)
    rows[0, 2], rows[1, 1] = 3000, -300
    best, _ = fit(rows, [2], ["full"])
    np.testing.assert_allclose(best.mixture.proportions, [0.5, 0.5], atol=0.01)


def test_collinear_columns_are_named_with_a_remedy():
    rows = groups(0)
    rows[:, 2] = rows[:, 0] + rows[:, 1]
    with pytest.raises(InputError, match=r"collapsed: the columns are collinear\. Try"):
        fit(rows, range(1, 4), ["tied", "full"])
    assert fit(rows, range(1, 4), COVARIANCES)[0].covariance in ("spherical", "diagonal")


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(0, 3)))
def test_tiny_tables_full_of_ties_fit_or_say_why_not(rows):
    try:
        best, grid = fit(rows, range(1, 6), COVARIANCES)
    except InputError:
        assert not rows.std(axis=0).any()
        return
    assert np.isfinite(best.bic)
    for f in grid:
        assert bool(f.problem) == (f.mixture is None) == np.isnan(f.bic)


def test_the_thread_count_does_not_matter(monkeypatch):
    monkeypatch.setattr(mixture_race, "_COSTLY_CELLS", 0)
    rows, grids = groups(0, sizes=(3000, 2000, 500), gap=3.0), []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        grids.append(pickle.dumps(fit(rows, range(1, 5), COVARIANCES)[1]))
    assert grids[0] == grids[1]


def test_a_table_that_is_not_held_takes_few_passes_to_the_same_fit():
    rows = groups(0, sizes=(30_000, 20_000, 10_000), gap=4.0)
    table = Blocks([block_of(part) for part in np.array_split(rows, 7)])
    table.blocks.append(Block(np.empty((3, 0)), np.empty(0)))
    sampled = Sampled(table, thin(block_of(rows), 5000, 0), len(rows))
    best, grid = sweep(sampled, range(1, 6), ["diagonal", "full"], "bic", 0)

    assert table.passes <= MAX_PASSES
    assert (best.k, best.covariance, best.converged) == (3, "full", True)
    for f in grid:
        loglik = f.mixture.posterior(rows.T)[1].sum()
        assert f.bic == pytest.approx(f.parameters * np.log(len(rows)) - 2 * loglik, rel=1e-12)
    labels = best.mixture.posterior(rows.T)[0].argmax(axis=0)
    assert best.loglik == pytest.approx(
        fit_mixture(block_of(rows), labels, 3, "full").loglik, abs=0.1
    )


@pytest.mark.r
@pytest.mark.parametrize("table", ["iris[1:4]", "faithful", "quakes", "trees"])
def test_the_best_bic_is_no_worse_than_mclusts(table):
    theirs = run(f"""
        suppressMessages(library(mclust))
        x <- as.matrix({table})
        values <- mclustBIC(x, 1:9, c("VII", "VVI", "EEE", "VVV"), verbose = FALSE)
        list(x = x, bic = -max(values, na.rm = TRUE))
    """)
    best, _ = fit(theirs["x"], range(1, 10), COVARIANCES)
    assert best.bic <= theirs["bic"][0] * (1 + 5e-4)
