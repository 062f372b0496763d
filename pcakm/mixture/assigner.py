"""The assigner of a mixture: each row goes to its most probable component."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.assigner import Assigner, Record
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled
from pcakm.errors import InputError
from pcakm.k_means.centres import Centres
from pcakm.mixture.model import Mixture
from pcakm.mixture.sweep import sweep


@dataclass(frozen=True)
class MostProbable(Assigner):
    """Distances are Mahalanobis's, under each component's own covariance."""

    type: ClassVar[str] = "mixture"

    mixture: Mixture

    @property
    def k(self) -> int:
        return len(self.mixture.proportions)

    def distances(self, points: Floats) -> Floats:
        offsets = points - self.mixture.means[:, :, None]
        return (offsets * np.linalg.solve(self.mixture.covariances, offsets)).sum(axis=1)

    def assign(self, points: Floats) -> Ints:
        return self.mixture.posterior(points)[0].argmax(axis=0)

    def annotations(self, points: Floats) -> dict[str, Floats]:
        return {"uncertainty": 1 - self.mixture.posterior(points)[0].max(axis=0)}

    def refit(self, block: Block, seed: int) -> Assigner:
        rows = Sampled(block, block, len(block))
        try:
            best, _ = sweep(rows, [self.k], [self.mixture.covariance], "bic", seed)
        except InputError:  # it collapses on this resample
            return Centres(self.mixture.means).refit(block, seed)
        assert best.mixture is not None
        return MostProbable(best.mixture)

    def record(self) -> Record:
        mixture = self.mixture
        return {
            "type": self.type,
            "covariance": mixture.covariance,
            "proportions": mixture.proportions,
            "means": mixture.means,
            "covariances": mixture.covariances,
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        arrays = (np.array(record[name], float) for name in ("proportions", "means", "covariances"))
        return cls(Mixture(record["covariance"], *arrays))
