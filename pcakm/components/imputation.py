"""Regularised iterative PCA (Josse and Husson 2012), which places a row by the values it has."""

from dataclasses import dataclass

import numpy as np

from pcakm.components.kernels.fill import fill_gaps
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.assigner import Record
from pcakm.engine.rows import Block
from pcakm.engine.space import Space
from pcakm.engine.threads import serial_blas, turns

_MOST_COMPONENTS = 10  # they span the differences between eleven groups
_SPARE = 6  # further vectors in the subspace iteration, which make the leading ones converge
_LEAST_NOISE = 0.01  # of a variable's variance; exact relations must not magnify a row's errors
_SETTLED = 3e-3  # the root mean square change of the filled values, in standard deviations
_MOST_ROUNDS = 30  # the slow last rounds move only values that the table cannot determine
_FIRST_STEPS = 4  # of the subspace iteration, before any value is filled


@dataclass(frozen=True)
class Imputer:
    """A gap's value is its conditional mean under probabilistic PCA.

    The standardised variables are taken to be W t + e, with independent standard normal scores t
    and errors e of one variance. `loadings` is W divided by that error's standard deviation, and
    `scales` are the variables' standard deviations times it.
    """

    means: Floats
    scales: Floats
    loadings: Floats  # (variables, components); with no components, a gap gets the mean

    def fill(self, columns: Floats) -> Floats:
        """The rows without gaps: a copy, unless they had none."""
        return self.expectation(columns, np.empty(0))[0]

    def expectation(self, columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The filled rows, and each variable's weighted sum of its gaps' conditional variances."""
        rows, doubts = np.flatnonzero(np.isnan(columns).any(axis=0)), np.zeros(len(columns))
        if not len(rows):
            return columns, doubts
        precision = self.loadings.T @ self.loadings + np.eye(self.loadings.shape[1])
        columns = columns.copy()
        fill_gaps(columns, rows, self.means, self.scales, self.loadings, precision, weights, doubts)
        return columns, doubts * self.scales**2

    def record(self) -> Record:
        return {"means": self.means, "scales": self.scales, "loadings": self.loadings}

    @classmethod
    def from_record(cls, record: Record) -> "Imputer":
        return cls(*(np.array(record[name], float) for name in ("means", "scales", "loadings")))


def fit_imputer(block: Block, standard: Space, owners: Ints) -> Imputer:
    """Alternate PCA of the filled rows with filling them again.

    The last dimensions measure the noise, by which the others are shrunk. Filled values vary less
    than real ones, so their conditional variances are added back, as EM would add them.

    Columns with the same number in `owners` are one category's indicators, which add up to one.
    """
    totals = (owners == np.flatnonzero(np.bincount(owners) > 1)[:, None]) * standard.scale
    totals /= np.linalg.norm(totals, axis=1, keepdims=True)
    rank = len(owners) - len(totals)
    dimensions = min(rank, len(block) - 1)
    count = min(_MOST_COMPONENTS, dimensions - 1)
    width, shares = len(block.columns), block.weights / block.weights.sum()
    if count < 1:
        return Imputer(standard.origin, standard.scale, np.empty((width, 0)))
    given = standard.project(block.columns)
    gaps = np.isnan(given)
    filled, doubts = np.nan_to_num(given), gaps @ shares
    span = np.random.default_rng(0).standard_normal((width, min(rank, count + _SPARE)))
    with serial_blas():
        for turn in turns(_MOST_ROUNDS, "Filling gaps"):
            means = filled @ shares
            root = filled - means[:, None]
            root *= np.sqrt(shares)
            for _ in range(1 if turn else _FIRST_STEPS):
                span = root @ (root.T @ span) + doubts[:, None] * span
                span = np.linalg.qr(span - totals.T @ (totals @ span))[0]
            scores = span.T @ root
            variances, axes = np.linalg.eigh(scores @ scores.T + span.T * doubts @ span)
            variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
            left = np.vdot(root, root) + doubts.sum() - variances.sum()
            noise = max(left / (dimensions - count), _LEAST_NOISE)
            loadings = span @ axes * np.sqrt(np.maximum(variances / noise - 1, 0))
            imputer = Imputer(means, np.full(width, np.sqrt(noise)), loadings)
            before, (filled, doubts) = filled, imputer.expectation(given, shares)
            doubts *= dimensions / rank  # a wide table's noise lies in fewer dimensions
            if np.square(filled[gaps] - before[gaps]).sum() <= _SETTLED**2 * gaps.sum():
                break
    return Imputer(standard.restore(means), standard.scale * imputer.scales, loadings)
