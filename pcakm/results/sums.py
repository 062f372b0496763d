"""The split of a table's sum of squares between and within clusters."""

from dataclasses import dataclass

from pcakm.engine.arrays import Floats
from pcakm.engine.moments import Moments


@dataclass(frozen=True, eq=False)
class SumsOfSquares:
    """TSS = WCSS + BCSS, as R's `totss`, `tot.withinss` and `betweenss`."""

    _within: Floats  # by cluster
    _between: float

    @property
    def wcss(self) -> float:
        """The within-cluster sum of squares, also called inertia."""
        return float(self._within.sum())

    @property
    def bcss(self) -> float:
        """The between-cluster sum of squares."""
        return self._between

    @property
    def tss(self) -> float:
        """The total sum of squares."""
        return self.wcss + self.bcss

    @property
    def explained(self) -> float:
        """BCSS / TSS."""
        return self.bcss / self.tss if self.tss else 0.0

    @property
    def residual(self) -> float:
        """WCSS / TSS."""
        return self.wcss / self.tss if self.tss else 1.0

    def __repr__(self) -> str:
        names = "tss", "wcss", "bcss", "explained", "residual"
        return f"SumsOfSquares({', '.join(f'{name}={getattr(self, name):.6g}' for name in names)})"


def split_squares(clusters: Moments, scale: Floats, weight_unit: float) -> tuple[Floats, float]:
    """The within sums by cluster, and the between sum, once each column is divided by `scale`."""
    factors, present = weight_unit / scale**2, clusters.present
    offsets = clusters.means - clusters.means[clusters.masses.argmax()]
    offsets -= (present * offsets).sum(axis=0) / present.sum(axis=0)
    return clusters.squares @ factors, float((present * offsets**2).sum(axis=0) @ factors)
