"""The E-step, on tiles of rows. Rows are centred on each component before they are multiplied,
which keeps tight, distant clusters precise.
"""

import math

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import routine
from pcakm.mixture.kernels.gaps import (
    Gaps,
    add_doubts,
    fill_gaps,
    find_precisions,
    tally_doubts,
)
from pcakm.mixture.kernels.lanes import (
    LANES,
    Lanes,
    dot,
    equal,
    every,
    exp,
    larger,
    load,
    log,
    store,
)
from pcakm.mixture.kernels.layout import (
    CLASSIFIED,
    CROSS,
    CURVATURE,
    ENTROPY,
    IDENTITY,
    LEVEL,
    LOGLIK,
    MASS,
    MEAN,
    MODAL,
    OWN,
    SCALED,
    SLOPE,
    TAIL,
    VARIANCE,
    Form,
)

# `found[SHARE, c]`, `found[DISTANCE, c]` and `found[DENSITY, 0]` describe the rows of a tile.
SHARE, DISTANCE, DENSITY, _LOG_RATIO = range(4)
FINDINGS = 4
FIT, GIVEN, DESCRIBE = range(3)  # sum by the posterior; by shares in `found`; or only fill `found`
SPARE_ROWS = 4  # of `work`, after one for each numeric column
_FARTHEST = 1e300  # caps a squared distance, so that overflow cannot make a probability NaN


@routine
def expect(
    tiles: Floats,
    levels: Ints,
    gaps: Gaps | None,
    form: Form,
    factors: Floats,
    sums: Floats,
    found: Floats,
    work: Floats,
    job: int,
) -> None:
    """Add the tiles to `sums`. A tile's rows are numeric columns, category codes, then weights.

    `found` has room for one tile to `FIT`, and for each to `DESCRIBE`. If `GIVEN`, it holds only
    each tile's shares, and is not changed.
    """
    k, width = len(factors), form.width
    correlated = form.orientation != IDENTITY
    tail = factors[0, OWN, TAIL]
    heavy = tail > 0 and job != GIVEN
    freedom = 1 / tail
    if gaps is not None:
        find_precisions(gaps, factors, width, correlated)
    for t in range(len(tiles)):
        at = 0 if job == FIT else t if job == GIVEN else t * FINDINGS
        if gaps is not None:
            fill_gaps(gaps, tiles, t, factors, width, correlated)
        if heavy and (t == 0 or gaps is not None):
            _tail_constants(tiles, t, width, freedom, work)
        for c in range(0 if job == GIVEN else k):
            term = every(factors[c, OWN, MASS])
            if gaps is not None:
                distance, term = load(gaps.densities, c, 0), term + load(gaps.densities, c, 1)
            else:
                distance = _distance(tiles, t, factors, c, width, correlated, work)
            distance = larger(0.0 - larger(0.0 - distance, -_FARTHEST), 0.0)
            if heavy:
                ratio = log(1.0 + distance * tail)
                store(found, at + _LOG_RATIO, c, ratio)
                term = term + load(work, 0, width + 1) - 0.5 * load(work, 0, width) * ratio
            else:
                term = term - 0.5 * distance
            first, chance = 0, every(0.0)
            for j in range(len(levels)):
                codes = load(tiles, t, width + j)
                for level in range(levels[j]):
                    chance = chance + equal(codes, level) * factors[c, LEVEL, first + level]
                first += levels[j]
            store(found, at + DISTANCE, c, distance - 2.0 * chance if job == DESCRIBE else distance)
            store(found, at + SHARE, c, term + chance)
        weights = load(tiles, t, width + len(levels))
        if job != GIVEN:
            _normalise(found, at, weights, sums)
        if gaps is not None and job != DESCRIBE:
            tally_doubts(gaps, tiles, t, found, at + SHARE, width, correlated)
        for c in range(0 if job == DESCRIBE else k):
            masses = scaled = weights * load(found, at + SHARE, c)
            mass = dot(masses, 1.0)
            if mass == 0.0:
                continue
            if heavy:
                scale = load(work, 0, width) / (freedom + load(found, at + DISTANCE, c))
                scaled = masses * scale
                if form.free_tail:
                    slope = load(work, 0, width + 2) - load(found, at + _LOG_RATIO, c) - scale
                    bend = load(work, 0, width + 3) + scale * (scale - 2.0) / load(work, 0, width)
                    sums[0, OWN, SLOPE] += 0.5 * dot(masses, slope)
                    sums[0, OWN, CURVATURE] += 0.5 * dot(masses, bend)
            sums[c, OWN, MASS] += mass
            sums[c, OWN, SCALED] += dot(scaled, 1.0)
            if gaps is not None:
                _add_moments(gaps.offsets, c, None, scaled, sums, c, width, correlated, work)
            else:
                _add_moments(tiles, t, factors, scaled, sums, c, width, correlated, work)
            first = 0
            for j in range(len(levels)):
                codes = load(tiles, t, width + j)
                for level in range(levels[j]):
                    sums[c, LEVEL, first + level] += dot(masses, equal(codes, level))
                first += levels[j]
    if gaps is not None:
        add_doubts(gaps, factors, sums, width, correlated)


