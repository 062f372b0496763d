"""What k-means explains in one space, for each k."""

from dataclasses import dataclass, replace

from pcakm.engine.arrays import Floats
from pcakm.engine.rows import Block

WHOLE = 0  # a space goes by its number of leading components, and the whole table by this


def space_name(space: int) -> str:
    """The paper's name for a space."""
    return "SO" if space == WHOLE else f"PC1:{space}"


@dataclass(frozen=True)
class Curve:
    """The best partitions of one space for k = 1, 2, ..., k_max."""

    space: int
    local: Floats  # BCSS / TSS inside the space
    share: float  # the space's share of the whole table's sum of squares

    @property
    def name(self) -> str:
        return space_name(self.space)

    def measure(self, kind: str) -> Floats:
        """The "local" or the "global" explained variance for each k."""
        return self.local if kind == "local" else self.local * self.share


@dataclass(frozen=True)
class FittedCurve(Curve):
    """A curve with the rows and centres behind it, which a saved model does not hold."""

    sample: Block  # distinct weighted rows, centred, in this space's components
    centres: list[Floats]  # rows belong to the nearest of `centres[k - 1]`

    def finished(self, centres: Floats, explained: float) -> "FittedCurve":
        """The curve with one of its partitions taken to convergence."""
        local, every = self.local.copy(), list(self.centres)
        local[len(centres) - 1], every[len(centres) - 1] = explained, centres
        return replace(self, local=local, centres=every)
