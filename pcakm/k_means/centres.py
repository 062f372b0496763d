"""The assigner of k-means: each row goes to the nearest centre."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.assigner import Assigner, Record
from pcakm.engine.kernels.distances import fill_distances, find_nearest
from pcakm.engine.rows import Block, stretches
from pcakm.engine.threads import run_all
from pcakm.k_means.explore import Explorer
from pcakm.k_means.refine import best_on_sample

_REFIT_TOLERANCE = 1e-6  # a smaller relative gain moves too few rows to change a Jaccard index


@dataclass(frozen=True)
class Centres(Assigner):
    """A row for each centre. On a tie, the earlier centre wins."""

    type: ClassVar[str] = "centres"

    centres: Floats

    @property
    def k(self) -> int:
        return len(self.centres)

    def distances(self, points: Floats) -> Floats:
        out = np.empty((self.k, points.shape[1]))
        fill_distances(points, 0, points.shape[1], np.ascontiguousarray(self.centres), out)
        return out

    def assign(self, points: Floats) -> Ints:
        labels, centres = np.empty(points.shape[1], np.int64), np.ascontiguousarray(self.centres)

        def fill(rows: range) -> None:
            own = labels[rows.start : rows.stop]
            find_nearest(points, rows.start, centres, own, np.empty(len(own)))

        run_all(fill, stretches(len(labels), centres.size))
        return labels

    def refit(self, block: Block, seed: int) -> "Centres":
        k = min(self.k, len(block))
        candidates = Explorer(block, k, seed).candidates(k)
        return Centres(best_on_sample(block, candidates, _REFIT_TOLERANCE).centres)

    def record(self) -> Record:
        return {"type": self.type, "centres": self.centres}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(np.array(record["centres"], np.float64))
