"""The default k-means: explore on a summary, race the candidates, and finish on all the rows."""

from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled
from pcakm.engine.threads import turns
from pcakm.k_means.explore import Explorer
from pcakm.k_means.passes import refine
from pcakm.k_means.refine import MAX_STEPS, Clusters, best_on_sample

FINAL_PASSES = 300  # a guard: real groups in a long table take two or three, and noise up to 50
_STILL = 1e-20  # a relative gain that only rounding can cause
_SLIGHT = 1e-7  # one that changes no printed digit, and is not worth a pass over a long table
_EFFORT, _ISLANDS = 5.5, 2  # enough to reach the proven optima of docs/benchmarks.md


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
        candidates = [best_on_sample(table.sample, candidates, _SLIGHT).means]
    fit = finish(table, candidates[0])
    return Fit(fit.centres, fit.converged, exact=explorer.exact and table.whole)


def finish(table: Sampled, centres: Floats) -> Fit:
    """Take nearly settled `centres` to where no row wants to move, or almost, in a long table."""
    if table.whole:
        block = table.sample.leading(centres.shape[1])
        return hartigan(block, best_on_sample(block, [centres], _STILL).means)
    last = refine(table, [centres], _SLIGHT, FINAL_PASSES)[0]
    return Fit(last.centres, converged=last.settled)


def hartigan(block: Block, centres: Floats) -> Fit:
    """Hartigan's method on all the rows, from the partition by nearest centre."""
    clusters = Clusters(block, centres)
    clusters.lloyd_step()
    empty = int(np.sum(clusters.masses == 0))  # joining one costs nothing, so a sweep fills it
    converged = any(clusters.sweep() == 0 for _ in turns(MAX_STEPS, "Moving rows"))
    return Fit(clusters.centres, converged, repairs=empty)
