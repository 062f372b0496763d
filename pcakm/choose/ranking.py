"""Which of the fitted mixtures is best, for each k and over all."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcakm.choose.candidates import DIP, Candidate
from pcakm.engine.arrays import Floats

TRUSTED_ROWS = 150  # with more, BIC spends components on the shapes of real groups
PENALTY = 2.0  # times BIC's, which is too mild where groups are not of the model's shape
NEARLY = 0.8  # of the best score, which groups with a valley need to beat groups that touch
BALANCE = 0.25  # the likeliest fit often sets a few odd rows against all the rest


@dataclass(frozen=True)
class Detail:
    """When BIC on all the points may find more groups than the coarse scores do."""

    penalty: float  # times BIC's
    reach: float  # its count must be under this many times the coarse one


NUMERIC = Detail(penalty=1.5, reach=math.inf)
# Classes cannot express correlation, so they are spent on it, and then seem to lie apart.
MIXED = Detail(penalty=1.0, reach=3.0)


@dataclass(frozen=True)
class Ranking:
    """The best fit for each k that has one, and its score."""

    candidates: dict[int, Candidate]
    scores: dict[int, float]

    @classmethod
    def of(cls, fits: list[Candidate], scores: list[float]) -> "Ranking":
        order = sorted(range(len(fits)), key=lambda at: (fits[at].k, scores[at]))
        return cls({fits[at].k: fits[at] for at in order}, {fits[at].k: scores[at] for at in order})

    def best(self, least: int = 2, most: float = math.inf) -> int:
        """The k in a range with the highest score; `least` if none has one."""
        ks = (k for k in self.scores if least <= k <= most)
        return max(ks, key=self.scores.__getitem__, default=least)

    @cached_property
    def winner(self) -> int:
        """The best k from 2 on, or a near rival with a valley if its own groups touch."""
        best = self.best()
        if best not in self.candidates or self.candidates[best].apart:
            return best
        near = (k for k, score in self.scores.items() if score >= NEARLY * self.scores[best])
        valleys = (k for k in near if self.candidates[k].dip > DIP)
        return max(valleys, key=self.scores.__getitem__, default=best)


def rank(fits: list[Candidate], view: Floats, detail: Detail) -> Ranking:
    """The coarse ranking, unless the fine one peaks at groups that all lie apart.

    The first of `fits` has one group. `view` holds the points' leading components.
    """
    if not fits:
        return Ranking({}, {})
    one, count = fits[0], fits[0].tiles.mass

    def bic(fit: Candidate, rows: float, penalty: float) -> float:
        price = penalty * math.log(rows) / 2 * (fit.parameters - one.parameters)
        return rows / count * (fit.loglik - one.loglik) - price

    rows = min(count, TRUSTED_ROWS)
    coarse = Ranking.of(
        fits, [bic(fit, rows, PENALTY) + rows * prominence(fit, view) for fit in fits]
    )
    fine = Ranking.of(fits, [bic(fit, count, detail.penalty) for fit in fits])
    few, many = coarse.winner, fine.best()
    if not (many < max(fine.scores) and fine.candidates[many].apart):
        return coarse
    # Compact groups that touch must not win over long ones with a valley between them.
    across = not coarse.candidates[few].apart and fine.candidates[many].dip > DIP
    return fine if across or few < many < detail.reach * few else coarse


def prominence(fit: Candidate, view: Floats) -> float:
    """The share of the variance that the groups explain, less a term for the smallest's rarity."""
    weights = fit.tiles.block.weights / fit.tiles.mass
    centred = view - (view @ weights)[:, None]
    members = (fit.labels == np.arange(fit.k)[:, None]) * weights
    shares = members.sum(axis=1)
    between = np.square(members @ centred.T).sum(axis=1) @ (1 / shares)
    explained = between / max((np.square(centred) @ weights).sum(), 1e-300)
    return float(explained + BALANCE * np.log(fit.k * shares.min()))
