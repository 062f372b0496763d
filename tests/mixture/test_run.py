import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from pcakm.mixture import run as run_module
from pcakm.mixture.family import MODELS, ONE_COLUMN_MODELS, Family
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Fault, Run
from r_reference.bridge import run as in_r
from tests.mixture.making import groups, log_terms, tiles_of, with_gaps

seeds, models = st.integers(0, 2**32 - 1), st.sampled_from(MODELS)
freedoms = st.sampled_from([math.inf, 4.0, None])


def fitted(rows, labels, family, weights=None, levels=(), limit=3000):
    tiles = tiles_of(rows, weights, levels)
    return Run.from_labels(tiles, labels, labels.max() + 1, family).advance(tiles, 1e-10, limit)


@pytest.mark.r
@pytest.mark.parametrize(
    ("table", "classes", "model"),
    [
        *(("iris[1:4]", "iris$Species", model) for model in MODELS),
        *(("MASS::crabs[4:8]", "with(MASS::crabs, sp:sex)", model) for model in MODELS),
        *(("faithful[2]", "faithful[[1]] > 3", model) for model in ONE_COLUMN_MODELS),
    ],
)
def test_against_mclust_from_the_same_partition(table, classes, model):
    theirs = in_r(f"""
        suppressMessages(library(mclust))
        x <- as.matrix({table}); labels <- as.integer(factor({classes}))
        fit <- me(drop(x), "{model}", unmap(labels), control = emControl(tol = 1e-10))
        list(x = x, labels = labels, loglik = fit$loglik,
             free = nMclustParams("{model}", ncol(x), max(labels)))
    """)
    run = fitted(theirs["x"], theirs["labels"].astype(int) - 1, Family(model))
    assert run.parameters == theirs["free"][0]
    assert run.loglik >= theirs["loglik"][0] - 1e-6

    ours = Mixture.of(run)
    values = {"p": ours.proportions, "m": ours.means, "s": ours.covariances.ravel()}
    loglik = in_r("mclust_loglik(x, model, p, m, s)", x=theirs["x"], model=model, **values)
    assert run.loglik == pytest.approx(loglik[0], rel=1e-9)


@given(seeds, st.integers(1, 7), models, freedoms, st.booleans(), st.booleans())
def test_the_likelihood_and_posterior_follow_their_definitions(
    seed, width, model, freedom, gaps, categories
):
    rows, labels = groups(seed, width, gap=3.0)
    draws = np.random.default_rng(seed)
    levels = (2, 3) if categories else ()
    rows = np.column_stack([rows, *(draws.integers(count, size=len(rows)) for count in levels)])
    rows = with_gaps(rows, 0.2 * gaps, seed)
    weights = draws.choice([0.5, 1.0, 2.5], len(rows))
    run = fitted(rows, labels, Family(model, freedom), weights, levels, limit=6)
    mixture = Mixture.of(run)
    terms = log_terms(mixture, rows)
    probabilities, log_density = mixture.posterior(rows.T)

    np.testing.assert_allclose(log_density, logsumexp(terms, axis=0), atol=1e-10)
    np.testing.assert_allclose(probabilities, np.exp(terms - log_density), atol=1e-11)
    assert run.loglik == pytest.approx(weights @ log_density, rel=1e-12)


@given(seeds, models, st.sampled_from([math.inf, None]), st.booleans())
def test_a_converged_fit_is_a_peak_of_the_likelihood(seed, model, freedom, gaps):
    rows, labels = groups(seed, 3)
    rows = with_gaps(rows, 0.2 * gaps)
    run = fitted(rows, labels, Family(model, freedom))
    best, shift = Mixture.of(run), 1e-4 * np.random.default_rng(seed).normal(size=(3, 3))
    for sign in -1, 1:
        nearby = [
            replace(best, means=best.means + sign * shift),
            replace(best, covariances=best.covariances * (1 + sign * 1e-4)),
            replace(best, freedom=best.freedom * (1 + sign * 1e-3 * (best.freedom < 199))),
        ]
        assert max(each.posterior(rows.T)[1].sum() for each in nearby) <= run.loglik + 1e-10


@given(seeds, models, st.booleans())
def test_acceleration_never_lowers_the_likelihood(seed, model, gaps):
    tiles = tiles_of(with_gaps(groups(seed, 3, gap=1.0)[0], 0.1 * gaps))
    run = Run.from_labels(tiles, np.arange(len(tiles.block)) % 3, 3, Family(model))
    logliks = [run.advance(tiles, 0.0, 1).loglik for _ in range(60)]
    assert np.diff(logliks).min() > -1e-8


@given(seeds, models, freedoms, st.integers(1, 309))
def test_the_sums_of_blocks_add_up(seed, model, freedom, cut):
    rows, labels = groups(seed)
    rows = with_gaps(rows, 0.01)
    run = Run.from_labels(tiles_of(rows), labels, 3, Family(model, freedom))
    parts = [run.expect(tiles_of(part)) for part in (rows[:cut], rows[cut:])]
    np.testing.assert_allclose(sum(parts), run.expect(tiles_of(rows)), atol=1e-9)


