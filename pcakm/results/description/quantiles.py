"""Quantiles and ranks of weighted values."""

from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats


def quantiles(values: Floats, weights: Floats, shares: Any, copies: bool = False) -> Floats:
    """The least value with each of the `shares` of the weight at or below it.

    If the weights are `copies`, interpolate between neighbouring copies, as R's `quantile` does.
    """
    if not len(values):
        return np.full(np.shape(shares), np.nan)
    order = np.argsort(values)
    values, running = values[order], np.cumsum(weights[order])

    def at(weight: Floats) -> Floats:
        return values[np.searchsorted(running[:-1], weight - 1e-12 * running[-1])]

    if not copies:
        return at(np.multiply(shares, running[-1]))
    beyond, below = np.modf(1 + np.multiply(shares, running[-1] - 1))
    return at(below) + beyond * (at(below + 1) - at(below))


def midranks(values: Floats, weights: Floats) -> Floats:
    """The weight below each value, plus half of the weight that ties with it."""
    places = np.unique(values, return_inverse=True)[1]
    tied = np.bincount(places, weights)
    return (np.cumsum(tied) - tied / 2)[places]
