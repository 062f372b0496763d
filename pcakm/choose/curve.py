"""What k-means explains in one space, for each k."""

from dataclasses import dataclass

from pcakm.engine.arrays import Floats
from pcakm.engine.rows import Block


@dataclass(frozen=True)
class Curve:
    """The best partitions of one space for k = 1, 2, ..., k_max."""

    name: str  # "SO", or "PC1:j"
    sample: Block  # distinct weighted rows, centred, in this space's components
    centres: list[Floats]  # rows belong to the nearest of `centres[k - 1]`
    local: Floats  # BCSS / TSS inside the space
    share: float  # the space's share of the whole table's sum of squares

    def measure(self, kind: str) -> Floats:
        """The "local" or the "global" explained variance for each k."""
        return self.local if kind == "local" else self.local * self.share
