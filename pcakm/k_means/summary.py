"""A few weighted points that stand for many rows: the means of the leaves of a k-d tree.

Unlike a sample, they give the exact cost of any partition that keeps each leaf whole.
"""

from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.sums import cluster_means
from pcakm.engine.rows import Block
from pcakm.engine.sample import thin
from pcakm.k_means.kernels.kd_tree import find_leaves, grow_tree
from pcakm.k_means.refine import cost_about

# Half as many leaves miss the best optimum of heavy-tailed tables. A power of two would be slow,
# because all the columns would then compete for the same lines of the processor's cache.
_LEAVES, _LEAVES_PER_CLUSTER = 1000, 50
_ROWS_PER_LEAF = 8  # the tree is grown on a sample of this size, and then takes every row


@dataclass(frozen=True)
class Summary:
    leaves: Block
    total: float  # the rows' sum of squares
    hidden: float  # the part of it that lies inside the leaves

    @classmethod
    def if_long(cls, block: Block, k: int, seed: int) -> "Summary | None":
        """A summary fine enough for `k` clusters, if that is under half the size of the block."""
        count = max(_LEAVES, _LEAVES_PER_CLUSTER * k)
        if len(block) <= 2 * count:
            return None
        leaves = _leaf_means(block, thin(block, _ROWS_PER_LEAF * count, seed), count)
        total, between = (cost_about(each, leaves.mean[None]) for each in (block, leaves))
        return cls(leaves, total, max(total - between, 0.0))

    def residual(self, centres: Floats) -> float:
        """The share of the sum of squares that `centres` leave, with each leaf kept whole."""
        return (cost_about(self.leaves, centres) + self.hidden) / self.total if self.total else 1.0


def _leaf_means(block: Block, sample: Block, count: int) -> Block:
    axes, children = np.empty((2, 2 * count - 1), np.int64)
    cuts = np.empty(len(axes))
    nodes = grow_tree(np.ascontiguousarray(sample.columns.T), sample.weights, axes, cuts, children)
    places = np.zeros(len(block), np.int64)
    find_leaves(block.columns, axes, cuts, children, places)
    means, masses = cluster_means(block.columns, block.weights, places, nodes)
    return Block(np.ascontiguousarray(means[masses > 0].T), masses[masses > 0])
