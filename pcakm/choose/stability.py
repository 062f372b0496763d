"""Hennig's (2007) bootstrap stability of each cluster."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.rows import Block
from pcakm.engine.sample import reweighted
from pcakm.engine.threads import run_all
from pcakm.k_means.explore import Explorer
from pcakm.k_means.fit import best_on_sample
from pcakm.mixture.model import fit_mixture

RESAMPLE_ROWS = 20_000
_MIXTURE_TOLERANCE = 1e-3


def resample_counts(block: Block, seed: int, number: int) -> Ints:
    """How often each row is drawn into the resample with this number."""
    mass = block.weights.sum()
    size = min(round(mass), RESAMPLE_ROWS)
    return np.random.default_rng([seed, number]).multinomial(size, block.weights / mass)


def refit(block: Block, k: int, covariance: str | None, seed: int) -> Ints:
    """The labels of k-means or, given a `covariance`, of the mixture that EM makes of them."""
    k = min(k, len(block))
    candidates = Explorer(block, k, seed).candidates(k, effort=1.0)
    labels = nearest(block.columns, best_on_sample(block, candidates, 1e-6).centres)[0]
    if covariance and (
        mixture := fit_mixture(block, labels, k, covariance, _MIXTURE_TOLERANCE).mixture
    ):
        return mixture.posterior(block.columns)[0].argmax(axis=0)
    return labels


def bootstrap_jaccard(
    block: Block, labels: Ints, k: int, covariance: str | None, resamples: int, seed: int
) -> Floats:
    """For each resample and cluster, the Jaccard similarity with the likest refitted cluster.

    It is NaN where the resample holds no row of the cluster.
    """

    def similarities(number: int) -> Floats:
        counts = resample_counts(block, seed, number)
        drawn = np.flatnonzero(counts)
        again = refit(reweighted(block, counts), k, covariance, seed)
        # A row counts once, however often it was drawn; a weight counts as that many rows.
        rows = np.minimum(counts, np.ceil(block.weights))[drawn]
        shared = np.bincount(labels[drawn] * k + again, rows, k * k).reshape(k, k)
        sizes = shared.sum(axis=1, keepdims=True)
        union = np.where(sizes > 0, sizes + shared.sum(axis=0) - shared, np.nan)
        return (shared / union).max(axis=1)

    return np.array(run_all(similarities, range(resamples), "Resampling"))
