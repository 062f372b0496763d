"""The mixtures that a few starts for each k lead to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcakm.choose.screening import LEAST_ROWS
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.rows import Block
from pcakm.engine.threads import run_all
from pcakm.k_means.explore import Explorer
from pcakm.mixture.family import Family
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Run
from pcakm.mixture.tiles import Tiles

FREEDOM = 6.0  # of the t tails: heavy enough that stray rows need no group of their own
# One shape in several sizes has few parameters, yet follows slanting groups and tight ones.
PROPORTIONAL = Family("VEE", FREEDOM, shrinkage=2.0)
FREE = Family("VVV", FREEDOM, shrinkage=40.0)
CLASSES = Family("VVI", FREEDOM, shrinkage=10.0)  # latent classes, for a table with categories
APART = 0.08  # the overlap of two equal bells that are about 3.5 standard deviations apart
DIP = 3.0  # standard errors, which chance seldom reaches in ten candidates
WINDOW = 0.15  # of the way between two means: half a standard deviation where groups touch
_TOLERANCE, _PASSES = 0.015, 40  # EM stops at a gain of about 0.0002 for each row


@dataclass(frozen=True)
class Candidate:
    """A fitted mixture, and how it divides the points."""

    tiles: Tiles
    run: Run
    shares: Floats  # each point's probability of belonging to each group, with shape (k, points)

    @property
    def k(self) -> int:
        return self.run.k

    @property
    def loglik(self) -> float:
        return self.run.loglik

    @cached_property
    def parameters(self) -> int:
        return self.run.family.parameters(self.k, self.run.width, self.run.levels)

    @cached_property
    def labels(self) -> Ints:
        return self.shares.argmax(axis=0)

    @property
    def entropy(self) -> float:
        logs = np.log(np.maximum(self.shares, 1e-300))
        return -float((self.shares * logs).sum(axis=0) @ self.tiles.block.weights)

    @property
    def overlap(self) -> float:
        """The largest share of a group that it has in common with one other."""
        return float(self._common.max())

    @cached_property
    def dip(self) -> float:
        """By how many standard errors the points thin out between the groups that overlap most.

        They are counted along Fisher's discriminant, at each group's mean and midway between.
        """
        if self.tiles.levels or self.k == 1:
            return 0.0
        pair, block, mixture = self._closest, self.tiles.block, Mixture.of(self.run)
        start, step = mixture.means[pair[0]], np.diff(mixture.means[pair], axis=0)[0]
        slopes = np.linalg.solve(mixture.covariances[pair].sum(axis=0), step)
        line = (slopes @ block.columns - slopes @ start) / max(slopes @ step, 1e-300)
        counts = (np.abs(line - [[0], [1], [0.5]]) < WINDOW) @ (
            block.weights * np.isin(self.labels, pair)
        )
        peak, valley = counts[:2].min(), counts[2]
        return float((peak - valley) / np.sqrt(max(peak + valley, 1)))

    @property
    def apart(self) -> bool:
        """Whether the groups hardly overlap, or have a valley between them."""
        return self.overlap < APART or self.dip > DIP

    def merged(self) -> Ints:
        """Labels for one group fewer, in which the two that overlap most are one."""
        kept, gone = sorted(self._closest)
        return np.where(self.labels == gone, kept, self.labels - (self.labels > gone))

    def split(self, view: Floats) -> Ints:
        """Labels for one group more, in which the most spread out in `view` is cut across."""
        rows = [np.flatnonzero(self.labels == group) for group in range(self.k)]
        centred = [view[:, own] - view[:, own].mean(axis=1, keepdims=True) for own in rows]
        variances, axes = np.linalg.eigh([each @ each.T / each.shape[1] for each in centred])
        sizes = np.array([len(own) for own in rows])
        widest, labels = (variances[:, -1] * (sizes >= 2 * LEAST_ROWS)).argmax(), self.labels.copy()
        labels[rows[widest][axes[widest, :, -1] @ centred[widest] > 0]] = self.k
        return labels

    @property
    def _closest(self) -> list[int]:
        return list(divmod(int(self._common.argmax()), self.k))

    @cached_property
    def _common(self) -> Floats:
        weighted = self.shares * self.tiles.block.weights
        common = weighted @ self.shares.T / weighted.sum(axis=1)
        np.fill_diagonal(common, -1.0 if self.k > 1 else 0.0)
        return common


def fit(tiles: Tiles, labels: Ints, k: int, family: Family) -> Candidate | None:
    """EM from `labels`; None if a group collapses or is left with too few rows."""
    run = Run.from_labels(tiles, labels, k, family).advance(tiles, _TOLERANCE, _PASSES)
    if run.fault:
        return None
    # Restarted, it describes its best point and not the next one.
    found = Candidate(tiles, run, run.restarted().describe(tiles)[0])
    return found if k == 1 or np.bincount(found.labels, minlength=k).min() >= LEAST_ROWS else None


def sweep(tiles: Tiles, views: list[Floats], k_max: int, family: Family) -> list[Candidate]:
    """All the sound fits, in order of k; none unless one group can be fitted.

    k-means in each of `views` gives a start, and so do the likeliest fits of k - 1 and k + 1.
    """
    weights = tiles.block.weights
    k_max = max(1, min(k_max, len(weights) // LEAST_ROWS))
    blocks = [Block(np.ascontiguousarray(view), weights) for view in views]
    explorers = [Explorer(block, k_max, seed=0) for block in blocks]

    def from_k_means(k: int) -> list[Candidate | None]:
        starts = [
            nearest(block.columns, explorer.candidates(k, effort=0)[0])[0]
            for block, explorer in zip(blocks[:k], explorers, strict=False)
        ]
        return [fit(tiles, labels, k, family) for labels in starts]

    def chained(step: int) -> list[Candidate]:
        """Going up, split the likeliest fit so far of each k. Going down, merge it."""
        made: list[Candidate] = []
        for k in range(2, k_max + 1) if step > 0 else range(k_max - 1, 1, -1):
            rivals = [each for each in first + made[-1:] if each.k == k - step]
            if last := max(rivals, key=lambda each: each.loglik, default=None):
                labels = last.split(views[0]) if step > 0 else last.merged()
                made += filter(None, [fit(tiles, labels, k, family)])
        return made

    ks = range(k_max, 0, -1)  # the slowest go first, so that the threads finish together
    first = [each for fits in run_all(from_k_means, ks, "Fitting") for each in fits if each]
    up, down = run_all(chained, (1, -1), "Fitting")
    found = sorted(first + up + down, key=lambda each: each.k)
    return found if found and found[0].k == 1 else []
