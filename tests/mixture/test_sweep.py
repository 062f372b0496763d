import pickle
import tracemalloc
from dataclasses import dataclass
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.stats import norm

from pcakm.engine import threads
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled, distinct, thin_standardised
from pcakm.mixture import run as run_module
from pcakm.mixture.criteria import CRITERIA
from pcakm.mixture.family import MODELS, Family, contains
from pcakm.mixture.run import Fault, Run
from pcakm.mixture.sweep import sweep
from r_reference.bridge import run
from tests.mixture.making import block_of, groups, tiles_of, with_gaps

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
FOUR = ("VII", "VVI", "EEE", "VVV")


def fit(rows, ks, models=("VVV",), criterion="bic"):
    block = distinct(block_of(rows))
    return sweep(Sampled(block, block, len(rows)), (), ks, [*map(Family, models)], criterion, 0)


@dataclass
class Blocks:
    """A table in pieces, which sends each task through pickle."""

    blocks: list

    def map(self, task):
        return [pickle.loads(pickle.dumps(task))(block) for block in self.blocks]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_best_is_the_grids_least(criterion):
    best, grid = fit(groups(0)[0], [4, 1, 3], FOUR, criterion)
    assert [(f.covariance, f.k) for f in grid] == [(c, k) for c in FOUR for k in (4, 1, 3)]
    assert getattr(best, criterion) == min(getattr(f, criterion) for f in grid)
    assert best.k == 3 or criterion in ("aic", "sabic")


@pytest.mark.parametrize("gaps", [0.0, 0.1])
def test_a_grid_is_converged_nested_and_as_good_as_its_models_alone(gaps):
    rows = with_gaps(groups(1, gap=3.0)[0], gaps)
    _, grid = fit(rows, range(1, 6), MODELS)
    assert all(f.converged for f in grid)
    for rich, poor in permutations(grid, 2):
        if rich.k >= poor.k and contains(rich.covariance, poor.covariance):
            assert rich.loglik >= poor.loglik - 0.01
    for f in grid[3::5]:
        assert f.loglik >= fit(rows, [f.k], [f.covariance])[0].loglik - 0.01
    for f in (f for f in grid if f.mixture):
        shares, log_density = f.mixture.posterior(rows.T)
        assert f.loglik == pytest.approx(log_density.sum(), rel=1e-12)
        np.testing.assert_allclose(shares.mean(axis=1), f.mixture.proportions, atol=1e-5)
        assert 1 <= f.replicated <= f.starts


@pytest.mark.r
@pytest.mark.parametrize("table", ["attitude", "mtcars"])
def test_a_model_that_the_grid_fits_does_not_collapse_alone(table):
    rows = np.array(run(f"as.matrix({table})"))
    for row in fit(rows, range(1, 6), MODELS)[1]:
        assert not row.mixture or fit(rows, [row.k], [row.covariance])[0], row


def test_ratings_are_not_cut_into_their_values():
    best, grid = fit(np.repeat([1, 2, 3, 4, 5], [5, 10, 20, 10, 5]), range(1, 6), ["E", "V"])
    assert best.k == 1
    assert grid[-1].fault


@pytest.mark.parametrize("seed", range(3))
def test_no_component_sits_on_tied_ratings(seed):
    ratings = np.random.default_rng(seed).normal(3.5, 1.1, (400, 3)).round().clip(1, 5)
    best, grid = fit(ratings, range(1, 7), MODELS)
    assert best.mixture.covariances.diagonal(axis1=1, axis2=2).min() > 0.1
    assert best.bic == pytest.approx(np.nanmin([f.bic for f in grid]))


def test_a_handful_of_rows_never_wins():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    rows[:3] = 9 + 1e-3 * rows[:3]
    best, grid = fit(rows, range(1, 4), MODELS)
    assert (best.mixture.proportions * 200).min() >= 4.5
    assert Fault.HANDFUL in {f.fault for f in grid}


@settings(max_examples=10)
@given(st.integers(0, 99), st.sampled_from([1e-60, 1e-6, 1 / 3, 2.54, 1e9, 1e60]))
def test_other_units_give_the_same_mixture_and_k(seed, unit):
    rows = groups(seed)[0]
    plain, scaled = (fit(rows * u, range(1, 5), FOUR)[0].mixture for u in (1, unit))
    plain, scaled = (each.reordered(each.means[:, 0].argsort()) for each in (plain, scaled))
    assert scaled.family == plain.family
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
    assert fit(rows, range(1, 10), MODELS)[0].k == 1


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
    rows = groups(0, 2, sizes=(200, 200), gap=8.0)[0]
    noise = np.random.default_rng(1).normal(size=len(rows))
    best, _ = fit(np.column_stack([rows, 1e6 * noise]), range(1, 5))
    np.testing.assert_allclose(best.mixture.proportions, [0.5, 0.5], atol=0.01)


