"""Finds where to start EM: from k-means, and by splitting a component of the fit for k - 1.

The starts of a model race each other on a few thousand rows.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from pcakm.components.pca import components
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.moments import table_moments
from pcakm.engine.rows import Block
from pcakm.engine.sample import thin
from pcakm.engine.threads import with_progress
from pcakm.k_means.explore import explore
from pcakm.mixture.em import Climb, from_labels, from_shares, posterior, rows_needed
from pcakm.mixture.kernels.gaussian import VARIANCE
from pcakm.mixture.race import ROUGH, Rules, is_costly, race

_RACE_ROWS, _ROWS_PER_MEAN = 4096, 20
_SMALL_GRID = 100  # k times columns, up to which every smaller k is fitted too
_ALIKE = 1.5  # standardising barely changes k-means where spreads are within this ratio
_COLLINEAR = 1e-5  # a component with less of the first one's spread is rounding error
_THOROUGH, _FRUGAL = (4, 60), (2, 5)  # splits to try, and the race's horizon
_ROOM = 4  # where clusters average under this many times the rows needed, a small one is no outlier
_TRIMS, _POWER_STEPS = 3, 6


def start_climbs(
    block: Block, ks: Sequence[int], covariances: Sequence[str], seed: int
) -> list[list[Climb]]:
    """Each model's climbs, best first, by covariance and then by k.

    On a small grid, the starts for one k do not depend on which others are asked for.
    """
    track = _Track(block, max(ks), seed)
    small = max(ks) * len(block.columns) <= _SMALL_GRID
    found = track.ladder(range(1, max(ks) + 1) if small else sorted(set(ks)), covariances)
    models = [found[kind, k] for kind in covariances for k in ks]
    if track.rows is block:
        return models
    mass = float(block.weights.sum())
    return [[climb.restarted(mass) for climb in climbs] for climbs in models]


class _Track:
    """The rows on which starts race, as given, standardised and whitened."""

    def __init__(self, block: Block, k_max: int, seed: int) -> None:
        centred = block.columns - np.average(block.columns, 1, block.weights)[:, None]
        spread = np.sqrt(np.square(centred, out=centred) @ block.weights / block.weights.sum())
        scale = np.where(spread > 0, spread, spread.max() or 1.0)[:, None]
        size = max(_RACE_ROWS, _ROWS_PER_MEAN * k_max * len(scale))
        self._seed = seed
        self._standard = Block(np.divide(block.columns, scale, out=centred), block.weights)
        self.rows = block
        if len(block) > size and spread.any():
            self._standard = thin(self._standard, size, seed)
            self.rows = Block(self._standard.columns * scale, self._standard.weights)
        alike = scale.max() <= _ALIKE * scale.min()
        self._views = [self.rows] if alike else [self.rows, self._standard]
        self._views += _whitened(self._standard)

    def ladder(
        self, ks: Sequence[int], covariances: Sequence[str]
    ) -> dict[tuple[str, int], list[Climb]]:
        """Race the starts of each model, from the least k up."""
        rows, found = self.rows, dict[tuple[str, int], list[Climb]]()
        by_view = [self._partitions(view, view, ks) for view in self._views]
        for k, *partitions in with_progress(list(zip(ks, *by_view, strict=True)), "Starting"):
            for kind in covariances:
                climbs = [
                    self._start(view, labels, k, kind)
                    for view, labels in zip(self._views, partitions, strict=True)
                ]
                splits, horizon = _FRUGAL if is_costly(climbs[0], rows) else _THOROUGH
                below = found.get((kind, k - 1))
                if below and not below[0].fault:
                    tried = islice(self._splits(below[0]), splits)
                    climbs += [from_shares(rows, shares, kind) for shares in tried]
                race([[climb] for climb in climbs], rows, Rules("bic", ROUGH, 1.0, horizon))
                logliks = np.array([-np.inf if c.fault else c.loglik / c.mass for c in climbs])
                found[kind, k] = [climbs[i] for i in _descending(logliks)]
        return found

    def _partitions(self, view: Block, kept: Block, ks: Sequence[int]) -> list[Ints]:
        """For each k, the labels that k-means on the rows `kept` gives to all of `view`."""
        # k-means needs a row for each cluster. With fewer, a component is empty and says so.
        found = explore(kept, [min(k, len(kept)) for k in ks], self._seed, effort=0.0)
        # Centres are sorted because their order can depend on the units.
        return [nearest(view.columns, best[np.lexsort(best.T)])[0] for best, *_ in found]

    def _start(self, view: Block, labels: Ints, k: int, covariance: str) -> Climb:
        """Start from k-means, redone without any outliers that it gave clusters of their own."""
        needed = rows_needed(covariance, len(view.columns))
        kept = np.ones(len(view), bool)
        for _ in range(_TRIMS):
            sparse = (np.bincount(labels, view.weights) < needed)[labels]
            kept &= ~sparse
            if not sparse.any() or view.weights[kept].sum() < _ROOM * k * needed:
                break
            labels = self._partitions(view, view.take(np.flatnonzero(kept)), [k])[0]
        return from_labels(self.rows, labels, k, covariance)

    def _splits(self, climb: Climb) -> Iterator[Floats]:
        """Cut the least Gaussian component and the largest: lengthwise, then core from halo."""
        shares, log_density = posterior(climb.parameters, self.rows.columns)
        masses = shares @ self.rows.weights
        own = shares * self.rows.weights / masses[:, None]
        distances = -2 * (log_density + np.log(np.maximum(shares, 1e-300)))
        distances -= (own * distances).sum(axis=1, keepdims=True)
        proportions = masses / climb.mass
        odd = _descending(proportions * _misfits(climb, self.rows.columns, own, distances))
        chosen = list(dict.fromkeys([odd[0], _descending(proportions)[0], *odd]))[:2]
        cuts = [(c, _first_scores(self._standard.columns, own[c])) for c in chosen]
        if climb.covariance != "tied":
            cuts += [(c, distances[c]) for c in chosen]
        for c, side in cuts:
            half = shares[c] * (1 + np.tanh(_standardised(side, own[c]))) / 2
            split = np.vstack([shares, half])
            split[c] -= half
            yield split


def _whitened(block: Block) -> list[Block]:
    """The standardised components, where k-means can tell long parallel groups apart, if new."""
    pca = components(block, table_moments(block), scale=False)
    spreads = pca.singular_values[pca.singular_values > _COLLINEAR * pca.singular_values[0]]
    if not len(spreads) or spreads[0] <= _ALIKE * spreads[-1]:
        return []
    scores = pca.space.leading(len(spreads)).project(block.columns)
    return [Block(scores / spreads[:, None], block.weights)]


def _misfits(climb: Climb, columns: Floats, own: Floats, distances: Floats) -> Floats:
    """Each component's squared skewness and excess kurtosis, on the scale of their noise.

    A Gaussian's squared Mahalanobis `distances`, here centred, are uncorrelated with the columns
    and have a variance of twice their number.
    """
    width, weighted = climb.width, own * distances
    skewness = (np.square(weighted @ columns.T) / climb.parameters[:, :, VARIANCE]).sum(axis=1)
    excess = (weighted * distances).sum(axis=1) - 2 * width
    return (skewness + np.square(excess) / (4 * width)) / (2 * (width + 2))


def _first_scores(columns: Floats, weights: Floats) -> Floats:
    """Rough scores on the first principal component, by power iteration. Weights sum to 1."""
    centred = columns - (columns @ weights)[:, None]
    scores = centred[_descending(np.square(centred) @ weights)[0]]
    for _ in range(_POWER_STEPS):
        scores = (centred @ (weights * scores)) @ centred
        scores /= np.abs(scores).max() or 1.0
    return scores


def _standardised(values: Floats, weights: Floats) -> Floats:
    centred = values - weights @ values
    return centred / (math.sqrt(weights @ np.square(centred)) or 1.0)


def _descending(values: Floats) -> Ints:
    """Positions from the largest value down. Near ties keep their order, whatever the units."""
    gaps = np.maximum(values, -1e200)
    return np.argsort((gaps.max() - gaps).round(9), kind="stable")
