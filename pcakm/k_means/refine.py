"""Takes promising centres down to a local optimum on all the rows.

A round is one step of Lloyd's iteration on all the rows, then Hartigan's method on the border,
which is the rows nearest to a boundary. One round does the work of many of Lloyd's steps.
"""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Round:
    """A partition, and the better centres that its border suggests."""

    partition: Partition
    centres: Floats
    promised: float  # the next partition costs no more than this
    gain: float  # how far the cost has come down from that about the old centres
    settled: bool  # whether Lloyd's step gained no more than the tolerance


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

    def round(self, tolerance: float) -> Round:
        before, closeness = self.centres.copy(), np.empty(len(self.block))
        cost, gain = self.lloyd_step(closeness)
        partition = Partition(before, self.centres.copy(), self.masses.copy(), cost)
        if gain <= tolerance * cost:
            return Round(partition, partition.means, cost, gain, settled=True)
        rows = (closeness > border.border_limit(closeness, BORDER_SHARE)).nonzero()[0]
        del closeness
        more = self.settle(rows, tolerance * cost)
        return Round(partition, self.centres.copy(), cost - more, gain + more, settled=False)

    @property
    def _arrays(self) -> tuple[Floats, Floats, np.ndarray, Floats, Floats]:
        return self.block.columns, self.block.weights, self.labels, self.centres, self.masses


def best_on_sample(sample: Block, candidates: list[Floats], tolerance: float) -> Partition:
    """Race the candidates on rows in memory, until Lloyd's step gains `tolerance` of the cost.

    One is dropped when another round as good as its last would not catch the leader.
    """
    racing = [Clusters(sample, centres) for centres in candidates]
    settled: list[Partition] = []
    for _ in turns(MAX_STEPS, "Racing"):
        rounds = run_all(lambda clusters: clusters.round(tolerance), racing)
        settled += [last.partition for last in rounds if last.settled]
        lead = min([last.promised for last in rounds] + [partition.cost for partition in settled])
        racing = [
            clusters
            for clusters, last in zip(racing, rounds, strict=True)
            if not last.settled and last.promised - last.gain <= lead
        ]
        if not racing:
            break
    return min(settled or [last.partition for last in rounds], key=lambda partition: partition.cost)


def cost_about(block: Block, centres: Floats) -> float:
    """The rows' sum of squares about their nearest centres."""
    return float(nearest(block.columns, centres)[1] @ block.weights)
