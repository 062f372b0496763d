"""The poster's start for k-means: the means of a Gaussian mixture."""

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.rows import Block
from pcakm.k_means.fit import hartigan
from pcakm.mixture.family import Family
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Run
from pcakm.mixture.tiles import Tiles

_TOLERANCE, _STEPS = 0.03, 100  # loose, because k-means moves the means again


def mixture_means(block: Block, seeds: Floats) -> Floats:
    """The means of the richest mixture that EM, started by k-means, fits without collapsing."""
    centres = hartigan(block, seeds).centres
    labels = nearest(block.columns, centres)[0]
    roomy = np.bincount(labels, block.weights).min() > len(block.columns)
    tiles = Tiles(block)
    for covariance in ("full", "spherical") if roomy else ("spherical",):
        run = Run.from_labels(tiles, labels, len(seeds), Family(covariance))
        if not run.advance(tiles, _TOLERANCE, _STEPS).fault:
            return Mixture.of(run).means
    return centres
