"""Small tables and strategies that many tests share."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from pcakm.engine.rows import Block


def blobs(rows, width, k, seed=0, spread=8.0):
    """Gaussian groups around random centres."""
    random = np.random.default_rng(seed)
    centres = spread * random.standard_normal((k, width))
    values = centres[random.integers(k, size=rows)] + random.standard_normal((rows, width))
    return pd.DataFrame(values, columns=[f"x{number}" for number in range(width)])


def block(values, weights=None):
    values = np.asarray(values, float)
    weights = np.ones(len(values)) if weights is None else np.asarray(weights, float)
    return Block(np.ascontiguousarray(values.T), weights)


def wcss(values, labels):
    """The within-cluster sum of squares, the plain way."""
    frame = pd.DataFrame(np.asarray(values, float))
    return float(((frame - frame.groupby(np.asarray(labels)).transform("mean")) ** 2).sum().sum())


@st.composite
def tables(draw, rows=(12, 80), width=(1, 6)):
    """Smooth, skewed or rounded tables, with or without groups. No column is constant."""
    seed, k = draw(st.integers(0, 10**6)), draw(st.integers(1, 4))
    table = blobs(draw(st.integers(*rows)), draw(st.integers(*width)), k, seed, spread=2.0)
    shape = draw(st.sampled_from([lambda x: x, np.exp, lambda x: np.round(2 * x)]))
    return shape(table) * np.random.default_rng(seed).uniform(0.5, 5, table.shape[1])