@pytest.mark.parametrize("width", [3, 60])
def test_outliers_do_not_collapse_every_start(width):
    rows, labels = groups(0, width, sizes=(300, 300), gap=0.0)
    rows[300:, :3] += 12
    rows[0, 2], rows[1, 1] = 3000, -300
    best, tiles = fit(rows, [2])[0], tiles_of(rows)
    assert not best.fault
    assert (
        best.loglik
        >= Run.from_labels(tiles, labels, 2, Family()).advance(tiles, 1e-6, 99).loglik - 0.01
    )


def test_with_gaps_a_collapse_onto_a_plane_is_given_up():
    rows, labels = groups(0, 4, sizes=(600, 400), gap=2.0)
    rows[labels == 1, 3] = rows[labels == 1, :3].sum(axis=1)
    best, grid = fit(with_gaps(rows), range(1, 4))
    assert not best.fault
    assert grid[1].fault == Fault.FLAT or grid[1].converged
    rows[:, 3] = rows[:, :3].sum(axis=1)
    best, grid = fit(with_gaps(rows), range(1, 3))
    assert best is None
    assert {each.fault for each in grid} == {Fault.FLAT}


def test_collinear_columns_are_blamed():
    rows = groups(0)[0]
    rows[:, 2] = rows[:, 0] + rows[:, 1]
    best, grid = fit(rows, range(1, 4), MODELS)
    assert best.covariance.endswith("I")
    assert {f.fault for f in grid if not f.covariance.endswith("I")} == {Fault.COLLINEAR}


@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=12),
        elements=st.sampled_from([0, 1, 2, 3, np.nan]),
    )
)
def test_tiny_tables_full_of_ties_and_gaps_fit_or_say_why_not(rows):
    rows[0] = np.nan_to_num(rows[0])
    best, grid = fit(rows, range(1, 5), ("EII", "VVI", "VEE", "EEV", "VVV"))
    assert np.isfinite(best.bic) if best else not np.nanstd(rows, axis=0).any()
    assert all(f.fault or np.isfinite(f.bic) for f in grid)


def test_the_thread_count_does_not_matter(monkeypatch):
    monkeypatch.setattr(run_module, "_COSTLY", 0)
    monkeypatch.setattr(run_module, "_CALL_WORK", 2000)
    rows, grids = groups(0, sizes=(3000, 2000, 500), gap=3.0)[0], []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        grids.append([(f.loglik, f.icl) for f in fit(rows, range(1, 4), FOUR)[1]])
    np.testing.assert_array_equal(*grids)


def test_a_table_that_is_not_held_converges_to_the_same_fit():
    rows = with_gaps(groups(0, sizes=(30_000, 20_000, 10_000), gap=4.0)[0], 0.05)
    table = Blocks([block_of(part) for part in np.array_split(rows, 7)])
    table.blocks.append(Block(np.empty((3, 0)), np.empty(0)))
    sampled = Sampled(table, thin_standardised(block_of(rows), 5000, 0), len(rows))
    best, grid = sweep(sampled, (), range(1, 6), [Family("VVI"), Family("VVV")], "bic", 0)

    assert (best.k, best.covariance) == (3, "VVV")
    for f in grid:
        loglik = f.mixture.posterior(rows.T)[1].sum()
        assert f.converged
        assert f.bic == pytest.approx(f.parameters * np.log(len(rows)) - 2 * loglik, rel=1e-12)
    assert best.loglik == pytest.approx(fit(rows, [3])[0].loglik, abs=0.1)


def test_a_long_table_is_not_copied_again():
    rows = groups(0, 10, sizes=(50_000, 30_000, 20_000))[0]
    block = block_of(rows)
    job = partial(sweep, Sampled(block, block, len(rows)), (), [2, 3], [Family()], "bic", 0)
    assert job()[0].k == 3
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (0.5 + 0.2 * threads.thread_count()) * rows.nbytes


@pytest.mark.r
@pytest.mark.parametrize("table", ["iris[1:4]", "faithful"])
def test_the_grid_is_as_good_as_mclusts(table):
    theirs = run(f"""
        suppressMessages(library(mclust))
        x <- as.matrix({table})
        list(x = x, bic = -mclustBIC(x, 1:6, verbose = FALSE)[, ])
    """)
    ours = np.reshape([f.bic for f in fit(theirs["x"], range(1, 7), MODELS)[1]], (14, 6)).T
    assert np.mean((ours <= theirs["bic"] + 0.1)[np.isfinite(theirs["bic"])]) >= 0.97
