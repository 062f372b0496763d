"""Hennig's (2007) bootstrap stability of each cluster."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.assigner import Assigner
from pcakm.engine.rows import Block
from pcakm.engine.sample import reweighted
from pcakm.engine.threads import run_all

RESAMPLE_ROWS = 20_000


def resample_counts(block: Block, seed: int, number: int) -> Ints:
    """How often each row is drawn into the resample with this number."""
    mass = block.weights.sum()
    size = min(round(mass), RESAMPLE_ROWS)
    return np.random.default_rng([seed, number]).multinomial(size, block.weights / mass)


def bootstrap_jaccard(
    block: Block, labels: Ints, assigner: Assigner, resamples: int, seed: int
) -> Floats:
    """For each resample and cluster, the Jaccard similarity with the likest refitted cluster.

    It is NaN where the resample holds no row of the cluster.
    """
    k = assigner.k

    def similarities(number: int) -> Floats:
        counts = resample_counts(block, seed, number)
        drawn = np.flatnonzero(counts)
        resample = reweighted(block, counts)
        again = assigner.refit(resample, seed).assign(resample.columns)
        # A row counts once, however often it was drawn; a weight counts as that many rows.
        rows = np.minimum(counts, np.ceil(block.weights))[drawn]
        shared = np.bincount(labels[drawn] * k + again, rows, k * k).reshape(k, k)
        sizes = shared.sum(axis=1, keepdims=True)
        union = np.where(sizes > 0, sizes + shared.sum(axis=0) - shared, np.nan)
        return (shared / union).max(axis=1)

    return np.array(run_all(similarities, range(resamples), "Resampling"))