@routine
def _distance(
    tiles: Floats, t: int, factors: Floats, c: int, width: int, correlated: bool, work: Floats
) -> Lanes:
    """The squared Mahalanobis distance, from each column's residual given those before it."""
    distance = every(0.0)
    for a in range(width):
        residual = load(tiles, t, a) - factors[c, MEAN, a]
        if correlated:
            for b in range(a):
                residual = residual - factors[c, CROSS + a, b] * load(work, 0, b)
            store(work, 0, a, residual)
        distance = distance + factors[c, VARIANCE, a] * residual * residual
    return distance


@routine
def _normalise(found: Floats, at: int, weights: Lanes, sums: Floats) -> None:
    """Turn each component's log density into its share of the row."""
    k = len(sums)
    peak, total, spread = load(found, at + SHARE, 0), every(0.0), every(0.0)
    for c in range(1, k):
        peak = larger(load(found, at + SHARE, c), peak)
    unclaimed = weights  # of equally likely components, the first takes the row
    for c in range(k):
        gap = load(found, at + SHARE, c) - peak
        claimed = unclaimed * equal(gap, 0.0)
        sums[c, OWN, MODAL] += dot(claimed, 1.0)
        unclaimed = unclaimed - claimed
        share = exp(gap)
        store(found, at + SHARE, c, share)
        total, spread = total + share, spread + share * gap
    inverse, doubt = 1.0 / total, log(total)
    for c in range(k):
        store(found, at + SHARE, c, load(found, at + SHARE, c) * inverse)
    store(found, at + DENSITY, 0, peak + doubt)
    sums[0, OWN, LOGLIK] += dot(weights, peak + doubt)
    sums[0, OWN, CLASSIFIED] += dot(weights, peak)
    sums[0, OWN, ENTROPY] += dot(weights, doubt - spread * inverse)


@routine
def _add_moments(
    tiles: Floats,
    t: int,
    factors: Floats | None,
    masses: Lanes,
    sums: Floats,
    c: int,
    width: int,
    correlated: bool,
    work: Floats,
) -> None:
    """Sum about the mean in `factors`. With none, the tile is already centred."""
    offsets, at = (tiles, t) if factors is None else (work, 0)
    for a in range(width):
        offset = load(tiles, t, a)
        if factors is not None:
            offset = offset - factors[c, MEAN, a]
            if correlated:
                store(work, 0, a, offset)
        moment = masses * offset
        sums[c, MEAN, a] += dot(masses, offset)
        sums[c, VARIANCE, a] += dot(moment, offset)
        for b in range(a if correlated else 0):
            sums[c, CROSS + a, b] += dot(moment, load(offsets, at, b))


@routine
def _tail_constants(tiles: Floats, t: int, width: int, freedom: float, work: Floats) -> None:
    """Fill the spare rows with what depends only on how many values each row has.

    They are the freedom plus that count, the log of t's constant over the Gaussian's, and the
    constant parts of twice the log density's first two derivatives in the freedom.
    """
    counts = every(0.0)
    for a in range(width):
        counts = counts + equal(load(tiles, t, a), load(tiles, t, a))
    store(work, 0, width, counts + freedom)
    half, total, height, slope, bend = freedom / 2, -1.0, 0.0, 0.0, 0.0
    for i in range(LANES):
        if work[0, width, i] != total:
            total = work[0, width, i]
            height = (
                math.lgamma(total / 2) - math.lgamma(half) - (total / 2 - half) * math.log(half)
            )
            upper, lower = _polygamma(total / 2), _polygamma(half)
            slope, bend = upper[0] - lower[0] + 1, (upper[1] - lower[1]) / 2 + 1 / freedom
        work[0, width + 1, i], work[0, width + 2, i], work[0, width + 3, i] = height, slope, bend


@routine
def _polygamma(x: float) -> tuple[float, float]:
    """The digamma and trigamma functions, by recurrence and then their asymptotic series."""
    first = second = 0.0
    while x < 12:
        first, second, x = first - 1 / x, second + 1 / (x * x), x + 1
    s = 1 / (x * x)
    first += math.log(x) - 0.5 / x - s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s / 240)))
    return first, second + (1 + 0.5 / x + s * (1 / 6 - s * (1 / 30 - s / 42))) / x
