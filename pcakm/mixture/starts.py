"""Where to start EM: from partitions of the rows, and by splitting or merging fitted components."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pcakm.components.pca import components
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.moments import table_moments
from pcakm.engine.rows import Block
from pcakm.k_means.explore import explore
from pcakm.mixture.family import Family
from pcakm.mixture.run import Run
from pcakm.mixture.tiles import Seeding, Tiles

_ALIKE = 1.5  # standardising barely changes k-means where spreads are within this ratio
_COLLINEAR = 1e-5  # a component with less of the first one's spread is rounding error
_CLIPPED = 0.01  # of the rows at each end, so that no outlier gets a cluster of its own
_POWER_STEPS, _SPLITS = 3, 3
# Random starts go to latent classes, and to the models that are often fitted alone, while cheap.
_CLASS_SCATTERS, _SCATTERS, _SMALL_VALUES = 12, 6, 2**18
_USUAL_MODELS = ("VII", "EEI", "VVI", "EEE", "VVV")
_SLICES = 32  # columns, the most skewed first: enough for the items of a questionnaire
_SHARPNESS = 2.0  # a row one standard deviation from a cut gives 98% of itself to its own side


class Starts:
    """Starts for the fits to some rows. Those for one k do not depend on the others asked for."""

    def __init__(self, tiles: Tiles, seed: int, shared: bool = False) -> None:
        """If several families will ask for them, they are `shared`."""
        self._shared = shared
        self._tiles, self._seed, self._weights = tiles, seed, tiles.block.weights
        self._standard, self._spreads = _standardised(tiles)
        self._partitions = {1: [np.zeros(len(self._weights), np.int64)]}
        self._ready: dict[tuple[str, int], list[Seeding]] = {}

    def runs(self, k: int, family: Family, below: Sequence[Run]) -> Iterator[Run]:
        """A model's starts, but for those from k-means.

        `below` holds its best fit for k - 1, if known, and then its best sound one if that differs.
        """
        tiles, code = self._tiles, family.code(self._tiles.width)
        for run, count in zip(below, (_SPLITS, 1), strict=False):
            yield from (Run.from_shares(tiles, each, family) for each in self.splits(run, count))
        if below and code == "EEE":
            yield from (Run.from_shares(tiles, each, family) for each in self._slices(below[-1]))
        if k > 1 and (tiles.levels or (code in _USUAL_MODELS and self.is_cheap(k))):
            yield from self._seeded("random", k, family, self._scatters(k))

    def partitioned(self, k: int, family: Family) -> list[Run]:
        """The starts from k-means, once `partition` has found them."""
        return self._seeded("k-means", k, family, self._partitions[k])

    def balanced(self, k: int, family: Family) -> list[Run]:
        """Random parts of equal size, for a table so short that other starts leave one too few."""
        draws, labels = np.random.default_rng([self._seed, k, 2]), np.arange(len(self._weights)) % k
        parts = (draws.permutation(labels) for _ in range(_SCATTERS))
        return self._seeded("balanced", k, family, parts)

    def _seeded(self, kind: str, k: int, family: Family, partitions: Iterable[Ints]) -> list[Run]:
        """Runs from partitions that all models share, and that are kept ready if small."""
        tiles = self._tiles
        seedings = self._ready.get((kind, k)) or (
            tiles.partitioning(each, k) for each in partitions
        )
        if self._shared and self.is_cheap(k):
            seedings = self._ready[kind, k] = list(seedings)
        return [Run.seeded(tiles, each, family) for each in seedings]

    def is_cheap(self, k: int) -> bool:
        """Whether the rows are so few that further starts cost little."""
        return k * self._tiles.values.size <= _SMALL_VALUES

    def partition(self, ks: Iterable[int]) -> None:
        """Find the partitions by k-means for `ks`, which all models share."""
        ks, weights = [k for k in ks if k > 1], self._weights
        found: dict[int, list[Ints]] = {k: [] for k in ks}
        for view in self._views() if ks else []:
            # k-means needs a row for each cluster. With fewer, a component is empty and says so.
            optima = explore(
                Block(view, weights), [min(k, len(weights)) for k in ks], self._seed, 0.0
            )
            for k, (best, *_) in zip(ks, optima, strict=True):
                # Centres are sorted because their order can depend on the units.
                labels = nearest(view, best[np.lexsort(best.T)])[0]
                if not any(_same_partition(labels, other, k) for other in found[k]):
                    found[k].append(labels)
        self._partitions |= found

    def _views(self) -> Iterator[Floats]:
        """The rows standardised, in their own units, and whitened."""
        standard, spreads = self._standard, self._spreads
        if self._tiles.levels:
            yield standard
            return
        ordered, clipped = np.sort(standard, axis=1), math.ceil(_CLIPPED * (len(self._weights) - 1))
        yield _centred(
            np.clip(standard, ordered[:, [clipped]], ordered[:, [-1 - clipped]]), self._weights
        )[0]
        if spreads.max() > _ALIKE * spreads.min():
            yield standard * (spreads / spreads.max())
        yield from _whitened(Block(standard, self._weights))

    def splits(self, run: Run, count: int) -> Iterator[Floats]:
        """Shares with one more component.

        The least Gaussian component and the largest are cut lengthwise, and the first is also
        parted into centre and fringe, up to `count` in all.
        """
        shares, distances, _ = run.describe(self._tiles)
        own = shares * self._weights
        masses = own.sum(axis=1)
        own /= masses[:, None]
        distances -= (own * distances).sum(axis=1, keepdims=True)
        chosen = [0]
        if run.k > 1:
            masses /= masses.sum()
            odd = _descending(masses * _misfits(self._standard, own, distances)).tolist()
            chosen = list(dict.fromkeys([odd[0], _largest(masses), *odd]))[: min(count, 2)]
        sides = [_first_scores(self._standard, own[c]) for c in chosen]
        if "V" in run.code and count > 2:
            sides.append(distances[chosen[0]])
            chosen.append(chosen[0])
        for c, side in zip(chosen, sides, strict=True):  # each side has a mean of 0
            spread = math.sqrt(own[c] @ (side * side)) or 1.0
            half = shares[c] * (0.5 + 0.5 * np.tanh(side * (_SHARPNESS / spread)))
            split = np.concatenate([shares, half[None]])
            split[c] -= half
            yield split

    def _slices(self, run: Run) -> Iterator[Floats]:
        """Shares with one more component, which takes the long tail of one column from them all.

        A shared covariance makes such a slice a maximum, which no partition by distance is near.
        """
        shares, own = run.describe(self._tiles)[0], self._weights / self._weights.sum()
        columns = self._standard[: self._tiles.width]
        masses = shares * own
        means = masses @ columns.T / masses.sum(axis=1, keepdims=True)
        residuals = _centred(columns - means.T @ shares, own)[0]
        skews = (np.square(residuals) * residuals) @ own
        for a in _descending(np.abs(skews))[:_SLICES]:
            # The cut lies further out in a more skewed column.
            beyond = np.copysign(1, skews[a]) * residuals[a] - min(abs(skews[a]) / 2, 1)
            tail = 0.5 + 0.5 * np.tanh(2 * _SHARPNESS * beyond)
            yield np.concatenate([shares * (1 - tail), tail[None]])

    def _scatters(self, k: int) -> Iterator[Ints]:
        """Partitions by the nearest of `k` random rows."""
        draws = np.random.default_rng([self._seed, k, 1])
        for _ in range(_CLASS_SCATTERS if self._tiles.levels else _SCATTERS):
            rows = draws.choice(len(self._weights), k, k > len(self._weights))
            yield nearest(self._standard, np.ascontiguousarray(self._standard[:, rows].T))[0]

    def merged(self, run: Run) -> Floats:
        """Shares with the two components that overlap most made one."""
        shares = run.describe(self._tiles)[0]
        overlaps = shares * self._weights @ shares.T
        sizes = np.sqrt(overlaps.diagonal()) + 1e-300
        pairs = np.triu(1 + overlaps / sizes / sizes[:, None], 1)
        kept, gone = divmod(_largest(pairs.ravel()), run.k)
        shares[kept] += shares[gone]
        return np.delete(shares, gone, axis=0)


def _standardised(tiles: Tiles) -> tuple[Floats, Floats]:
    """Standard scores and centred indicators, with gaps at 0; and the columns' spreads."""
    columns, weights = tiles.block.columns, tiles.block.weights
    scores, spreads = _centred(columns[: tiles.width], weights)
    parts = [scores]
    for codes, count in zip(columns[tiles.width :], tiles.levels, strict=True):
        indicators = np.where(np.isnan(codes), np.nan, codes == np.arange(count)[:, None])
        parts.append(np.multiply(*_centred(indicators, weights)) * math.sqrt(2))
    return np.concatenate(parts), spreads


