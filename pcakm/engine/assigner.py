"""What turns encoded rows into clusters."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.rows import Block

Record = dict[str, Any]  # text, numbers, arrays, lists and other records, which JSON can hold


class Placement(NamedTuple):
    """How each row sits among the clusters, which are numbered from 0."""

    runner_up: Ints  # -1 if there is one cluster
    certainty: Floats  # from 0 to 1
    distance: Floats  # to the row's own cluster


class Assigner(ABC):
    """A fitted rule that gives each point a cluster. Points are stored by column."""

    @property
    @abstractmethod
    def k(self) -> int:
        """The number of clusters."""

    @abstractmethod
    def distances(self, points: Floats) -> Floats:
        """The squared distance of each point from each cluster, with shape (k, rows)."""

    @abstractmethod
    def refit(self, block: Block, seed: int) -> "Assigner":
        """An assigner of the same kind and k, fitted afresh to other points."""

    @abstractmethod
    def record(self) -> Record:
        """What a saved model holds of it. The field "type" names the class that reads it."""

    def assign(self, points: Floats) -> Ints:
        """Each point's cluster, from 0."""
        return self.distances(points).argmin(axis=0)

    def place(self, points: Floats) -> Placement:
        """Certainty is 0 on the border with the runner-up, and 1 at the cluster's centre."""
        distances, rows = np.sqrt(self.distances(points)), np.arange(points.shape[1])
        distances[np.isnan(distances)] = np.inf  # an empty cluster has no centre
        own = self.assign(points)
        distance = distances[own, rows]
        distances[own, rows] = np.inf
        runner_up = distances.argmin(axis=0) if self.k > 1 else np.full(len(rows), -1)
        rival = distances.min(axis=0)
        ratio = np.divide(distance, rival, out=np.ones(len(rows)), where=rival > 0)
        return Placement(runner_up, 1 - ratio, distance)

    def annotations(self, points: Floats) -> dict[str, Floats]:
        """Further columns for `augment`, each with a value for every point."""
        return {}
