"""The axes of EVE, VVE, EEV and VEV, turned a pair at a time as in Jacobi's method.

In its own axes a covariance is diagonal, so these models constrain sizes as EVI, VVI, EEI and VEI
do. Turning axes that are `common` to all components is the method of Flury and Gautschi (1986).
`rotated` holds each free covariance in its component's axes, and then one spare matrix.
"""

import math

from pcakm.engine.arrays import Floats
from pcakm.engine.jit import routine
from pcakm.mixture.kernels.layout import COLD, CROSS, MASS, OWN, VARIANCE

# Gains in log-likelihood for each row: too small to turn for, and too small to sweep again for.
_ROUNDING, _SETTLED = 1e-24, 1e-12
_EMPTY = 1e-7  # of the model's variance: in a plane where rows have less, rounding sets the angle


@routine
def to_axes(point: Floats, width: int, common: bool, cold: bool, rotated: Floats) -> None:
    """Fill `rotated`. If `cold`, first find the principal axes: the pooled ones if `common`."""
    k, axes = len(point), CROSS + width
    for c in range(k):
        own = 0 if common else c
        for a in range(width if own == c else 0):  # Gram and Schmidt undo extrapolation's drift
            for b in range(width if cold else 0):
                point[c, axes + a, b] = a == b
            for b in range(a + 1):
                overlap = 0.0
                for j in range(width):
                    overlap += point[c, axes + a, j] * point[c, axes + b, j]
                overlap = overlap if b < a else 1 - 1 / math.sqrt(overlap)
                for j in range(width):
                    point[c, axes + a, j] -= overlap * point[c, axes + b, j]
        for a in range(width):
            for b in range(a + 1):
                entry = point[c, CROSS + a, b] if b < a else point[c, VARIANCE, a]
                rotated[c, a, b] = rotated[c, b, a] = entry
        for source, target in (c, k), (k, c):  # twice: multiply by the axes, and transpose
            for a in range(width):
                for b in range(width):
                    entry = 0.0
                    for j in range(width):
                        entry += point[own, axes + a, j] * rotated[source, b, j]
                    rotated[target, a, b] = entry
        for a in range(width):
            point[c, VARIANCE, a] = rotated[c, a, a]
    for _ in range(COLD if cold else 0):
        if not rotate(point, width, common, cold, rotated):
            break


@routine
def rotate(point: Floats, width: int, common: bool, principal: bool, rotated: Floats) -> bool:
    """Turn each pair of axes to suit the point's variances, or else to be `principal`.

    The variances are then replaced by the free ones. Returns whether another sweep could gain.
    """
    k, axes = len(point), CROSS + width
    gain, members = 0.0, k if common else 1
    for a in range(width):
        for b in range(a):
            for own in range(0, k, members):
                along = across = size = filled = 0.0
                for c in range(own, own + members):
                    first, second = point[c, VARIANCE, a], point[c, VARIANCE, b]
                    weight = point[c, OWN, MASS] * (1 if principal else 1 / first - 1 / second)
                    along += weight * (rotated[c, a, a] - rotated[c, b, b]) / 2
                    across += weight * rotated[c, a, b]
                    size += weight * (rotated[c, a, a] + rotated[c, b, b])
                    filled += rotated[c, a, a] / first + rotated[c, b, b] / second
                if principal:  # these weights have the columns' units
                    along, across = along / size, across / size
                radius = math.sqrt(along * along + across * across)
                # The best angle is half that of the vector (-along, -across).
                cosine, sine = (radius - along, -across) if along < 0 else (-across, radius + along)
                lift = across * across / cosine if along < 0 else sine
                if not (lift > _ROUNDING and (principal or filled > _EMPTY)):
                    continue
                gain += lift
                scale = 1 / math.sqrt(cosine * cosine + sine * sine)
                cosine, sine = cosine * scale, sine * scale
                _turn(point, own, axes + a, axes + b, cosine, sine, width)
                for c in range(own, own + members):
                    _turn(rotated, c, a, b, cosine, sine, width)
                    for row in a, b:
                        x, y = rotated[c, row, a], rotated[c, row, b]
                        rotated[c, row, a] = cosine * x + sine * y
                        rotated[c, row, b] = cosine * y - sine * x
                    for j in range(width):
                        rotated[c, j, a], rotated[c, j, b] = rotated[c, a, j], rotated[c, b, j]
    for c in range(k):
        for a in range(width):
            point[c, VARIANCE, a] = rotated[c, a, a]
    return gain > _SETTLED


@routine
def _turn(array: Floats, c: int, a: int, b: int, cosine: float, sine: float, width: int) -> None:
    for j in range(width):
        x, y = array[c, a, j], array[c, b, j]
        array[c, a, j], array[c, b, j] = cosine * x + sine * y, cosine * y - sine * x


@routine
def from_axes(point: Floats, width: int, common: bool, rotated: Floats) -> None:
    """Turn variances along the axes into covariances of the columns."""
    k, axes = len(point), CROSS + width
    for c in range(k):
        own = 0 if common else c
        for a in range(width):
            for j in range(width):
                rotated[c, a, j] = point[own, axes + j, a]
                rotated[k, a, j] = point[own, axes + j, a] * point[c, VARIANCE, j]
        for a in range(width):
            for b in range(a + 1):
                entry = 0.0
                for j in range(width):
                    entry += rotated[k, a, j] * rotated[c, b, j]
                point[c, CROSS + a if b < a else VARIANCE, b] = entry
