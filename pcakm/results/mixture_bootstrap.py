"""A mixture's bootstrap test and intervals, as tables. The result imports this module."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled, distinct
from pcakm.errors import InputError
from pcakm.mixture.bootstrap import LikelihoodRatioTest, refits
from pcakm.mixture.criteria import MixtureFit
from pcakm.mixture.model import Mixture
from pcakm.mixture.sweep import sweep
from pcakm.results.model import Model
from pcakm.table.reading import with_sparse_rows
from pcakm.table.table import Table

MAX_TESTED_ROWS = 1_000_000  # each resample is a table this long
_INTERVAL_ROWS = 5_000  # more would not sharpen a standard error, only shrink it by a known factor


def likelihood_ratios(result: Any, resamples: int, seed: int) -> pd.DataFrame:
    """The test of each k of the grid. Where either model has no sound fit, the row is empty."""
    family, table = result._mixture.family, _informing(result, "lrt()")
    ks = [k for k in result.settings["k"] if k > 1]
    if not ks:
        raise InputError("lrt() tests k against k - 1, so fit a k of 2 or more, or a range.")
    if (count := table.survey.mass / table.intake.weight_unit) > MAX_TESTED_ROWS:
        raise InputError(
            f"lrt() simulates the whole table, and {count:,.0f} rows are above its limit of "
            f"{MAX_TESTED_ROWS:,}. With so many, nearly any k is significant: choose by BIC or ICL."
        )
    rows = _points(table, result._model, table.intake.used)
    if table.intake.counts:
        copies = np.diff(rows.weights.cumsum().round(), prepend=0).astype(np.int64)
        rows = Block(rows.columns.repeat(copies, axis=1), np.ones(copies.sum()))
    fits = {f.k: f for f in result._grid if f.covariance == family.covariance and not f.fault}
    if lacking := sorted({each for k in ks for each in (k - 1, k)} - fits.keys()):
        fits |= {k: _alone(rows, result._mixture, k, result.settings["seed"]) for k in lacking}
    tests = pd.DataFrame(math.nan, pd.Index(ks, name="k"), ["statistic", "p"])
    for k in ks:
        null, alternative = fits[k - 1], fits[k]
        if null.mixture and alternative.mixture and not (null.fault or alternative.fault):
            statistic = max(2 * (alternative.loglik - null.loglik), 0.0)
            test = LikelihoodRatioTest(rows, null.mixture, alternative.mixture, statistic, seed)
            tests.loc[k] = statistic, test.p_value(resamples)
    return tests


def _alone(rows: Block, like: Mixture, k: int, seed: int) -> MixtureFit:
    merged = distinct(rows)
    table = Sampled(merged, merged, len(rows))
    _, (fit,) = sweep(table, like.levels, [k], [like.family], "bic", seed)
    return fit


def intervals(result: Any, level: float, resamples: int, seed: int) -> pd.DataFrame:
    """A row per cluster and mean or level. A probability's interval is cut off at 0 and 1."""
    model, mixture, table = result._model, result._mixture, _informing(result, "intervals()")
    rows, encoding = _points(table, model, _INTERVAL_ROWS), model.encoding
    fits = refits(mixture, rows, table.intake.counts, resamples, seed)
    estimates = profiles(model, mixture)
    errors = np.full(estimates.shape, np.nan)
    if len(fits) > 1:
        share = rows.weights.sum() * table.intake.weight_unit / table.survey.mass
        errors = np.std([profiles(model, fit) for fit in fits], axis=0, ddof=1) * math.sqrt(share)
    reach = NormalDist().inv_cdf((1 + level) / 2) * errors
    ends, count = np.array([estimates - reach, estimates + reach]), len(encoding.numeric)
    ends[:, :, count:] = ends[:, :, count:].clip(0, 1)
    names = [*((name, "") for name in encoding.numeric), *encoding.level_names]
    index = pd.MultiIndex.from_tuples(
        [(cluster, *name) for cluster in model.index for name in names],
        names=["cluster", "variable", "level"],
    )
    columns = np.reshape([estimates, errors, *ends], (4, -1))
    return pd.DataFrame(columns.T, index, ["estimate", "se", "low", "high"])


def profiles(model: Model, mixture: Mixture) -> Floats:
    """A row per cluster: its means in the user's units, and then its levels' probabilities."""
    padded = np.hstack([mixture.means, np.zeros((mixture.k, len(mixture.levels)))])
    means = model.encoding.space.restore(padded)
    if mixture.levels:
        means = np.hstack([means[:, : mixture.width], *mixture.level_probabilities])
    return means[model.order]


def _informing(result: Any, purpose: str) -> Table:
    """The rows whose likelihood was maximised."""
    table = result._rows(purpose).table
    return table if result.settings["components"] else with_sparse_rows(table)


def _points(table: Table, model: Model, most: int) -> Block:
    rows = table.preview(most)[0]
    return Block(model.encoding.points(rows.columns), rows.weights)
