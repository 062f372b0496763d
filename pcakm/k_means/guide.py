"""The PCA-guided search of Xu, Ding, Liu and Luo (2015): cluster in a few components first."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pcakm.components.pca import components, leading_span
from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.kernels.sums import move_to_means
from pcakm.engine.moments import table_moments
from pcakm.engine.rows import Block
from pcakm.engine.sample import thin
from pcakm.engine.space import Space
from pcakm.engine.threads import run_all
from pcakm.k_means.refine import Partition, best_on_sample

_LEAST_WIDTH = 64  # components; k clusters span k - 1, and few tables are cut into more
_CHEAP_VALUES = 2**19  # a short table may keep more components, up to this many scores
_SPAN_ROWS = 2048  # a sample from which the leading components are known well enough
_TOLERANCE = 2e-5  # loose, because the full width moves the centres again
_APART = 1 + 3e-5  # optima whose costs are nearer than this differ in a few rows


@dataclass(frozen=True)
class Guide:
    """A block's scores in some leading components."""

    space: Space
    scores: Block

    @classmethod
    def of(cls, block: Block, k: int) -> "Guide":
        """The first `k` components, or as many as the rank."""
        pca = components(block, table_moments(block), scale=False)
        return cls._into(pca.space.leading(min(k, pca.rank)), block)

    @classmethod
    def if_wide(cls, block: Block, seed: int) -> "Guide | None":
        """Enough components to find the clusters in, if they are under half of the columns."""
        width = min(max(_LEAST_WIDTH, _CHEAP_VALUES // len(block)), len(block))
        if len(block.columns) <= 2 * width:
            return None
        return cls._into(leading_span(thin(block, _SPAN_ROWS, seed), width, seed), block)

    @classmethod
    def _into(cls, space: Space, block: Block) -> "Guide":
        return cls(space, Block(space.project(block.columns), block.weights))

    def carry_back(self, starts: list[Floats], block: Block) -> list[Floats]:
        """The means in `block` of the different partitions that `starts` lead to in the scores."""

        def widened(end: Partition) -> Floats:
            means = np.ascontiguousarray(self.space.restore(end.means))
            labels = nearest(self.scores.columns, end.means)[0]
            move_to_means(block.columns, block.weights, labels, means, np.empty(len(means)))
            return means

        ends = run_all(lambda start: best_on_sample(self.scores, [start], _TOLERANCE), starts)
        ends.sort(key=lambda end: end.cost)
        # Passes at full width are dear, and several starts often end in one optimum.
        others = [end for last, end in pairwise(ends) if end.cost > last.cost * _APART]
        return run_all(widened, ends[:1] + others)