def _centred(columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
    seen = ~np.isnan(columns)
    masses = seen @ weights + 1e-300
    offsets = np.where(seen, columns, 0.0)
    offsets -= (offsets @ weights / masses)[:, None]
    offsets *= seen
    spreads = np.sqrt(np.square(offsets) @ weights / masses)[:, None]
    spreads[spreads == 0] = spreads.max(initial=0) or 1.0
    return np.ascontiguousarray(offsets / spreads), spreads


def _same_partition(labels: Ints, other: Ints, k: int) -> bool:
    return bool(np.count_nonzero(np.bincount(labels * k + other)) <= k)


def _whitened(block: Block) -> list[Floats]:
    """The standardised components, where k-means can tell long parallel groups apart, if new."""
    if not block.columns.any():
        return []
    pca = components(block, table_moments(block), scale=False)
    spreads = pca.singular_values[pca.singular_values > _COLLINEAR * pca.singular_values[0]]
    if spreads[0] <= _ALIKE * spreads[-1]:
        return []
    return [pca.space.leading(len(spreads)).project(block.columns) / spreads[:, None]]


def _misfits(columns: Floats, own: Floats, distances: Floats) -> Floats:
    """Each component's squared skewness and excess kurtosis, on the scale of their noise.

    A Gaussian's squared Mahalanobis `distances`, here centred, are uncorrelated with the columns
    and have a variance of twice their number.
    """
    width, weighted = len(columns), own * distances
    variances = own @ np.square(columns).T - np.square(own @ columns.T) + 1e-9
    skewness = (np.square(weighted @ columns.T) / variances).sum(axis=1)
    excess = (weighted * distances).sum(axis=1) - 2 * width
    return (skewness + np.square(excess) / (4 * width)) / (2 * (width + 2))


def _first_scores(columns: Floats, weights: Floats) -> Floats:
    """Rough scores on the first principal component, by power iteration. Weights sum to 1."""
    centred = columns - (columns @ weights)[:, None]
    scores = centred[_largest(np.square(centred) @ weights)]
    for _ in range(_POWER_STEPS):
        scores = (centred @ (weights * scores)) @ centred
    return scores


def _descending(values: Floats) -> Ints:
    """Positions from the largest value down. Near ties keep their order, whatever the units."""
    return np.rint(values * -1e6).argsort(kind="stable")


def _largest(values: Floats) -> int:
    return int(np.rint(values * 1e6).argmax())
