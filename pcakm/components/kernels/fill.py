"""Fills a row's gaps from its scores on a few components."""

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel


@kernel
def fill_gaps(
    columns: Floats,
    rows: Ints,
    means: Floats,
    scales: Floats,
    loadings: Floats,
    precision: Floats,
    weights: Floats,
    doubts: Floats,
) -> None:
    """Replace the NaN in `rows` by their conditional means, in place.

    With the loadings W of a row's own variables, its scores solve (W'W + I) t = W'z. `precision`
    is that matrix for a complete row, so each gap takes its term out again.

    Unless `weights` is empty, each gap adds its conditional variance, in units of its variable's
    scale and times its row's weight, to that variable's `doubts`.
    """
    width, rank = loadings.shape
    system, scores, reduced = np.empty((rank, rank)), np.empty(rank), np.empty(rank)
    for row in rows:
        for a in range(rank):
            scores[a] = 0.0
            for b in range(rank):
                system[a, b] = precision[a, b]
        for d in range(width):
            standard = (columns[d, row] - means[d]) / scales[d]
            for a in range(rank):
                if standard == standard:
                    scores[a] += loadings[d, a] * standard
                else:
                    for b in range(rank):
                        system[a, b] -= loadings[d, a] * loadings[d, b]
        for a in range(rank):  # the matrix is positive definite, so elimination needs no pivots
            for b in range(a + 1, rank):
                factor = system[b, a] = system[b, a] / system[a, a]
                scores[b] -= factor * scores[a]
                for c in range(a + 1, rank):
                    system[b, c] -= factor * system[a, c]
        for a in range(rank - 1, -1, -1):
            for b in range(a + 1, rank):
                scores[a] -= system[a, b] * scores[b]
            scores[a] /= system[a, a]
        for d in range(width):
            if columns[d, row] == columns[d, row]:
                continue
            fitted = 0.0
            for a in range(rank):
                fitted += loadings[d, a] * scores[a]
            columns[d, row] = means[d] + scales[d] * fitted
            if len(weights):
                variance = 1.0
                for a in range(rank):
                    reduced[a] = loadings[d, a]
                    for b in range(a):
                        reduced[a] -= system[a, b] * reduced[b]
                    variance += reduced[a] ** 2 / system[a, a]
                doubts[d] += weights[row] * variance
