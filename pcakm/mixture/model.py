"""A fitted mixture, which gives each row to its most probable component."""

import math
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import ClassVar, Self

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.assigner import Assigner, Placement, Record
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled, distinct
from pcakm.mixture.family import Family
from pcakm.mixture.grid import Grid
from pcakm.mixture.kernels.layout import CROSS, LEVEL, MASS, MEAN, OWN, TAIL, VARIANCE
from pcakm.mixture.run import Run
from pcakm.mixture.tiles import Tiles

_DESCRIBED_VALUES = 2**17  # rows times components at a time, so that the working copies stay small


@dataclass(frozen=True, eq=False)
class Mixture(Assigner):
    """`k` components in `p` numeric columns, which any columns of category codes follow.

    Within a component, the category columns are independent of each other and of the numbers.
    """

    type: ClassVar[str] = "mixture"

    family: Family
    proportions: Floats  # (k,)
    means: Floats  # (k, p)
    covariances: Floats  # (k, p, p), whatever the model; for t tails, the scale matrices
    freedom: float = math.inf
    level_probabilities: tuple[Floats, ...] = field(default=())  # (k, levels) for each column

    @classmethod
    def of(cls, run: Run) -> Self:
        """The best point of a run that has no fault."""
        point, width = run.best, run.width
        covariances = np.zeros((run.k, width, width))
        if run.code[2] != "I":
            lower = point[:, CROSS : CROSS + width, :width] * np.tri(width, k=-1)
            covariances = lower + lower.swapaxes(1, 2)
        covariances.reshape(run.k, -1)[:, :: width + 1] = point[:, VARIANCE, :width]
        ends = pairwise(accumulate(run.levels, initial=0))
        levels = [point[:, LEVEL, start:end].copy() for start, end in ends]
        tail = float(point[0, OWN, TAIL])
        freedom = run.family.freedom or (1 / tail if tail else math.inf)
        proportions, means = point[:, OWN, MASS].copy(), point[:, MEAN, :width].copy()
        return cls(run.family, proportions, means, covariances, freedom, tuple(levels))

    @property
    def k(self) -> int:
        return len(self.proportions)

    @property
    def width(self) -> int:
        return self.means.shape[1]

    @property
    def levels(self) -> tuple[int, ...]:
        return tuple(each.shape[1] for each in self.level_probabilities)

    def run(self, family: Family | None = None) -> Run:
        """A run of EM that starts here."""
        run, width = Run(family or self.family, self.k, self.width, self.levels), self.width
        point = np.zeros((self.k, CROSS + width, run.trial.shape[2]))
        point[:, OWN, MASS], point[:, OWN, TAIL] = self.proportions, 1 / self.freedom
        point[:, MEAN, :width] = self.means
        point[:, VARIANCE, :width] = self.covariances.diagonal(axis1=1, axis2=2)
        point[:, CROSS:, :width] = np.tril(self.covariances, -1)
        if self.levels:
            point[:, LEVEL, : sum(self.levels)] = np.hstack(self.level_probabilities)
        return run.start_at(point)

    def reordered(self, order: Ints) -> Self:
        """The same mixture, with its components in this order."""
        return replace(
            self,
            proportions=self.proportions[order],
            means=self.means[order],
            covariances=self.covariances[order],
            level_probabilities=tuple(each[order] for each in self.level_probabilities),
        )

    def posterior(self, points: Floats) -> tuple[Floats, Floats]:
        """Each component's probability for each row, with shape (k, rows), and the log density."""
        shares, _, log_density = self._describe(points)
        return shares, log_density

    def distances(self, points: Floats) -> Floats:
        """Mahalanobis's, by the numbers that a row has, plus the deviance of its levels."""
        return self._describe(points)[1]

    def assign(self, points: Floats) -> Ints:
        return self._describe(points)[0].argmax(axis=0)

    def place(self, points: Floats) -> Placement:
        """Certainty is the probability of the row's own cluster. Distance makes up for gaps."""
        (shares, distances, _), rows = self._describe(points), np.arange(points.shape[1])
        own = shares.argmax(axis=0)
        # Probabilities that round to 0 are told apart by distance.
        ranks = np.where(shares > 0, shares, -distances)
        ranks[own, rows] = -np.inf
        runner_up = ranks.argmax(axis=0) if self.k > 1 else np.full(len(rows), -1)
        answered = np.maximum(1 - np.isnan(points).mean(axis=0), 1 / len(points))
        return Placement(runner_up, shares[own, rows], np.sqrt(distances[own, rows] / answered))

    def annotations(self, points: Floats) -> dict[str, Floats]:
        return {"uncertainty": 1 - self._describe(points)[0].max(axis=0)}

    def refit(self, block: Block, seed: int) -> "Mixture":
        """Fitted as `gmm` would, or with one shared variance if the model collapses there."""
        block = distinct(block)
        for family in self.family, replace(self.family, covariance="EII"):
            grid = Grid(Sampled(block, block, len(block)), self.levels, [self.k], [family], seed)
            (model,) = grid.models.values()
            if model.runs:
                return Mixture.of(model.runs[-1])
        return self

    def record(self) -> Record:
        return {
            "type": self.type,
            "covariance": self.family.covariance,
            "proportions": self.proportions,
            "means": self.means,
            "covariances": self.covariances,
            "freedom": self.freedom if math.isfinite(self.freedom) else None,
            "freedom_estimated": self.family.freedom is None,
            "shrinkage": self.family.shrinkage,
            "level_probabilities": list(self.level_probabilities),
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        freedom = record["freedom"] or math.inf
        fixed = None if record["freedom_estimated"] else freedom
        family = Family(record["covariance"], fixed, record["shrinkage"])
        proportions, means = (np.array(record[name], float) for name in ("proportions", "means"))
        k, width = means.shape
        covariances = np.array(record["covariances"], float).reshape(k, width, width)
        levels = tuple(np.array(each, float) for each in record["level_probabilities"])
        return cls(family, proportions, means, covariances, freedom, levels)

    def _describe(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        if len(points) != self.width + len(self.levels):
            columns = self.width + len(self.levels)
            raise ValueError(f"The mixture has {columns} columns, not {len(points)}.")
        diagonal = self.family.code(self.width)[2] == "I"
        run = self.run(Family("VVI" if diagonal else "VVV", self.freedom))
        if run.fault:
            raise ValueError("A mixture needs positive proportions and invertible covariances.")
        rows, size = points.shape[1], max(64, _DESCRIBED_VALUES // (self.k + len(points)))
        shares, distances = np.empty((2, self.k, rows))
        log_density = np.empty(rows)
        for start in range(0, rows, size):
            part = slice(start, start + size)
            block = Block(points[:, part], np.ones(min(size, rows - start)))
            found = run.describe(Tiles(block, self.levels))
            shares[:, part], distances[:, part], log_density[part] = found
        return shares, distances, log_density
