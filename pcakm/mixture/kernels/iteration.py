"""EM's loop, accelerated by SQUAREM (Varadhan and Roland 2008), which can stop and resume.

After two steps of EM it extrapolates along their curve, and undoes that if the likelihood falls.
"""

import math

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.jit import kernel, routine
from pcakm.mixture.kernels.covariances import constrain, shrink
from pcakm.mixture.kernels.expectation import FIT, GIVEN, expect
from pcakm.mixture.kernels.factors import factorise
from pcakm.mixture.kernels.gaps import Gaps
from pcakm.mixture.kernels.layout import (
    COLD,
    CROSS,
    CURVATURE,
    IDENTITY,
    LEVEL,
    LOGLIK,
    MASS,
    MEAN,
    OWN,
    SCALED,
    SLOPE,
    TAIL,
    VARIANCE,
    Form,
)

# A run's points: the best so far and its sums; the one to measure next, its factors and its sums;
# EM's next from the best; and the last step and the change in it.
BEST, BEST_SUMS, TRIAL, FACTORS, SUMS, _NEXT, _MOVE, _BEND = range(8)
POINTS = 8
# A run's state. The step is the length of EM's from the best point, and the reach is the longest
# extrapolation allowed, in steps. The hope is what more steps could make of the log-likelihood.
FAULT, STEP, PASSES, REACH, STAGE, HOPE = range(6)
_NEW, _FIRST, _SECOND, _EXTRAPOLATED = range(4)

LEAST_FREEDOM, MOST_FREEDOM = 2.0, 200.0  # a t has no variance at 2, and is Gaussian by 200
RAREST = 1e-15  # the least probability of a level, so that no row is impossible
_REACH_GROWTH = 4.0
_HORIZON = 20  # steps like its last that a run may hope for; more seldom changes the winner
_ROUNDING = 1e-12  # for each row: a smaller fall in log-likelihood is no fall


@kernel
def iterate(
    tiles: Floats,
    levels: Ints,
    gaps: Gaps | None,
    form: Form,
    points: Floats,
    flat: Floats,
    state: Floats,
    found: Floats,
    work: Floats,
    rotated: Floats | None,
    spare: Floats,
    job: int,
    passes: int,
    tolerance: float,
    target: float,
) -> None:
    """Take up to `passes` steps, until one is within `tolerance` or `target` is out of reach.

    With no passes, it only adds the tiles to the sums; with no tiles, it steps from the sums
    that it is given. So a table that is read in blocks takes the same steps as one that is held.
    `flat` is `points` with a row for each, which is quicker to copy.
    """
    level_count = 0
    for j in range(len(levels)):
        level_count += levels[j]
    trial, factors, sums = points[TRIAL], points[FACTORS], points[SUMS]
    following = points[_NEXT]
    if state[STAGE] == _NEW:
        constrain(trial, form, COLD, rotated, spare)
        state[FAULT], state[STAGE] = factorise(trial, form, level_count, 0.0, factors), _FIRST
    for done in range(max(1, passes)):
        if state[FAULT] or state[STEP] <= tolerance or state[HOPE] < target:
            break
        task = FIT if done else job
        expect(tiles, levels, gaps, form, factors, sums, found, work, task)
        if not passes:
            break
        state[PASSES] += 1
        _combine(flat, _BEND, 1.0, TRIAL, 0.0, TRIAL)
        total = _maximise(sums, form, levels, level_count, points[_BEND])
        if form.shrinkage:
            shrink(points[_BEND], form, total, spare)
        constrain(points[_BEND], form, COLD if task == GIVEN else 1, rotated, spare)
        least = max(form.fewest * (1 - 1e-9) / total, 1e-15)
        fault = factorise(points[_BEND], form, level_count, least, factors)
        fell = sums[0, OWN, LOGLIK] < points[BEST_SUMS, 0, OWN, LOGLIK] - _ROUNDING * total
        if state[STAGE] == _EXTRAPOLATED and (fault or fell):
            state[REACH], state[STAGE] = max(1.0, state[REACH] / _REACH_GROWTH), _FIRST
            factorise(following, form, level_count, least, factors)
        else:
            state[FAULT] = fault
            if _accept(points, flat, state, form, levels, level_count, task == GIVEN):
                constrain(trial, form, 0, rotated, spare)
                if factorise(trial, form, level_count, least, factors):
                    state[REACH], state[STAGE] = max(1.0, state[REACH] / _REACH_GROWTH), _FIRST
                    factorise(following, form, level_count, least, factors)
        if task != GIVEN:
            gain = total * state[STEP] * state[STEP]
            state[HOPE] = points[BEST_SUMS, 0, OWN, LOGLIK] + _HORIZON * gain
        _combine(flat, SUMS, 0.0, _NEXT, 0.0, _NEXT)
        if state[STAGE] != _EXTRAPOLATED:
            _combine(flat, TRIAL, 1.0, _NEXT, 0.0, _NEXT)


