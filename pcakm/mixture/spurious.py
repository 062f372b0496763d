"""Tells a spurious maximum of the likelihood from one that describes groups.

A component can earn any likelihood by shrinking onto a few rows, or onto a repeated value
(McLachlan and Peel 2000, section 3.10).
"""

import math

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.mixture.kernels.layout import MASS, OWN, VARIANCE
from pcakm.mixture.run import Fault, Run
from pcakm.mixture.tiles import Tiles

_HANDFUL, _SPARE_ROWS = 5, 3  # a component needs this many rows, and this many beyond its fewest
# Among some hundreds of rows, chance lines up a few times the fewest this much closer than others.
_FEW, _THIN = 5, 1e-3
# With gaps, rounding stalls a collapse once the others leave about 1e-9 of a column's variance.
_FLAT = 1e-7
_SHRUNK = 0.1  # a column that is nearly all one value is no finer for a component than for all


class Judge:
    """Knows how finely each column of a table was recorded."""

    def __init__(self, tiles: Tiles) -> None:
        self._mass, self._has_gaps = tiles.mass, tiles.has_gaps
        numeric = tiles.block.columns[: tiles.width]
        self._floors = np.array([_floor(column, tiles.block.weights) for column in numeric])

    def fault(self, run: Run) -> Fault:
        if self._has_gaps and not run.fault:
            variances = run.best[:, VARIANCE, : run.width]
            if run.code[2] != "I" and (run.residual_variances < _FLAT * variances).any():
                return Fault.FLAT
        if run.fault or run.k == 1:
            return run.fault
        point, needed = run.best, run.family.rows_needed(run.width)
        if "V" in run.code[1:] and run.code[2] != "I":  # an axis can turn to suit a flat component
            needed = run.width + 1
        rows = point[:, OWN, MASS] * self._mass
        fewest = min(rows.tolist()) + 0.5  # shares of rows seldom add up to whole ones
        if fewest < max(_HANDFUL, needed + _SPARE_ROWS):
            return Fault.HANDFUL
        narrow = point[:, VARIANCE, : run.width] < self._floors
        if np.count_nonzero(narrow) and (run.code[1] != "I" or narrow.all(axis=1).any()):
            return Fault.TIES
        if fewest < _FEW * needed:
            residuals = run.residual_variances
            if (residuals[rows < _FEW * needed] < _THIN * _medians(residuals)).any():
                return Fault.HANDFUL
        return Fault.NONE


def _medians(rows: Floats) -> Floats:
    """np.median takes ten times as long on so few."""
    ordered, middle = np.sort(rows, axis=0), len(rows) // 2
    return (ordered[middle] + ordered[-1 - middle]) / 2


def _floor(column: Floats, weights: Floats) -> float:
    """The variance under which a Gaussian gives one recorded value a probability above 1."""
    seen = ~np.isnan(column)
    values, positions = np.unique(column[seen], return_inverse=True)
    if len(values) < 2:
        return 0.0
    masses = np.bincount(positions, weights[seen])
    steps, support = np.diff(values), np.minimum(masses[1:], masses[:-1])
    order = np.argsort(steps)
    usual = steps[order[np.searchsorted(support[order].cumsum(), support.sum() / 2)]]
    variance = np.average(np.square(values - np.average(values, weights=masses)), weights=masses)
    return min(usual**2 / math.tau, _SHRUNK * variance)
