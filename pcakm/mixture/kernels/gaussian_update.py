"""The M-step of a Gaussian mixture and its extrapolation, on the panels of `gaussian`."""

import math

from pcakm.engine.arrays import Floats
from pcakm.engine.jit import kernel
from pcakm.mixture.kernels.gaussian import CROSS, MASS, MEAN, VARIANCE

SOUND, SPARSE, CONSTANT, FLAT = range(4)  # what `factorise` finds

# The floors are just above rounding error, so that only a collapse reaches them.
_VARIANCE_FLOOR = 1e-24  # of the column's mean square
_RESIDUAL_FLOOR = 1e-11  # of the component's own variance in the column
_LOG_TAU = math.log(math.tau)


@kernel
def maximise(sums: Floats, origins: Floats, spherical: bool, tied: bool, out: Floats) -> None:
    """Set `out` to the likeliest parameters, given `sums` about the means in `origins`."""
    k, width, depth = sums.shape
    total = 0.0
    for c in range(k):
        total += sums[c, 0, MASS]
    for c in range(k):
        mass, pooled = sums[c, 0, MASS], 0.0
        out[c, 0, MASS] = mass / total
        for a in range(width):
            shift = sums[c, a, MEAN] / mass
            out[c, a, MEAN] = origins[c, a, MEAN] + shift
            out[c, a, VARIANCE] = sums[c, a, VARIANCE] / mass - shift * shift
            pooled += out[c, a, VARIANCE] / width
            for b in range(min(a, depth - CROSS)):
                out[c, a, CROSS + b] = (sums[c, a, CROSS + b] - shift * sums[c, b, MEAN]) / mass
        for a in range(width * spherical):
            out[c, a, VARIANCE] = pooled
    for a in range(width * tied):
        for j in range(VARIANCE, depth):
            pooled = 0.0
            for c in range(k):
                pooled += out[c, 0, MASS] * out[c, a, j]
            for c in range(k):
                out[c, a, j] = pooled


@kernel
def factorise(parameters: Floats, least: float, out: Floats) -> int:
    """Write each covariance as L D L', unless a proportion is under `least` or a floor is reached.

    `out` gets the log of each component's weighted peak density, its mean, 1 / D and L.
    """
    k, width, depth = parameters.shape
    for c in range(k):
        if not parameters[c, 0, MASS] > least:
            return SPARSE
        out[c, 0, MASS] = math.log(parameters[c, 0, MASS])
    for a in range(width):
        square = 0.0
        for c in range(k):
            mean = parameters[c, a, MEAN]
            square += parameters[c, 0, MASS] * (mean * mean + parameters[c, a, VARIANCE])
        for c in range(k):
            variance = residual = parameters[c, a, VARIANCE]
            if not variance > _VARIANCE_FLOOR * abs(square):
                return CONSTANT
            earlier = min(a, depth - CROSS)
            for b in range(earlier):
                covariance = parameters[c, a, CROSS + b]
                for j in range(CROSS, CROSS + b):
                    covariance -= out[c, a, j] * out[c, b, j]
                out[c, a, CROSS + b] = covariance
            for b in range(earlier):
                slope = out[c, a, CROSS + b] * out[c, b, VARIANCE]
                residual -= slope * out[c, a, CROSS + b]
                out[c, a, CROSS + b] = slope
            if not residual > _RESIDUAL_FLOOR * variance:
                return FLAT
            out[c, a, MEAN] = parameters[c, a, MEAN]
            out[c, a, VARIANCE] = 1 / residual
            out[c, 0, MASS] -= 0.5 * (_LOG_TAU + math.log(residual))
    return SOUND


@kernel
def length(change: Floats, parameters: Floats) -> float:
    """The size of a `change` in units of each component's own spread.

    This is the Fisher metric with correlations ignored, so the square of an EM step's length is
    about the log-likelihood that it gains for each row.
    """
    k, width, depth = change.shape
    total = 0.0
    for c in range(k):
        proportion = parameters[c, 0, MASS]
        square = (change[c, 0, MASS] / proportion) ** 2
        for a in range(width):
            variance = parameters[c, a, VARIANCE]
            square += change[c, a, MEAN] ** 2 / variance
            square += 0.5 * (change[c, a, VARIANCE] / variance) ** 2
            for b in range(min(a, depth - CROSS)):
                moved = change[c, a, CROSS + b]
                square += moved / variance * moved / parameters[c, b, VARIANCE]
        total += proportion * square
    return math.sqrt(total)
