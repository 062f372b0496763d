"""Classical evidence for each k: silhouette, Calinski-Harabasz and the gap statistic."""

import numpy as np

from pcakm.choose.curve import FittedCurve
from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import fill_distances, nearest
from pcakm.engine.rows import Block
from pcakm.engine.sample import distinct, equal_chance
from pcakm.engine.threads import run_all, serial_blas
from pcakm.k_means.explore import Explorer
from pcakm.k_means.refine import best_on_sample

SILHOUETTE_ROWS = 10_000  # its cost grows with the square of the rows, so longer tables are sampled
GAP_ROWS = 2_000
GAP_REFERENCES = 50
_ROWS_AT_ONCE = 64


def silhouette_widths(block: Block, labellings: list[Ints]) -> Floats:
    """Rousseeuw's width of each row under each labelling, with no rows-by-rows array."""
    members = [np.eye(labels.max() + 1)[labels] * block.weights[:, None] for labels in labellings]
    all_members = np.hstack(members)

    def distance_sums(start: int) -> Floats:
        rows = np.ascontiguousarray(block.columns[:, start : start + _ROWS_AT_ONCE].T)
        distances = np.empty((len(rows), len(block)))
        fill_distances(block.columns, 0, len(block), rows, distances)
        return np.sqrt(distances, out=distances) @ all_members

    with serial_blas():
        sums = np.vstack(run_all(distance_sums, range(0, len(block), _ROWS_AT_ONCE), "Silhouette"))
    parts = np.split(sums, np.cumsum([member.shape[1] for member in members])[:-1], axis=1)
    masses = [member.sum(axis=0) for member in members]
    return np.array([_widths(*each) for each in zip(parts, masses, labellings, strict=True)])


def _widths(sums: Floats, masses: Floats, labels: Ints) -> Floats:
    rows = np.arange(len(labels))
    with np.errstate(divide="ignore", invalid="ignore"):
        inside = sums[rows, labels] / (masses[labels] - 1)
        means = np.where(masses > 0, sums / masses, np.inf)
        means[rows, labels] = np.inf
        outside = means.min(axis=1)
        return np.where(masses[labels] > 1, (outside - inside) / np.maximum(inside, outside), 0.0)


def mean_silhouettes(curve: FittedCurve, seed: int) -> Floats:
    """The mean silhouette width for each k; NaN at k = 1."""
    block = equal_chance(curve.sample, SILHOUETTE_ROWS, seed)
    labellings = [nearest(block.columns, centres)[0] for centres in curve.centres]
    return np.average(silhouette_widths(block, labellings), axis=1, weights=block.weights)


def calinski_harabasz(explained: Floats, count: float) -> Floats:
    """The ratio of between to within mean squares for each k; NaN at k = 1."""
    k = np.arange(1, len(explained) + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return explained / (k - 1) / ((1 - explained) / (round(count) - k))


def gap_statistic(curve: FittedCurve, seed: int) -> tuple[Floats, Floats]:
    """Tibshirani, Walther and Hastie's gap for each k, and its standard error.

    The reference tables are uniform in the box of the components, as in R's
    `clusGap(d.power = 2)`. A long table is compared through a sample of its rows.
    """
    block, k_max = curve.sample, len(curve.centres)
    rows = min(round(block.weights.sum()), GAP_ROWS)
    total = (np.square(block.columns) @ block.weights).sum() * rows / block.weights.sum()
    low, high = block.columns.min(axis=1, keepdims=True), block.columns.max(axis=1, keepdims=True)

    def reference_costs(draw: int) -> list[float]:
        columns = np.random.default_rng([seed, draw]).uniform(low, high, (len(low), rows))
        reference = distinct(Block(columns, np.ones(rows)))
        explorer = Explorer(reference, k_max, seed)
        starts = [explorer.candidates(k, effort=0.1) for k in range(1, k_max + 1)]
        return [best_on_sample(reference, start, 1e-4).cost for start in starts]

    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(run_all(reference_costs, range(GAP_REFERENCES), "Gap statistic"))
        gap = logs.mean(axis=0) - np.log(total * (1 - curve.local))
        return gap, logs.std(axis=0, ddof=1) * np.sqrt(1 + 1 / GAP_REFERENCES)


def gap_k(gap: Floats, error: Floats) -> int:
    """The least k within one standard error of the first local maximum, as R's `maxSE` picks."""
    peak = int(np.argmax(np.append(~(np.diff(gap) > 0), True)))
    return int(np.argmax(gap[: peak + 1] >= gap[peak] - np.nan_to_num(error[peak]))) + 1
