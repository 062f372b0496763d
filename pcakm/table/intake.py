"""What became of the user's rows and columns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcakm.engine.assigner import Record
from pcakm.table.names import restored_name
from pcakm.table.survey import Outlier


@dataclass(frozen=True)
class Intake:
    rows: int
    used: int
    incomplete: int  # rows left out for their gaps
    outliers: int  # rows left out as gross outliers
    gaps: int  # in the rows used
    set_aside: tuple[tuple[Hashable, str], ...]  # each column, and why
    weights: str | None  # the column of the weights or counts, or "" if they came as values
    counts: bool  # false for relative weights
    weight_unit: float  # the user's weights are the engine's times this
    outlying: tuple[Outlier, ...] = ()  # the first few outliers; not saved, as they are rows

    @property
    def left_out(self) -> int:
        return self.incomplete + self.outliers

    def sizes(self, masses: Any) -> Any:
        """Sums of the engine's weights as the user knows them: counts, or sums of weights."""
        if self.counts:
            return np.round(masses).astype(np.int64)
        sizes = masses * self.weight_unit
        # Whole-number weights have whole sums, which dividing by their mean has blurred.
        return np.round(sizes) if np.allclose(sizes, np.round(sizes), 1e-13, 0) else sizes

    def record(self) -> Record:
        return {
            "rows": self.rows,
            "used": self.used,
            "incomplete": self.incomplete,
            "outliers": self.outliers,
            "gaps": self.gaps,
            "set_aside": self.set_aside,
            "weights": self.weights,
            "counts": self.counts,
            "weight_unit": self.weight_unit,
        }

    @classmethod
    def from_record(cls, record: Record) -> "Intake":
        return cls(
            rows=record["rows"],
            used=record["used"],
            incomplete=record["incomplete"],
            outliers=record["outliers"],
            gaps=record["gaps"],
            set_aside=restored_name(record["set_aside"]),
            weights=record["weights"],
            counts=record["counts"],
            weight_unit=record["weight_unit"],
        )
