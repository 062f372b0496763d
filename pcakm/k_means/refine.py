"""Takes promising centres down to a local optimum on all the rows.

A round is one step of Lloyd's iteration on all the rows, then Hartigan's method on the border,
which is the rows nearest to a boundary. One round does the work of many of Lloyd's steps.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.rows import Block
from pcakm.engine.threads import run_all, turns
from pcakm.k_means.kernels import border, hartigan, lloyd

MAX_STEPS = 1000  # a guard against cycles; tables without any clusters take a few hundred
BORDER_SHARE = 0.15  # a narrower border needs more rounds, and a wider one longer sweeps
_MAX_SWEEPS = 40  # by then the boundaries have drifted out of the border
_SWEEP_WORK = 10**10  # multiplications in one call, which cannot hear Ctrl-C: about a second
_OUTLOOK = 4  # what a candidate may still gain, in multiples of what its first step gained
_UNWANTED = np.empty(0)


@dataclass(frozen=True)
class Partition:
    """The clusters formed by giving each row to the nearest of `centres`.

    Centres narrower than the table use its leading columns.
    """

    centres: Floats
    means: Floats
    masses: Floats
    cost: float  # the within-cluster sum of squares


class Clusters:
    """Rows in memory with their labels, masses and centres, which each step changes in place."""

    def __init__(self, block: Block, centres: Floats) -> None:
        self.block = block.leading(centres.shape[1])
        self.labels = np.full(len(block), lloyd.NO_LABEL, np.int16)
        self.centres, self.masses = centres.copy(), np.zeros(len(centres))

    def lloyd_step(self, closeness: Floats = _UNWANTED) -> tuple[float, float]:
        """The new cost, and what moving the centres gained. It must be the first step."""
        return lloyd.lloyd_step(*self._arrays, closeness)

    def sweep(self) -> float:
        """What one sweep of Hartigan's method over all the rows gains."""
        return hartigan.sweep(*self._arrays)[1]

    def settle(self, rows: Ints, enough: float) -> float:
        """Sweep these `rows` until a sweep gains no more than `enough`. Returns the whole gain."""
        sweeps = min(_MAX_SWEEPS, 1 + _SWEEP_WORK // (1 + len(rows) * self.centres.size))
        return border.settle(*self._arrays, rows, enough, sweeps)

    @property
    def _arrays(self) -> tuple[Floats, Floats, np.ndarray, Floats, Floats]:
        return self.block.columns, self.block.weights, self.labels, self.centres, self.masses


class _Step(NamedTuple):
    """The first half of a round."""

    clusters: Clusters
    partition: Partition
    gain: float
    border: Ints

    @classmethod
    def of(cls, clusters: Clusters) -> "_Step":
        before, closeness = clusters.centres.copy(), np.empty(len(clusters.block))
        cost, gain = clusters.lloyd_step(closeness)
        rows = (closeness > border.border_limit(closeness, BORDER_SHARE)).nonzero()[0]
        partition = Partition(before, clusters.centres.copy(), clusters.masses.copy(), cost)
        return cls(clusters, partition, gain, rows)

    def settle(self, tolerance: float) -> float:
        """The second half, and the cost after it."""
        cost = self.partition.cost
        return cost - self.clusters.settle(self.border, tolerance * cost)


def best_on_sample(sample: Block, candidates: list[Floats], tolerance: float) -> Partition:
    """Race the candidates on rows in memory, until Lloyd's step gains `tolerance` of the cost.

    One is dropped when another round as good as its last would not catch the leader.
    """
    racing, best = [Clusters(sample, centres) for centres in candidates], list[Partition]()
    for turn in turns(MAX_STEPS, "Racing"):
        steps = run_all(_Step.of, racing)
        best = [min([step.partition for step in steps] + best, key=lambda each: each.cost)]
        steps = [step for step in steps if step.gain > tolerance * step.partition.cost]
        if turn == 0:
            steps = [s for s in steps if s.partition.cost - _OUTLOOK * s.gain <= best[0].cost]
        costs = run_all(lambda step: step.settle(tolerance), steps)
        lead = min([best[0].cost, *costs])
        racing = [
            step.clusters
            for step, cost in zip(steps, costs, strict=True)
            if cost - (step.partition.cost + step.gain - cost) <= lead
        ]
        if not racing:
            break
    return best[0]


def cost_about(block: Block, centres: Floats) -> float:
    """The rows' sum of squares about their nearest centres."""
    return float(nearest(block.columns, centres)[1] @ block.weights)