@routine
def _accept(
    points: Floats,
    flat: Floats,
    state: Floats,
    form: Form,
    levels: Ints,
    level_count: int,
    given: bool,
) -> bool:
    """Make the trial point the best. Returns whether the next trial is an extrapolation."""
    _combine(flat, _NEXT, 1.0, _BEND, 0.0, _BEND)
    if given or state[FAULT]:
        return False
    _combine(flat, BEST, 1.0, TRIAL, 0.0, TRIAL)
    _combine(flat, BEST_SUMS, 1.0, SUMS, 0.0, SUMS)
    _combine(flat, _BEND, 1.0, _NEXT, -1.0, BEST)
    state[STEP] = _length(points, _BEND, form, level_count)
    if state[STAGE] != _SECOND:
        _combine(flat, _MOVE, 1.0, _BEND, 0.0, _BEND)
        state[STAGE] = _SECOND if state[STAGE] == _FIRST else _FIRST
        return False
    _combine(flat, _BEND, 1.0, _BEND, -1.0, _MOVE)
    stride = _length(points, _MOVE, form, level_count) / _length(points, _BEND, form, level_count)
    if stride >= state[REACH]:
        stride, state[REACH] = state[REACH], state[REACH] * _REACH_GROWTH
    state[STAGE] = _EXTRAPOLATED if stride > 1 else _FIRST
    if not stride > 1:
        return False
    _combine(flat, TRIAL, 1.0, _NEXT, 2 * (stride - 1), _MOVE)
    _combine(flat, TRIAL, 1.0, TRIAL, stride * stride - 1, _BEND)
    trial, following = points[TRIAL], points[_NEXT]
    for c in range(len(trial)):
        if form.free_tail:
            trial[c, OWN, TAIL] = _allowed_tail(trial[c, OWN, TAIL], following[c, OWN, TAIL])
        for level in range(level_count):  # EM is slow to leave a probability near 0
            trial[c, LEVEL, level] = max(trial[c, LEVEL, level], following[c, LEVEL, level] / 8)
    _normalise_levels(trial, levels)
    return True


@routine
def _maximise(sums: Floats, form: Form, levels: Ints, level_count: int, out: Floats) -> float:
    """The M-step with free covariances, from sums about the means in `out`. Returns the mass."""
    k, width = len(sums), form.width
    total, tail = 0.0, out[0, OWN, TAIL]
    for c in range(k):
        total += sums[c, OWN, MASS]
    slope = sums[0, OWN, SLOPE]
    if slope:  # Newton's step in the tail, in which the likelihood is nearly quadratic
        bend = sums[0, OWN, CURVATURE] / (tail * tail) + 2 * slope / tail
        tail = _allowed_tail(tail + slope / bend if bend < 0 else -slope * math.inf, tail)
    for c in range(k):
        mass = sums[c, OWN, MASS]
        for level in range(level_count):
            out[c, LEVEL, level] = sums[c, LEVEL, level]
        out[c, OWN, MASS], out[c, OWN, TAIL] = mass / total, tail
        for a in range(width):
            shift = sums[c, MEAN, a] / sums[c, OWN, SCALED]
            out[c, MEAN, a] += shift
            out[c, VARIANCE, a] = (sums[c, VARIANCE, a] - shift * sums[c, MEAN, a]) / mass
            for b in range(0 if form.orientation == IDENTITY else a):
                out[c, CROSS + a, b] = (sums[c, CROSS + a, b] - shift * sums[c, MEAN, b]) / mass
    _normalise_levels(out, levels)
    return total


@routine
def _allowed_tail(tail: float, last: float) -> float:
    return min(max(tail, last / 2, 1 / MOST_FREEDOM), 2 * last, 1 / LEAST_FREEDOM)


@routine
def _normalise_levels(point: Floats, levels: Ints) -> None:
    for c in range(len(point)):
        first = 0
        for j in range(len(levels)):
            total = 0.0
            for level in range(first, first + levels[j]):
                total += point[c, LEVEL, level]
            for level in range(first, first + levels[j]):
                share = point[c, LEVEL, level] / total if total else 1 / levels[j]
                point[c, LEVEL, level] = max(share, RAREST)
            first += levels[j]


@routine
def _combine(flat: Floats, out: int, times: float, one: int, plus: float, other: int) -> None:
    """Set a point to a multiple of one and a multiple of another."""
    for i in range(flat.shape[1]):
        flat[out, i] = times * flat[one, i] + plus * flat[other, i]


@routine
def _length(points: Floats, which: int, form: Form, level_count: int) -> float:
    """The size of a change in units of each component's own spread.

    This is the Fisher metric with correlations ignored, so the square of an EM step's length is
    about the log-likelihood that it gains for each row.
    """
    change, point = points[which], points[_NEXT]
    total = change[0, OWN, TAIL] * change[0, OWN, TAIL]
    for c in range(len(point)):
        proportion = point[c, OWN, MASS]
        square = change[c, OWN, MASS] * change[c, OWN, MASS] / (proportion * proportion)
        for a in range(form.width):
            variance, moved = point[c, VARIANCE, a], change[c, VARIANCE, a]
            part = change[c, MEAN, a] * change[c, MEAN, a] + 0.5 * moved / variance * moved
            for b in range(0 if form.orientation == IDENTITY else a):
                moved = change[c, CROSS + a, b]
                part += moved / point[c, VARIANCE, b] * moved
            square += part / variance
        for level in range(level_count):
            square += change[c, LEVEL, level] * change[c, LEVEL, level] / point[c, LEVEL, level]
        total += proportion * square
    return math.sqrt(total)
