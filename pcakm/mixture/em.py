"""EM for one Gaussian mixture, accelerated by SQUAREM (Varadhan and Roland 2008).

The climb is apart from the passes that feed it, so one pass over a table can serve many climbs.
"""

import math
from typing import NamedTuple

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.rows import Block
from pcakm.engine.threads import checkpoint, serial_blas
from pcakm.mixture.kernels.gaussian import (
    MEAN,
    TILE,
    add_moments,
    empty_panel,
    expect,
    fill_posterior,
    scratch,
)
from pcakm.mixture.kernels.gaussian_update import factorise, length, maximise

CORRELATED = ("tied", "full")
TIGHT = 1e-10  # leaves parameters within 1e-7 even where a step closes a thousandth of the gap
MAX_ITERATIONS = 5000
_CALL_CELLS = 2**19  # tiles times panel cells: short calls leave room for Ctrl-C
_REACH_GROWTH = 4.0
_ROUNDING = 1e-12  # for each row: a smaller fall in log-likelihood is no fall


class Expectation(NamedTuple):
    """What an E-step learns from some rows. Each field adds up over blocks."""

    sums: Floats
    loglik: float
    classified: float  # the log-likelihood with each row given to its likeliest component

    def plus(self, other: "Expectation") -> "Expectation":
        return Expectation(
            self.sums + other.sums, self.loglik + other.loglik, self.classified + other.classified
        )


