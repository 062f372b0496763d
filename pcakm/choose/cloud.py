"""Whether some groups fit the points better than one cloud does."""

import enum
import math
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from statistics import NormalDist

import numpy as np

from pcakm.choose.candidates import APART, DIP, FREEDOM, PROPORTIONAL, Candidate, fit
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.rows import Block
from pcakm.engine.space import Space
from pcakm.mixture.family import Family
from pcakm.mixture.tiles import Tiles

# The log-likelihood that each parameter must bring. In small Gaussian clouds, chance brings 1.7
# one time in twenty. BIC's price is below that for few rows, so clear evidence has a floor.
WEAK_PRICE, CLEAR_PRICE = 1.7, 2.5
DOUBT = 0.25  # and this share of its entropy, which is high when one flat cloud is cut
KEPT = 0.1  # the share of its gain that weak evidence must keep once the variables are normal
_QUANTILES = 4096  # of the normal, between which its scores are interpolated


class Support(enum.StrEnum):
    """How strong the evidence for some groups is."""

    CLEAR = "clear"
    WEAK = "weak"
    NONE = "none"


@dataclass(frozen=True)
class Contest:
    """Mixtures of one family against one cloud with tails of its own, on the same points."""

    tiles: Tiles
    family: Family
    starts: dict[int, Ints]  # labels, by k
    _fits: dict[int, Candidate | None] = field(default_factory=dict)  # those made so far

    def fitted(self, k: int) -> Candidate | None:
        """The cloud, or the mixture of `k` groups."""
        if k not in self._fits:
            family = self.family if k > 1 else replace(self.family, freedom=None)
            self._fits[k] = fit(self.tiles, self.starts[k], k, family)
        return self._fits[k]

    def gain(self, k: int) -> float:
        """In log-likelihood."""
        mixture, cloud = self.fitted(k), self.fitted(1)
        return mixture.loglik - cloud.loglik if mixture and cloud else -math.inf

    def parameters(self, k: int) -> int:
        """Beyond those of one group."""
        shape = self.tiles.width, self.tiles.levels
        return self.family.parameters(k, *shape) - self.family.parameters(1, *shape)


@dataclass(frozen=True)
class CloudTest:
    """The contest on the points as they are, and that on their normal scores."""

    points: Block  # numeric variables, then codes
    levels: tuple[int, ...]
    space: Space  # of the numeric variables, in which both contests are held
    starts: dict[int, Candidate]

    @cached_property
    def plain(self) -> Contest:
        return self._contest(self._numbers, FREEDOM)

    @cached_property
    def normal(self) -> Contest:
        return self._contest(normal_scores(self._numbers, self.points.weights), math.inf)

    @cached_property
    def plane(self) -> Contest:
        """Two Gaussian groups in the first two components, from a cut across the first."""
        scores = self.plain.tiles.block.leading(min(2, self.space.width))
        sides = (scores.columns[0] > 0).astype(np.int64)
        family = replace(PROPORTIONAL, freedom=math.inf)
        return Contest(Tiles(scores), family, {1: 0 * sides, 2: sides})

    def halves(self) -> bool:
        """Whether the plane shows two groups. Few rows can pay for its few parameters."""
        if self.levels or not (mixture := self.plane.fitted(2)):
            return False
        return self.plane.gain(2) > max(WEAK_PRICE * self.plane.parameters(2), mixture.entropy)

    def clear(self, k: int) -> bool:
        """Whether the groups lie apart, and BIC prefers them to one.

        A valley is no matter of tails, so then one group with the mixture's own tails is the rival.
        """
        start = self.starts[k]
        price = max(CLEAR_PRICE, math.log(start.tiles.mass) / 2) * self.plain.parameters(k)
        if start.loglik - self.starts[1].loglik > price and start.dip > DIP:
            return True
        mixture = self.plain.fitted(k) if start.overlap < APART else None
        return mixture is not None and mixture.overlap < APART and self.plain.gain(k) > price

    def weak(self, k: int) -> bool:
        """Whether groups that overlap are more than a flat top, or the variables' skewness."""
        if k not in self.starts or not (mixture := self.plain.fitted(k)):
            return False
        gain, parameters = self.plain.gain(k), self.plain.parameters(k)
        pays = gain > WEAK_PRICE * parameters + DOUBT * mixture.entropy
        return pays and self.normal.gain(k) >= KEPT * gain

    def support(self, k: int) -> Support:
        if k == 1:
            return Support.NONE
        return Support.CLEAR if self.clear(k) else Support.WEAK if self.weak(k) else Support.NONE

    @property
    def _numbers(self) -> Floats:
        return self.points.columns[: len(self.space.origin)]

    def _contest(self, numbers: Floats, freedom: float) -> Contest:
        scores = self.space.project(numbers) if len(numbers) else numbers
        block = Block(np.vstack([scores, self.points.columns[len(numbers) :]]), self.points.weights)
        starts = {k: each.labels for k, each in self.starts.items()}
        return Contest(Tiles(block, self.levels), replace(PROPORTIONAL, freedom=freedom), starts)


def normal_scores(columns: Floats, weights: Floats) -> Floats:
    """Each variable made normal by its ranks, with the mean and the spread that it had."""
    order = np.argsort(columns, kind="stable")
    ranked = weights[order]
    shares = (np.cumsum(ranked, axis=1) - ranked / 2) / weights.sum()
    scores = np.empty_like(columns)
    np.put_along_axis(scores, order, np.interp(shares, *_normal_quantiles()), axis=1)
    return scores * columns.std(axis=1, keepdims=True) + columns.mean(axis=1, keepdims=True)


@cache
def _normal_quantiles() -> tuple[Floats, Floats]:
    """scipy's would cost a plain search the time to import it."""
    shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    return shares, np.array([NormalDist().inv_cdf(share) for share in shares])
