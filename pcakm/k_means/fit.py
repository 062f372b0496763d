"""The default k-means: explore on a summary, race the candidates, and finish on all the rows."""

from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.kernels.sums import move_to_means
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled
from pcakm.engine.threads import run_all, turns
from pcakm.k_means.explore import Explorer
from pcakm.k_means.kernels.hartigan import sweep
from pcakm.k_means.refine import Partition, refine

FINAL_PASSES = 6  # over a table too long to hold whole
MAX_STEPS = 1000  # over one that is held
_STILL = 1e-20  # a relative gain that only rounding can cause
_SLIGHT = 1e-7  # one that is not worth another pass over a table too long to hold
_OUTLOOK = 1.0  # what a candidate may still gain, in multiples of its last pass
_EFFORT, _ISLANDS = 5.5, 2


@dataclass(frozen=True)
class Fit:
    """Centres whose nearest rows are the clusters."""

    centres: Floats
    converged: bool = True
    repairs: int = 0  # how often an empty cluster was given a row
    exact: bool = False  # proven optimal


def best_fit(table: Sampled, k: int, seed: int) -> Fit:
    """The best `k` centres that the default effort finds."""
    explorer = Explorer(table.sample, k, seed)
    candidates = explorer.candidates(k, _EFFORT, _ISLANDS)
    if len(candidates) > 1 or not table.whole:
        candidates = [best_on_sample(table.sample, candidates, 1e-6).means]
    fit = finish(table, candidates[0])
    return Fit(fit.centres, fit.converged, exact=explorer.exact and table.whole)


def best_on_sample(sample: Block, candidates: list[Floats], tolerance: float) -> Partition:
    """Race the candidates on rows held in memory, dropping each once it cannot catch the leader."""
    settled: list[Partition] = []
    for _ in turns(MAX_STEPS, "Racing"):
        steps = run_all(
            lambda centres: refine(sample, sample, len(sample), [centres], tolerance, 1)[0],
            candidates,
        )
        settled += [step.partition for step in steps if step.settled]
        lead = min([step.promised for step in steps] + [partition.cost for partition in settled])
        candidates = [
            step.centres
            for step in steps
            if not step.settled and step.promised - _OUTLOOK * step.gain <= lead
        ]
        if not candidates:
            break
    return min(settled or [step.partition for step in steps], key=lambda partition: partition.cost)


def finish(table: Sampled, centres: Floats) -> Fit:
    """Take nearly settled `centres` to where no row wants to move, or almost, in a long table."""
    limits = (_STILL, MAX_STEPS) if table.whole else (_SLIGHT, FINAL_PASSES)
    step = refine(table.rows, table.sample, table.count, [centres], *limits)[0]
    if not table.whole:
        return Fit(step.centres, converged=step.settled)
    # A row far from any boundary can gain by a move only if it weighs much beside a cluster.
    cluster, row = step.partition.masses.min(), table.sample.weights.max()
    if step.settled and step.ratio <= (cluster - row) / (cluster + row):
        return Fit(step.centres)
    return hartigan(table.sample.leading(centres.shape[1]), step.centres)


def hartigan(block: Block, centres: Floats) -> Fit:
    """Hartigan's moves on all the rows, from the partition by nearest centre."""
    centres, masses = centres.copy(), np.empty(len(centres))
    labels = nearest(block.columns, centres)[0]
    move_to_means(block.columns, block.weights, labels, centres, masses)
    empty = int(np.sum(masses == 0))  # joining one costs nothing, so the first sweep fills it
    for _ in turns(MAX_STEPS, "Moving rows"):
        if sweep(block.columns, block.weights, labels, centres, masses)[1] == 0:
            return Fit(centres, repairs=empty)
    return Fit(centres, converged=False, repairs=empty)
