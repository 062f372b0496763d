"""Writes each covariance as L D L', which is the form that the E-step reads."""

import math

from pcakm.engine.arrays import Floats
from pcakm.engine.jit import routine
from pcakm.mixture.kernels.layout import (
    CONSTANT,
    CROSS,
    FLAT,
    IDENTITY,
    LEVEL,
    MASS,
    MEAN,
    OWN,
    SOUND,
    SPARSE,
    TAIL,
    VARIANCE,
    Form,
)

# The floors are just above rounding error, so that only a collapse reaches them.
_VARIANCE_FLOOR = 1e-24  # of the column's mean square
_RESIDUAL_FLOOR = 1e-11  # of the component's own variance in the column


@routine
def factorise(point: Floats, form: Form, levels: int, least: float, out: Floats) -> int:
    """Fill `out`, unless a proportion is under `least` or a covariance has collapsed.

    It gets the log of each component's weighted peak density, its mean, 1 / D, L and the logs of
    its levels' probabilities.
    """
    k, width = len(point), form.width
    for c in range(k):
        if not point[c, OWN, MASS] > least:
            return SPARSE
    for a in range(width):
        square = 0.0
        for c in range(k):
            mean = out[c, MEAN, a] = point[c, MEAN, a]
            square += point[c, OWN, MASS] * (mean * mean + point[c, VARIANCE, a])
        for c in range(k):
            if point[c, VARIANCE, a] <= _VARIANCE_FLOOR * abs(square):
                return CONSTANT
    for c in range(k):
        log_volume = decompose(point, c, width, form.orientation != IDENTITY, out, c)
        if math.isnan(log_volume):
            return FLAT
        out[c, OWN, MASS] = math.log(point[c, OWN, MASS]) - 0.5 * (
            log_volume + width * math.log(math.tau)
        )
        out[c, OWN, TAIL] = point[c, OWN, TAIL]
        for level in range(levels):
            out[c, LEVEL, level] = math.log(point[c, LEVEL, level])
    return SOUND


@routine
def decompose(point: Floats, c: int, width: int, correlated: bool, out: Floats, at: int) -> float:
    """Set one component's 1 / D and L. Returns its log determinant, or NaN if it is flat."""
    log_determinant = 0.0
    for a in range(width):
        variance = residual = point[c, VARIANCE, a]
        earlier = a if correlated else 0
        for b in range(earlier):
            covariance = point[c, CROSS + a, b]
            for j in range(b):
                covariance -= out[at, CROSS + a, j] * out[at, CROSS + b, j]
            out[at, CROSS + a, b] = covariance
        for b in range(earlier):
            slope = out[at, CROSS + a, b] * out[at, VARIANCE, b]
            residual -= slope * out[at, CROSS + a, b]
            out[at, CROSS + a, b] = slope
        if not residual > _RESIDUAL_FLOOR * abs(variance):
            return math.nan
        out[at, VARIANCE, a] = 1 / residual
        log_determinant += math.log(residual)
    return log_determinant


@routine
def invert(factors: Floats, c: int, width: int, out: Floats, at: int) -> None:
    """Set `out[at]` to the inverse of a component's covariance, by Takahashi's recurrence."""
    for a in range(width - 1, -1, -1):
        for b in range(width - 1, a - 1, -1):
            entry = factors[c, VARIANCE, a] if a == b else 0.0
            for j in range(a + 1, width):
                entry -= factors[c, CROSS + j, a] * out[at, b, j]
            out[at, a, b] = out[at, b, a] = entry
