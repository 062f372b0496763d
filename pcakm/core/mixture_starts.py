"""Starting points for EM."""

from collections.abc import Sequence

from pcakm.core.explore import explore
from pcakm.core.mixture_em import Climb, partition_parameters
from pcakm.core.rows import Block
from pcakm.kernels.distances import nearest


def start_climbs(block: Block, ks: list[int], covariances: Sequence[str], seed: int) -> list[Climb]:
    """One climb for each model, by covariance and then by k."""
    partitions = [nearest(block.columns, found[0])[0] for found in explore(block, ks, seed, 0.0)]
    mass = float(block.weights.sum())
    return [
        Climb(partition_parameters(block, labels, k, covariance), covariance, mass)
        for covariance in covariances
        for k, labels in zip(ks, partitions, strict=True)
    ]
