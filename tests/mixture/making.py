"""Tables for the tests of mixtures, and the textbook's densities."""

import numpy as np
from scipy.stats import multivariate_normal, multivariate_t

from pcakm.engine.rows import Block
from pcakm.mixture.tiles import Tiles


def block_of(rows, weights=None):
    rows = np.asarray(rows, float).reshape(len(rows), -1)
    weights = np.ones(len(rows)) if weights is None else np.asarray(weights, float)
    return Block(np.ascontiguousarray(rows.T), weights)


def tiles_of(rows, weights=None, levels=()):
    return Tiles(block_of(rows, weights), levels)


def groups(seed, width=3, sizes=(150, 100, 60), gap=6.0):
    """Correlated groups along the first column, and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    shapes = np.eye(width) + 0.3 * rng.normal(size=(len(sizes), width, width)) / np.sqrt(width)
    rows = np.einsum("ia,iab->ib", rng.normal(size=(len(labels), width)), shapes[labels])
    rows[:, 0] += gap * labels
    return rows, labels


def with_gaps(rows, share=0.2, seed=0):
    return np.where(np.random.default_rng(seed).random(rows.shape) < share, np.nan, rows)


def log_terms(mixture, rows):
    """The log of each component's proportion times its density, by the values that a row has."""
    terms = np.repeat(np.log(mixture.proportions)[:, None], len(rows), axis=1)
    numbers = rows[:, : mixture.width]
    patterns, kinds = np.unique(~np.isnan(numbers), axis=0, return_inverse=True)
    for kind, seen in enumerate(patterns):
        own = kinds.ravel() == kind
        for c in range(mixture.k if seen.any() else 0):
            given = (
                numbers[np.ix_(own, seen)],
                mixture.means[c, seen],
                mixture.covariances[c][np.ix_(seen, seen)],
            )
            heavy = np.isfinite(mixture.freedom)
            terms[c, own] += (
                multivariate_t.logpdf(*given, mixture.freedom)
                if heavy
                else multivariate_normal.logpdf(*given)
            )
    for codes, chances in zip(rows.T[mixture.width :], mixture.level_probabilities, strict=True):
        seen = ~np.isnan(codes)
        terms[:, seen] += np.log(chances[:, codes[seen].astype(int)])
    return terms
