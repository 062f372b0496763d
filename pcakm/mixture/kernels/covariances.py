"""The 14 covariance models of Celeux and Govaert (1995), as constraints on free covariances.

Where a model has no closed form, one round improves on the last M-step's answer, so the
likelihood still rises. A *cold* start has no such answer, and takes many rounds.
"""

import math

from pcakm.engine.arrays import Floats
from pcakm.engine.jit import routine
from pcakm.mixture.kernels.axes import from_axes, rotate, to_axes
from pcakm.mixture.kernels.factors import decompose, invert
from pcakm.mixture.kernels.layout import (
    COLD,
    CROSS,
    EQUAL,
    IDENTITY,
    MASS,
    OWN,
    VARIANCE,
    VARYING,
    VOLUME,
    Form,
)

_FACTORS, _POOLED, _INVERSE = range(3)  # the components of `spare`


@routine
def constrain(
    point: Floats, form: Form, rounds: int, rotated: Floats | None, spare: Floats
) -> None:
    """Replace free covariances by the model's likeliest. With no rounds, axes stay as they are.

    `rotated` is given to the models that turn their axes, and `spare` holds three components.
    """
    common, sweeps = form.orientation == EQUAL, rounds
    for c in range(len(point) if rounds == COLD else 0):
        point[c, OWN, VOLUME] = 1.0
    if rotated is not None:
        to_axes(point, form.width, common, rounds == COLD, rotated)
    while True:
        correlated = rotated is None and form.orientation != IDENTITY
        _constrain_sizes(point, form, correlated, rounds, spare)
        if rotated is None or sweeps == 0:
            break
        if rotated is not None:
            sweeps = sweeps - 1 if rotate(point, form.width, common, False, rotated) else 0
    if rotated is not None:
        from_axes(point, form.width, common, rotated)


@routine
def shrink(point: Floats, form: Form, total: float, spare: Floats) -> None:
    """Give each covariance `form.shrinkage` more rows, which have the pooled covariance."""
    correlated = form.orientation != IDENTITY
    for c in range(len(point)):
        _scale(spare, _POOLED, min(c, 1.0), point, c, point[c, OWN, MASS], form.width, correlated)
    for c in range(len(point)):
        share = form.shrinkage / (form.shrinkage + total * point[c, OWN, MASS])
        _scale(point, c, 1 - share, spare, _POOLED, share, form.width, correlated)


@routine
def _constrain_sizes(
    point: Floats, form: Form, correlated: bool, rounds: int, spare: Floats
) -> None:
    """Constrain volumes and shapes: of the variances alone, or of whole matrices."""
    k, width = len(point), form.width
    for c in range(k if form.shape == IDENTITY else 0):
        mean = 0.0
        for a in range(width):
            mean += point[c, VARIANCE, a] / width
        for a in range(width):
            point[c, VARIANCE, a] = mean
    if form.shape == VARYING and form.volume == EQUAL:
        volume = 0.0
        for c in range(k):
            point[c, OWN, VOLUME] = math.exp(
                decompose(point, c, width, correlated, spare, 0) / width
            )
            volume += point[c, OWN, MASS] * point[c, OWN, VOLUME]
        for c in range(k):
            _scale(point, c, volume / point[c, OWN, VOLUME], point, c, 0.0, width, correlated)
    elif form.shape == EQUAL or form.volume == EQUAL:
        for _ in range(max(1, rounds) if form.volume == VARYING else 1):
            for c in range(k):
                weight = point[c, OWN, MASS] / point[c, OWN, VOLUME]
                _scale(spare, _POOLED, min(c, 1.0), point, c, weight, width, correlated)
            if form.volume == VARYING:
                _find_volumes(point, width, correlated, spare)
        for c in range(k):
            _scale(point, c, 0.0, spare, _POOLED, point[c, OWN, VOLUME], width, correlated)


@routine
def _find_volumes(point: Floats, width: int, correlated: bool, spare: Floats) -> None:
    """Each component's likeliest multiple of the pooled covariance."""
    flat = math.isnan(decompose(spare, _POOLED, width, correlated, spare, _FACTORS))
    if correlated:
        invert(spare, _FACTORS, width, spare, _INVERSE)
    for c in range(len(point)):
        trace = 0.0
        for a in range(width):
            precision = spare[_INVERSE, a, a] if correlated else spare[_FACTORS, VARIANCE, a]
            trace += point[c, VARIANCE, a] * precision
            for b in range(a if correlated else 0):
                trace += 2 * point[c, CROSS + a, b] * spare[_INVERSE, a, b]
        point[c, OWN, VOLUME] = 1.0 if flat else trace / width


@routine
def _scale(
    point: Floats,
    c: int,
    keep: float,
    other: Floats,
    d: int,
    take: float,
    width: int,
    correlated: bool,
) -> None:
    """Set a covariance to `keep` times itself plus `take` times another."""
    for a in range(-1, width if correlated else 0):
        row, entries = (VARIANCE, width) if a < 0 else (CROSS + a, a)
        for b in range(entries):
            point[c, row, b] = (keep * point[c, row, b] if keep else 0.0) + take * other[d, row, b]