@pytest.mark.parametrize("model", ["VEI", "VVE"])
def test_short_calls_take_the_same_steps(model, monkeypatch):
    rows, labels = groups(0, gap=3.0)
    whole = fitted(with_gaps(rows), labels, Family(model), limit=20)
    monkeypatch.setattr(run_module, "_CALL_WORK", 100)
    parted = fitted(with_gaps(rows), labels, Family(model), limit=20)
    np.testing.assert_allclose(parted.best, whole.best, atol=1e-9)


@pytest.mark.parametrize("model", ["VVI", "VVV"])
def test_gaps_moved_by_pattern_or_by_row_give_the_same_sums(model):
    rows, labels = groups(0, 8, sizes=(500, 400, 300))
    rows = with_gaps(rows)
    tiles = tiles_of(rows)
    run = Run.from_labels(tiles, labels, 3, Family(model))
    patterns = tiles.gaps(3, True, slice(None)).firsts[:, 0]
    assert patterns.min() == 0 < 1 < patterns.max()  # tiles of both kinds
    singly = sum(run.expect(tiles_of(row[None])) for row in rows)
    np.testing.assert_allclose(run.expect(tiles), singly, atol=1e-8)


def test_counts_are_copies():
    rows, labels = groups(0, gap=3.0)
    counts = np.random.default_rng(0).integers(1, 4, len(rows))
    family = Family("VEE", None)
    copied = fitted(rows.repeat(counts, axis=0), labels.repeat(counts), family)
    assert fitted(rows, labels, family, counts).loglik == pytest.approx(copied.loglik, rel=1e-12)


def test_shrinkage_adds_rows_with_the_pooled_covariance():
    rows, labels = groups(0, gap=100.0)
    sizes = np.bincount(labels)[:, None, None]
    free, shrunk = (Mixture.of(fitted(rows, labels, Family(shrinkage=s))) for s in (0, 30))
    pooled = (sizes * free.covariances).sum(axis=0) / len(rows)
    np.testing.assert_allclose(
        shrunk.covariances, (sizes * free.covariances + 30 * pooled) / (sizes + 30)
    )


@pytest.mark.parametrize("model", ["EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVV", "VVV"])
@pytest.mark.parametrize("gaps", [0.0, 0.2])
def test_columns_may_have_very_different_scales(model, gaps):
    rows, labels = groups(0)
    rows, units = with_gaps(rows, gaps), np.array([1e-12, 1.0, 1e12])
    plain, scaled = (Mixture.of(fitted(rows * u, labels, Family(model))) for u in (1, units))
    np.testing.assert_allclose(scaled.means / units, plain.means, atol=1e-7)


@pytest.mark.parametrize("model", MODELS)
def test_tight_clusters_far_apart_are_no_collapse(model):
    rows, labels = groups(0, 2, sizes=(200, 200, 200), gap=3.0)
    run = fitted(1e-3 * rows + 1e6 * (labels == 2)[:, None] - 4e5, labels, Family(model), limit=50)
    variances = Mixture.of(run).covariances.diagonal(axis1=1, axis2=2)
    assert not run.fault
    assert ((variances > 2e-7) & (variances < 5e-6)).all()


@pytest.mark.parametrize("freedom", [math.inf, 3.0])
@pytest.mark.parametrize("far", [1e3, 1e100, 1e200, -1.7e308])
@pytest.mark.parametrize("last", [0.0, np.nan])
def test_far_outliers_get_probabilities(far, freedom, last):
    mixture = Mixture.of(fitted(*groups(0), Family(freedom=freedom)))
    probabilities, log_density = mixture.posterior(np.array([[far, 0], [-far, 0], [far, last]]))
    np.testing.assert_allclose(probabilities.sum(axis=0), 1)
    assert -np.inf < log_density[0] < -30 < log_density[1]


def test_posterior_checks_its_input():
    mixture = Mixture(Family(), np.ones(1), np.zeros((1, 2)), np.eye(2)[None])
    assert mixture.posterior(np.empty((2, 0)))[0].shape == (1, 0)
    with pytest.raises(ValueError, match="2 columns, not 3"):
        mixture.posterior(np.zeros((3, 5)))
    with pytest.raises(ValueError, match="invertible"):
        replace(mixture, covariances=np.ones((1, 2, 2))).posterior(np.eye(2))


def test_a_collapse_gives_its_reason():
    rows, labels = groups(0, sizes=(50, 50), gap=30.0)
    assert fitted(rows[:53], labels[:53], Family("VVV")).fault == Fault.SPARSE
    rows[50:, 1] = rows[50:, 2] / 3
    assert fitted(rows, labels, Family("VVV")).fault == Fault.FLAT
    rows[50:, 1] = 0.1
    assert fitted(rows, labels, Family("VVI")).fault == Fault.CONSTANT
