import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from pcakm.engine.rows import Block
from pcakm.mixture.em import expectation, from_labels
from pcakm.mixture.model import COVARIANCES, Mixture, fit_mixture
from r_reference.bridge import run

seeds = st.integers(0, 2**32 - 1)
kinds = st.sampled_from(COVARIANCES)


def block_of(rows, weights=None):
    rows = np.asarray(rows, float).reshape(len(rows), -1)
    weights = np.ones(len(rows)) if weights is None else np.asarray(weights, float)
    return Block(np.ascontiguousarray(rows.T), weights)


def groups(seed, width, sizes=(150, 100, 60), gap=3.0):
    """Overlapping, correlated groups along the first column, and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    shapes = np.eye(width) + 0.3 * rng.normal(size=(len(sizes), width, width)) / np.sqrt(width)
    rows = np.einsum("ia,iab->ib", rng.normal(size=(len(labels), width)), shapes[labels])
    rows[:, 0] += gap * labels
    return rows, labels


def log_terms(mixture, rows):
    parts = zip(mixture.proportions, mixture.means, mixture.covariances, strict=True)
    return np.array([np.log(p) + multivariate_normal(m, c).logpdf(rows) for p, m, c in parts])


def mclust(rows, labels, covariance):
    names = "VVEV" if rows.shape[1] == 1 else ("VII", "VVI", "EEE", "VVV")
    return run(
        """
        suppressMessages(library(mclust))
        n <- nrow(x); d <- ncol(x); k <- max(labels)
        control <- emControl(tol = c(1e-15, 1e-15), itmax = c(1e5, 1e5))
        fit <- list(z = unmap(labels))
        # me() stops on the log-likelihood, which settles while parameters are 1e-6 short.
        for (again in 1:100) fit <- me(drop(x), model, fit$z, control = control)
        variance <- fit$parameters$variance
        value <- -bic(model, fit$loglik, n, d, k)
        list(
          loglik = fit$loglik, bic = value, icl = value - 2 * sum(log(apply(fit$z, 1, max))),
          free = nMclustParams(model, d, k), status = attr(fit, "returnCode"), z = fit$z,
          proportions = fit$parameters$pro, means = matrix(fit$parameters$mean, d),
          covariances = array(if (d == 1) variance$sigmasq else variance$sigma, c(d, d, k))
        )
        """,
        x=rows,
        labels=labels + 1,
        model=names[COVARIANCES.index(covariance)],
    )


@pytest.mark.r
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("width", [1, 2, 6])
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_agrees_with_mclust_from_the_same_partition(covariance, width, weighted):
    rows, _ = groups(width, width, gap=4.0)
    labels = np.digitize(rows[:, 0], np.quantile(rows[:, 0], [1 / 3, 2 / 3]))
    counts = 1 + weighted * np.random.default_rng(0).integers(0, 3, len(rows))
    fit = fit_mixture(block_of(rows, counts), labels, 3, covariance)
    theirs = mclust(rows.repeat(counts, axis=0), labels.repeat(counts), covariance)

    assert fit.converged
    assert theirs["status"] == 0
    assert fit.parameters == theirs["free"]
    for name in ("loglik", "bic", "icl"):
        assert getattr(fit, name) == pytest.approx(theirs[name][0], rel=1e-6)
    for name in ("proportions", "means", "covariances"):
        expected = theirs[name].T
        error = np.abs(getattr(fit.mixture, name) - expected).max()
        assert error <= 1e-6 * np.abs(expected).max()
    probabilities = fit.mixture.posterior(rows.T)[0].repeat(counts, axis=1)
    np.testing.assert_allclose(probabilities.T, theirs["z"], atol=1e-5)


@pytest.mark.r
def test_icl_is_mclusts_with_the_opposite_sign():
    theirs = run("""
        suppressMessages(library(mclust))
        fit <- Mclust(faithful, 2, "VVV", control = emControl(tol = 1e-14), verbose = FALSE)
        list(x = as.matrix(faithful), labels = fit$classification, icl = icl(fit))
    """)
    fit = fit_mixture(block_of(theirs["x"]), theirs["labels"].astype(int) - 1, 2, "full")
    assert fit.icl == pytest.approx(-theirs["icl"][0], rel=1e-6)


@given(seeds, st.integers(1, 11), kinds)
def test_the_fit_and_its_posterior_follow_their_definitions(seed, width, covariance):
    rows, labels = groups(seed, width)
    weights = np.random.default_rng(seed).choice([0.5, 1.0, 2.5], len(rows))
    fit = fit_mixture(block_of(rows, weights), labels, 3, covariance, limit=6)
    terms = log_terms(fit.mixture, rows)
    probabilities, log_density = fit.mixture.posterior(rows.T)

    np.testing.assert_allclose(log_density, logsumexp(terms, axis=0), rtol=1e-11)
    np.testing.assert_allclose(probabilities, np.exp(terms - log_density), atol=1e-12)
    assert fit.loglik == pytest.approx(weights @ log_density, rel=1e-12)
    penalty = fit.parameters * np.log(weights.sum())
    assert fit.bic == pytest.approx(penalty - 2 * fit.loglik)
    assert fit.aic == pytest.approx(2 * fit.parameters - 2 * fit.loglik)
    assert fit.icl == pytest.approx(penalty - 2 * weights @ terms.max(axis=0))


@given(seeds, st.integers(1, 6), kinds)
def test_a_converged_fit_is_a_fixed_point_of_textbook_em(seed, width, covariance):
    rows, labels = groups(seed, width, gap=4.0)
    mixture = fit_mixture(block_of(rows), labels, 3, covariance).mixture
    shares = mixture.posterior(rows.T)[0]
    full = np.array([np.atleast_2d(np.cov(rows.T, aweights=s, ddof=0)) for s in shares])
    expected = {
        "spherical": np.trace(full, axis1=1, axis2=2)[:, None, None] * np.eye(width) / width,
        "diagonal": full * np.eye(width),
        "tied": [np.average(full, axis=0, weights=mixture.proportions)] * 3,
        "full": full,
    }
    np.testing.assert_allclose(mixture.proportions, shares.mean(axis=1), atol=1e-8)
    np.testing.assert_allclose(mixture.means, shares @ rows / shares.sum(1)[:, None], atol=1e-8)
    np.testing.assert_allclose(mixture.covariances, expected[covariance], atol=1e-8)


@given(seeds, kinds)
def test_acceleration_never_lowers_the_likelihood(seed, covariance):
    block = block_of(groups(seed, 2, gap=1.0)[0])
    climb = from_labels(block, np.arange(len(block)) % 4, 4, covariance)
    logliks = []
    for _ in range(60):
        climb.run(block, 0.0, 1)
        logliks.append(climb.loglik)
    assert np.diff(logliks).min() > -1e-9


@given(seeds, kinds, st.integers(1, 309))
def test_block_sums_add_up(seed, covariance, cut):
    rows, labels = groups(seed, 3)
    factors = from_labels(block_of(rows), labels, 3, covariance).factors
    parts = [expectation(factors, block_of(part)) for part in (rows[:cut], rows[cut:])]
    whole = expectation(factors, block_of(rows))
    for added, expected in zip(parts[0].plus(parts[1]), whole, strict=True):
        np.testing.assert_allclose(added, expected, atol=1e-9)


@pytest.mark.parametrize("covariance", ["diagonal", "tied", "full"])
def test_columns_may_have_very_different_scales(covariance):
    rows, labels = groups(0, 3)
    units = np.array([1e-12, 1.0, 1e12])
    plain = fit_mixture(block_of(rows), labels, 3, covariance)
    scaled = fit_mixture(block_of(rows * units), labels, 3, covariance)
    assert scaled.converged
    assert scaled.loglik == pytest.approx(plain.loglik, rel=1e-12)
    np.testing.assert_allclose(scaled.mixture.means / units, plain.mixture.means, atol=1e-7)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_tight_clusters_far_apart_are_no_collapse(covariance):
    rows, labels = groups(0, 2, sizes=(200, 200, 200), gap=3.0)
    rows = 1e-3 * rows + 1e6 * (labels == 2)[:, None] - 4e5
    fit = fit_mixture(block_of(rows), labels, 3, covariance)
    assert fit.converged
    variances = fit.mixture.covariances.diagonal(axis1=1, axis2=2)
    assert ((variances > 2e-7) & (variances < 5e-6)).all()


def test_a_loose_tolerance_or_a_limit_stops_early():
    rows, labels = groups(0, 2, gap=2.0)
    tight = fit_mixture(block_of(rows), labels, 3, "full")
    loose = fit_mixture(block_of(rows), labels, 3, "full", tolerance=0.03)
    cut = fit_mixture(block_of(rows), labels, 3, "full", limit=3)
    assert loose.converged
    assert loose.iterations < tight.iterations
    assert (cut.iterations, cut.converged, cut.problem) == (3, False, "")


@pytest.mark.parametrize("far", [1e3, 1e100, 1e200, -1.7e308])
def test_far_outliers_get_probabilities(far):
    rows, labels = groups(0, 3)
    mixture = fit_mixture(block_of(rows), labels, 3, "full").mixture
    probabilities, log_density = mixture.posterior(np.array([[far, 0], [-far, 0], [far, 0]]))
    np.testing.assert_allclose(probabilities.sum(axis=0), 1)
    assert np.isfinite(log_density).all()
    assert log_density[0] < -1e4 < log_density[1]


def test_posterior_checks_its_input():
    mixture = Mixture("full", np.ones(1), np.zeros((1, 2)), np.eye(2)[None])
    assert mixture.posterior(np.empty((2, 0)))[0].shape == (1, 0)
    with pytest.raises(ValueError, match="2 columns, not 3"):
        mixture.posterior(np.zeros((3, 5)))
    with pytest.raises(ValueError, match="invertible"):
        Mixture("full", np.ones(1), np.zeros((1, 2)), np.ones((1, 2, 2))).posterior(np.eye(2))


def spoil(how):
    rows, labels = groups(0, 3, sizes=(50, 50), gap=30.0)
    second = labels == 1
    if how == "collinear":
        rows[:, 2] = 0.3 * rows[:, 0] - 7 * rows[:, 1]
    elif how == "constant":
        rows[:, 1] = 0.1
    elif how == "one value":
        rows[second, 1] = 0.1
    elif how == "line or plane":
        rows[second, 1] = rows[second, 2] / 3
    elif how == "fewer than the 4 rows":
        return rows[:53], labels[:53]
    elif how == "no rows":
        labels[:] = 0
    return rows, labels


@pytest.mark.parametrize(
    ("reason", "covariance"),
    [
        ("collinear", "full"),
        ("collinear", "tied"),
        ("constant", "diagonal"),
        ("one value", "diagonal"),
        ("line or plane", "full"),
        ("fewer than the 4 rows", "full"),
        ("no rows", "tied"),
    ],
)
def test_a_collapse_gives_its_reason(reason, covariance):
    rows, labels = spoil(reason)
    fit = fit_mixture(block_of(rows), labels, 2, covariance)
    assert reason in fit.problem
    assert fit.mixture is None
    assert not fit.converged
    assert np.isnan([fit.loglik, fit.bic, fit.aic, fit.icl]).all()
