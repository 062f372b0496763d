"""The few variables that best reproduce the clusters, by stepwise discriminant analysis."""

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.moments import group_moments
from pcakm.engine.rows import Block
from pcakm.engine.threads import serial_blas, turns
from pcakm.results.fitted import Fitted

SAMPLE_ROWS = 5000  # they give an accuracy to within about 0.007
MOST_VARIABLES = 10
FOLDS = 10
_CANDIDATES = 50  # the variables that best separate the clusters alone; each costs 110 fits
_RIDGE = 1e-9  # of a variable's variance; a variable may be constant within every cluster


def short_form(fitted: Fitted) -> pd.DataFrame:
    """The variables in the order of their entry, and the accuracy of each with those before it.

    Each fold chooses its variables afresh, or the choice would flatter the accuracy.
    """
    encoding, k = fitted.labeller.model.encoding, len(fitted.labeller.model.order)
    rows, labels = _sample(fitted)
    rows = Block(encoding.indicated(encoding.transformed(rows.columns)), rows.weights)
    folds, owners = np.arange(len(rows)) % FOLDS, encoding.owners
    with serial_blas():
        chosen = _Discriminant(rows, labels, k, owners).chosen if k > 1 else []
        right = np.zeros(len(chosen))
        for fold in turns(min(FOLDS, len(rows)) if chosen else 0, "Cross-validating"):
            taught, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            rule = _Discriminant(rows.take(taught), labels[taught], k, owners)
            standard = rule.standard(rows.columns[:, held])
            guesses = [rule.guess(standard, rule.chosen[: n + 1]) for n in range(len(chosen))]
            right += (np.array(guesses) == labels[held]) @ rows.weights[held]
    columns = {
        "variable": pd.array([encoding.variables[place] for place in chosen], object),
        "accuracy": right / rows.weights.sum(),
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(chosen) + 1, name="variables"))


def _sample(fitted: Fitted) -> tuple[Block, Ints]:
    """Rows in the order of their clusters, so that each fold gets its share of every cluster."""
    rows, labels = fitted.preview(SAMPLE_ROWS)
    order = np.argsort(labels, kind="stable")
    if not fitted.table.intake.counts:
        return rows.take(order), labels[order]
    running = np.cumsum(rows.weights[order])
    size = int(min(running[-1], max(SAMPLE_ROWS, len(rows))))
    copies = order[np.searchsorted(running, (np.arange(size) + 0.5) * running[-1] / size)]
    return Block(rows.columns.take(copies, axis=1), np.ones(size)), labels[copies]


class _Discriminant:
    """Linear discriminant analysis. Each step takes the variable that places most rows rightly.

    A gap gets its variable's mean, since a short form has no other answers to go by.
    """

    def __init__(self, rows: Block, labels: Ints, k: int, owners: Ints) -> None:
        moments = group_moments(rows, labels, k)
        whole = moments.pooled()
        spread = np.sqrt(whole.squares[0] / whole.masses[0])
        varies = spread > 1e-14 * np.abs(whole.means[0])
        unexplained = moments.squares.sum(axis=0)[varies] / whole.squares[0, varies]
        ranked = owners[varies][np.argsort(unexplained.round(9), kind="stable")]
        left = list(dict.fromkeys(ranked.tolist()))[:_CANDIDATES]  # the earlier wins a tie
        self._places = np.flatnonzero(np.isin(owners, left) & varies)
        self._origin, self._scale = whole.means[0, self._places], spread[self._places]
        self._columns_of = {n: np.flatnonzero(owners[self._places] == n) for n in left}

        columns, shares = self.standard(rows.columns), rows.weights / rows.weights.sum()
        clusters = group_moments(Block(columns, shares), labels, k)
        with np.errstate(divide="ignore"):
            self._log_priors, self._means = np.log(clusters.masses), clusters.means
        residuals = columns - self._means.T[:, labels]
        unbiased = len(rows) / max(len(rows) - len(np.unique(labels)), 1)
        self._covariance = unbiased * (residuals * shares) @ residuals.T
        self._covariance += _RIDGE * np.eye(len(columns))

        def accuracy(variable: int) -> float:
            return round((self.guess(columns, [*self.chosen, variable]) == labels) @ shares, 12)

        self.chosen: list[int] = []
        for _ in range(min(len(left), MOST_VARIABLES)):
            self.chosen.append(max(left, key=accuracy))
            left.remove(self.chosen[-1])

    def standard(self, columns: Floats) -> Floats:
        return np.nan_to_num((columns[self._places] - self._origin[:, None]) / self._scale[:, None])

    def guess(self, standard: Floats, variables: list[int]) -> Ints:
        """The clusters of rows, by some of their variables."""
        used = np.array([place for each in variables for place in self._columns_of[each]], int)
        means = self._means[:, used]
        slopes = np.linalg.solve(self._covariance[used][:, used], means.T)
        scores = standard[used].T @ slopes
        scores += self._log_priors - (slopes.T * means).sum(axis=1) / 2
        return scores.argmax(axis=1)
