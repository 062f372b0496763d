"""k-means from the poster's named starts, in the full space or guided by PCA."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.kernels.draws import stream
from pcakm.engine.rows import Block
from pcakm.engine.threads import checkpoint, run_all
from pcakm.k_means.fit import Fit, hartigan
from pcakm.k_means.guide import Guide
from pcakm.k_means.kernels.seeding import k_means_plus_plus
from pcakm.k_means.lloyd import lloyd
from pcakm.k_means.refine import cost_about

INITS = ("random", "k-means++", "kkz", "gmm")
ALGORITHMS = ("hartigan", "lloyd")


@dataclass(frozen=True)
class Method:
    """One way to run k-means on a block of distinct rows."""

    block: Block
    k: int
    init: str
    algorithm: str
    zero: Floats  # the point from which KKZ measures norms
    guide: Guide | None
    mixture_means: Callable[[Block, Floats], Floats]  # turns k-means++ seeds into the "gmm" start

    def run(self, seed: int, number: int) -> Fit:
        """The run with this number."""
        if not self.guide:
            return descend(self.block, self._start(seed, number), self.algorithm)
        scores, zero = self.guide.scores, np.zeros(self.guide.space.width)
        reduced = replace(self, block=scores, zero=zero, guide=None).run(seed, number)
        return descend(self.block, self.guide.space.restore(reduced.centres), self.algorithm)

    def best(self, seed: int, nstart: int) -> Fit:
        """The best of `nstart` runs. KKZ draws nothing, so it runs once."""
        fits = run_all(
            lambda number: self.scored(seed, number),
            range(1 if self.init == "kkz" else nstart),
            "Starts",
        )
        return min(fits, key=lambda scored: scored[0])[1]

    def scored(self, seed: int, number: int) -> tuple[float, Fit]:
        """A run's sum of squares, and the run."""
        fit = self.run(seed, number)
        return cost_about(self.block, fit.centres), fit

    def _start(self, seed: int, number: int) -> Floats:
        block, k = self.block, self.k
        if self.init == "kkz":
            return kkz(block, k, self.zero)
        if self.init == "random":
            shares = block.weights / block.weights.sum()
            rows = np.random.default_rng([seed, number]).choice(len(block), k, False, shares)
            return np.ascontiguousarray(block.columns[:, rows].T)
        centres = np.empty((k, len(block.columns)))
        k_means_plus_plus(block.columns, block.weights, centres, 0, stream(seed, number))
        return self.mixture_means(block, centres) if self.init == "gmm" else centres


def kkz(block: Block, k: int, zero: Floats) -> Floats:
    """The row of largest norm, then always the row farthest from those chosen."""
    centres = [block.columns[:, nearest(block.columns, zero[None])[1].argmax()]]
    reach = np.full(len(block), np.inf)
    while len(centres) < k:
        checkpoint()
        reach = np.minimum(reach, nearest(block.columns, centres[-1][None].copy())[1])
        centres.append(block.columns[:, reach.argmax()])
    return np.array(centres)


def descend(block: Block, centres: Floats, algorithm: str) -> Fit:
    """Run one of `ALGORITHMS` from `centres` to a local optimum."""
    return (hartigan if algorithm == "hartigan" else lloyd)(block, np.ascontiguousarray(centres))