def expectation(
    factors: Floats, block: Block, buffers: tuple[Floats, Floats] | None = None
) -> Expectation:
    """The E-step on one block."""
    sums = np.zeros(factors.shape)
    shares, work = buffers or scratch(*factors.shape[:2])
    loglik = classified = 0.0
    rows, stride = len(block), TILE * (1 + _CALL_CELLS // factors.size)
    for begin in range(0, rows, stride):
        checkpoint()
        end = min(begin + stride, rows)
        part = expect(block.columns, block.weights, begin, end, factors, sums, shares, work)
        loglik, classified = loglik + part[0], classified + part[1]
    return Expectation(sums, loglik, classified)


def posterior(parameters: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """Each component's share of each row, with shape (k, rows), and each row's log density."""
    factors = np.zeros(parameters.shape)
    if factorise(parameters, 0.0, factors):
        raise ValueError("A mixture needs positive proportions and invertible covariances.")
    rows = columns.shape[1]
    probabilities, log_density = np.empty((len(factors), rows)), np.empty(rows)
    shares, work = scratch(*factors.shape[:2])
    for start in range(0, rows, TILE):
        checkpoint()
        count = min(TILE, rows - start)
        fill_posterior(columns, start, count, factors, shares, work)
        probabilities[:, start : start + count] = shares[:, :count]
        log_density[start : start + count] = work[0, :count] + np.log(work[1, :count])
    return probabilities, log_density


def from_shares(block: Block, memberships: Floats, covariance: str) -> "Climb":
    """A climb that begins with an M-step on `memberships`, which has shape (k, rows)."""
    k, width = len(memberships), len(block.columns)
    origins = empty_panel(k, width, covariance in CORRELATED)
    masses = memberships * block.weights
    with serial_blas(), np.errstate(invalid="ignore"):  # the climb reports an empty component
        origins[:, :, MEAN] = masses @ block.columns.T / masses.sum(axis=1, keepdims=True)
    sums = np.zeros(origins.shape)
    shares, work = scratch(k, width)
    for start in range(0, len(block), TILE):
        checkpoint()
        count = min(TILE, len(block) - start)
        shares[:, :count] = memberships[:, start : start + count]
        add_moments(block.columns, block.weights, start, count, shares, origins, sums, work)
    return Climb(_maximum(sums, origins, covariance), covariance, float(block.weights.sum()))


def from_labels(block: Block, labels: Ints, k: int, covariance: str) -> "Climb":
    """A climb that begins with an M-step on `labels`, numbered from 0."""
    return from_shares(block, labels == np.arange(k)[:, None], covariance)


def rows_needed(covariance: str, width: int) -> int:
    """The fewest rows that determine a component."""
    return {"full": width + 1, "tied": 0}.get(covariance, 2)


def _maximum(sums: Floats, origins: Floats, covariance: str) -> Floats:
    parameters = np.zeros(sums.shape)
    maximise(sums, origins, covariance == "spherical", covariance == "tied", parameters)
    return parameters


class Climb:
    """EM in progress. Give `advance` the E-step at `factors`, for as long as it `wants` more.

    `parameters` is the best point measured so far, and `step` the length of EM's step from there.
    """

    def __init__(self, parameters: Floats, covariance: str, mass: float) -> None:
        self.covariance, self.mass = covariance, mass
        self.k, self.width = parameters.shape[:2]
        self.parameters = parameters
        self.loglik = self.classified = -math.inf
        self.step = self.longest_leap = math.inf
        self.iterations, self._limit = 0, MAX_ITERATIONS
        self.factors = np.zeros(parameters.shape)
        self._least = max(rows_needed(covariance, self.width) * (1 - 1e-9) / mass, 1e-15)
        self._reach = 1.0  # the longest stride allowed; it grows while leaps succeed
        self._last_move: Floats | None = None
        self._fallback: Floats | None = None  # EM's own next point, while a leap is on trial
        self.fault = self._propose(parameters)

    def restarted(self, mass: float) -> "Climb":
        """A climb from this one's best point, for other rows that stand for the same table."""
        if self.fault:
            return self
        climb = Climb(self.parameters, self.covariance, mass)
        climb.iterations, climb._limit = self.iterations, self.iterations + MAX_ITERATIONS
        climb._reach = self._reach
        return climb

    def wants(self, tolerance: float) -> bool:
        """Whether another step is both possible and needed."""
        return not self.fault and self.step > tolerance and self.iterations < self._limit

    def run(self, block: Block, tolerance: float, limit: int) -> None:
        """Climb on `block` until a step is within `tolerance`, or `limit` passes are made."""
        buffers = scratch(self.k, self.width)
        for _ in range(limit):
            if not self.wants(tolerance):
                break
            self.advance(expectation(self.factors, block, buffers))

    def advance(self, found: Expectation) -> None:
        """Take two steps of EM, then leap along their curve; undo a leap that goes downhill."""
        self.iterations += 1
        following = _maximum(found.sums, self._trial, self.covariance)
        trial, fallback, self._fallback = self._trial, self._fallback, None
        self.fault = self._propose(following)
        if fallback is not None and (
            self.fault or found.loglik < self.loglik - _ROUNDING * self.mass
        ):
            self._retreat(fallback)
            return
        self.parameters, self.loglik, self.classified = trial, found.loglik, found.classified
        move = following - trial
        self.step = length(move, trial)
        last_move, self._last_move = self._last_move, None
        if last_move is None:
            self._last_move = move if fallback is None else None
        elif not self.fault:
            self._leap(last_move, move)

    def _leap(self, first: Floats, second: Floats) -> None:
        following, bend = self._trial, second - first
        step, curvature = length(first, following), length(bend, following)
        if not step or not curvature:
            return
        stride = min(step / curvature, self.longest_leap / step, self._reach)
        if stride == self._reach:
            self._reach *= _REACH_GROWTH
        if stride > 1:
            self._fallback = following
            if self._propose(following + 2 * (stride - 1) * first + (stride**2 - 1) * bend):
                self._retreat(following)

    def _retreat(self, following: Floats) -> None:
        self._fallback = None
        self._reach = max(1.0, self._reach / _REACH_GROWTH)
        self.fault = self._propose(following)

    def _propose(self, parameters: Floats) -> int:
        self._trial = parameters
        return factorise(parameters, self._least, self.factors)
