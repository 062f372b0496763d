"""Tests of whether clusters differ on a column that did not form them."""

from typing import NamedTuple

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.report.profile import Test
from pcakm.results.description.sums import Numbers

SIMULATED_TABLES = 9999  # they give a p-value of 0.05 to about 0.002
_MOST_SIMULATED_ROWS = 10**6  # scipy's sampler tabulates a factorial for every row


class Outcome(NamedTuple):
    test: Test
    statistic: float
    effect: float
    p: float


def compare_means(numbers: Numbers) -> Outcome:
    """Welch's (1951) analysis of variance, of one column."""
    from statsmodels.stats.oneway import anova_generic

    if len(numbers.powers) > 1:
        return _wald(numbers, Test.WALD)
    effect, rows, variances = (
        _eta_squared(numbers),
        numbers.rows[:, 0],
        numbers.deviations[:, 0] ** 2,
    )
    # Welch weighs a cluster by 1 / variance, so one that is constant calls for the pooled variance.
    test, kind = (Test.WELCH, "unequal") if _all_vary(numbers) else (Test.ANOVA, "equal")
    found = anova_generic(numbers.means[:, 0], variances, rows, use_var=kind)
    return Outcome(test, found.statistic, effect, found.pvalue)


def compare_ranks(ranks: Numbers) -> Outcome:
    """Kruskal and Wallis's (1952) test, whose statistic is n - 1 times the ranks' eta squared."""
    from scipy import stats

    if len(ranks.powers) > 1:
        return _wald(ranks, Test.RANK_WALD)
    effect = _eta_squared(ranks)
    statistic = (ranks.rows.sum() - 1) * effect
    p = stats.chi2.sf(statistic, len(ranks.rows) - 1)
    return Outcome(Test.KRUSKAL_WALLIS, statistic, effect, p)


def compare_shares(sums: Floats) -> Outcome:
    """Pearson's test of a tally's `sums`, with an exact p-value where Cochran's rule fails."""
    from scipy import stats

    table = sums[len(sums) // 2]
    statistic, p, _, expected = stats.chi2_contingency(table, correction=False)
    effect = np.sqrt(statistic / table.sum() / (min(table.shape) - 1))  # Cramér's V
    if len(sums) > 1:
        return _rao_scott(sums, statistic / table.sum(), effect)
    sparse = expected.min() < 1 or np.mean(expected < 5) > 0.2
    if not sparse or table.sum() > _MOST_SIMULATED_ROWS:
        return Outcome(Test.CHI_SQUARED, statistic, effect, p)
    counts = np.round(table).astype(np.int64)
    if table.shape == (2, 2):
        return Outcome(Test.FISHER, np.nan, effect, stats.fisher_exact(counts).pvalue)
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0)
    simulated = ((tables.rvs(SIMULATED_TABLES) - expected) ** 2 / expected).sum(axis=(1, 2))
    as_large = np.sum(simulated >= statistic * (1 - 1e-12))
    return Outcome(Test.SIMULATED, statistic, effect, (1 + as_large) / (1 + SIMULATED_TABLES))


def holm(p: Floats) -> Floats:
    """Holm's (1979) adjustment for the number of tests."""
    from statsmodels.stats.multitest import multipletests

    return multipletests(p, method="holm")[1] if len(p) else p


def _eta_squared(numbers: Numbers) -> float:
    return float(1 - numbers.moments.squares.sum() / numbers.moments.pooled().squares.sum())


def _all_vary(numbers: Numbers) -> bool:
    """Whether every cluster's values differ by more than rounding."""
    return bool((numbers.deviations > 1e-14 * np.abs(numbers.means).max()).all())


def _wald(numbers: Numbers, test: Test) -> Outcome:
    """The F test of equal weighted means, with their variances by linearisation."""
    from scipy import stats

    _, plain, squared = numbers.powers
    rows, k, means = numbers.rows.sum(), len(numbers.rows), plain.means[:, 0]
    scatter = squared.squares + squared.present * (squared.means - plain.means) ** 2
    variances = (rows / (rows - 1) * scatter / plain.present**2)[:, 0]
    differences, covariance = means[1:] - means[0], np.diag(variances[1:]) + variances[0]
    estimable = np.linalg.matrix_rank(covariance) == k - 1
    wald = differences @ np.linalg.solve(covariance, differences) if estimable else np.nan
    statistic = wald / (k - 1)
    return Outcome(test, statistic, _eta_squared(numbers), stats.f.sf(statistic, k - 1, rows - k))


def _rao_scott(sums: Floats, inertia: float, effect: float) -> Outcome:
    """Rao and Scott's (1984) second-order correction. `inertia` is Pearson's statistic over n."""
    from scipy import linalg, stats

    rows, total, (k, levels) = sums[0].sum(), sums[1].sum(), sums[1].shape
    shares, squared = sums[1].ravel() / total, sums[2].ravel() / total**2
    lean = np.outer(squared - squared.sum() * shares / 2, shares)
    covariance = rows / (rows - 1) * (np.diag(squared) - lean - lean.T)
    interactions = np.kron(linalg.helmert(k), linalg.helmert(levels))
    scaled = np.divide(interactions, shares, out=np.zeros_like(interactions), where=shares > 0)
    effects = np.linalg.pinv(scaled @ interactions.T, 1e-12) @ scaled @ covariance @ scaled.T
    freedom = np.trace(effects) ** 2 / np.trace(effects @ effects)
    statistic = inertia / np.trace(effects)
    p = stats.f.sf(statistic, freedom, freedom * (rows - 1))
    return Outcome(Test.RAO_SCOTT, statistic, effect, p)
