"""The E-step of a Gaussian mixture, a tile of rows at a time.

Parameters, their factors and the sums over rows share one layout, a *panel*. For component `c`:

    panel[c, 0, MASS]        its proportion
    panel[c, a, MEAN]        its mean in column `a`
    panel[c, a, VARIANCE]    its variance there
    panel[c, a, CROSS + b]   its covariance with an earlier column `b`

A panel of uncorrelated columns has no `CROSS` part, so the same loops skip it. Rows are centred
on each component before they are multiplied, which keeps tight, distant clusters precise.
"""

import math

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.jit import reordered_kernel

MASS, MEAN, VARIANCE, CROSS = range(4)
TILE = 256
NEGLIGIBLE = -40.0  # a term this far below the largest, in logs, is lost in rounding their sum
FARTHEST = 1e300  # caps a squared distance, so that overflow cannot make a probability NaN


def empty_panel(k: int, width: int, correlated: bool) -> Floats:
    """A panel of zeros. The `CROSS` part is padded, because loops take four columns at a time."""
    return np.zeros((k, width, CROSS + correlated * ((width + 2) // 4 * 4)))


@reordered_kernel
def fill_posterior(
    columns: Floats, start: int, count: int, factors: Floats, shares: Floats, work: Floats
) -> None:
    """Set `shares[c, i]` to the probability that row `start + i` is from component `c`.

    `work` has two more rows than `columns`. The row's density is `exp(work[0, i]) * work[1, i]`,
    where `work[0, i]` is the log of its largest term.
    """
    k, width, depth = factors.shape
    first, rows = np.uint64(start), np.uint64(count)
    peak, total, residuals = work[0], work[1], work[2:]
    for i in range(rows):
        peak[i] = -np.inf
    for c in range(k):
        for i in range(rows):
            shares[c, i] = 0.0
        # Forward substitution: each column's residual, given the columns before it.
        for a in range(width):
            factor = factors[c, a]
            mean, precision = factor[MEAN], factor[VARIANCE]
            for i in range(rows):
                total[i] = columns[a, first + i] - mean
            for b in range(0, min(a, depth - CROSS), 4):
                f0, f1 = factor[CROSS + b], factor[CROSS + b + 1]
                f2, f3 = factor[CROSS + b + 2], factor[CROSS + b + 3]
                b1, b2, b3 = min(b + 1, a - 1), min(b + 2, a - 1), min(b + 3, a - 1)
                for i in range(rows):
                    total[i] -= (
                        f0 * residuals[b, i]
                        + f1 * residuals[b1, i]
                        + f2 * residuals[b2, i]
                        + f3 * residuals[b3, i]
                    )
            for i in range(rows):
                residual = total[i]
                residuals[a, i] = residual
                shares[c, i] += precision * residual * residual
        height = factors[c, 0, MASS]
        for i in range(rows):
            distance, highest = shares[c, i], peak[i]
            term = height - 0.5 * (distance if distance < FARTHEST else FARTHEST)
            shares[c, i] = term
            peak[i] = term if term > highest else highest
    for i in range(rows):
        total[i] = 0.0
    for c in range(k):
        for i in range(rows):
            # exp(gap) as exp(gap / 64) ** 64, within 1e-14. A call to exp would not vectorise.
            gap = shares[c, i] - peak[i]
            x = (gap if gap > NEGLIGIBLE else NEGLIGIBLE) * (1 / 64)
            tail = 1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880))))
            series = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * tail))))
            share = series**64 if gap > NEGLIGIBLE else 0.0
            shares[c, i] = share
            total[i] += share
    for c in range(k):
        for i in range(rows):
            shares[c, i] /= total[i]


@reordered_kernel
def add_moments(
    columns: Floats,
    weights: Floats,
    start: int,
    count: int,
    shares: Floats,
    origins: Floats,
    sums: Floats,
    work: Floats,
) -> None:
    """Add each component's share of the rows to `sums`, about its mean in the panel `origins`."""
    k, width, depth = sums.shape
    first, rows = np.uint64(start), np.uint64(count)
    masses, weighted, centred = work[0], work[1], work[2:]
    for c in range(k):
        mass = 0.0
        for i in range(rows):
            masses[i] = shares[c, i] * weights[first + i]
            mass += masses[i]
        if mass == 0.0:
            continue
        sums[c, 0, MASS] += mass
        for a in range(width):
            origin, out = origins[c, a, MEAN], sums[c, a]
            linear = square = 0.0
            for i in range(rows):
                offset = columns[a, first + i] - origin
                moment = masses[i] * offset
                centred[a, i] = offset
                weighted[i] = moment
                linear += moment
                square += moment * offset
            out[MEAN] += linear
            out[VARIANCE] += square
            for b in range(0, min(a, depth - CROSS), 4):
                b1, b2, b3 = min(b + 1, a), min(b + 2, a), min(b + 3, a)
                s0 = s1 = s2 = s3 = 0.0
                for i in range(rows):
                    s0 += weighted[i] * centred[b, i]
                    s1 += weighted[i] * centred[b1, i]
                    s2 += weighted[i] * centred[b2, i]
                    s3 += weighted[i] * centred[b3, i]
                out[CROSS + b] += s0
                out[CROSS + b + 1] += s1
                out[CROSS + b + 2] += s2
                out[CROSS + b + 3] += s3


@reordered_kernel
def expect(
    columns: Floats,
    weights: Floats,
    begin: int,
    end: int,
    factors: Floats,
    sums: Floats,
    shares: Floats,
    work: Floats,
) -> tuple[float, float]:
    """Add rows `begin` to `end` to `sums`.

    Returns their log-likelihood, and the same with each row given to its likeliest component.
    """
    classified = doubt = 0.0
    for start in range(begin, end, TILE):
        count = min(TILE, end - start)
        fill_posterior(columns, start, count, factors, shares, work)
        first = np.uint64(start)
        peaks, product = 0.0, 1.0
        for i in range(np.uint64(count)):
            weight, total = weights[first + i], work[1, i]
            peaks += weight * work[0, i]
            if weight == 1.0 and product < 1e290:  # one slow logarithm serves many rows
                product *= total
            else:
                doubt += weight * math.log(total)
        classified += peaks
        doubt += math.log(product)
        add_moments(columns, weights, start, count, shares, factors, sums, work)
    return classified + doubt, classified


def scratch(k: int, width: int) -> tuple[Floats, Floats]:
    """The `shares` and `work` of a tile, aligned so that no vector straddles two cache lines."""
    cells = (k + width + 2) * TILE
    memory = np.empty(cells + 8)
    skip = -memory.ctypes.data % 64 // 8
    rows = memory[skip : skip + cells].reshape(-1, TILE)
    return rows[:k], rows[k:]
