"""A run of EM from one start. It can be paused, and carried on over other rows."""

import enum
import math
import threading
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.threads import (
    Item,
    Outcome,
    checkpoint,
    run_all,
    serial_blas,
    turns,
    with_progress,
)
from pcakm.mixture.family import TURNING, Family
from pcakm.mixture.kernels import expectation, iteration, layout
from pcakm.mixture.kernels.expectation import (
    DENSITY,
    DESCRIBE,
    DISTANCE,
    FINDINGS,
    FIT,
    GIVEN,
    SHARE,
)
from pcakm.mixture.kernels.iteration import BEST, BEST_SUMS, FACTORS, SUMS, TRIAL, iterate
from pcakm.mixture.kernels.lanes import LANES
from pcakm.mixture.kernels.layout import CROSS, LEVEL, LOGLIK, MASS, MEAN, OWN, TAIL, VARIANCE, Form
from pcakm.mixture.tiles import Seeding, Tiles, aligned

FIRST_FREEDOM = 10.0  # midway, in ratio, between the tails of real tables and a Gaussian's
_CALL_WORK = 2**21  # tiles times multiplications, about 10 ms: short calls leave room for Ctrl-C
_SOFTENING = 0.01  # of a class's rows are added to each level at first, so none starts impossible
_COSTLY = 2**17  # multiplications in a pass, about 15 microseconds
_TASKS = 8  # among which a long pass is shared; each keeps its own sums
_KEPT_WIDTH = 50  # columns; room for more is megabytes, and is soon repaid by a pass
_NEW_STATE = np.array([0, math.inf, 0, 1, 0, math.inf])  # see iteration.FAULT and the rest
_last = threading.local()
_NO_TILES = np.empty((0, 0, LANES))


class Fault(enum.IntEnum):
    """Why a fit is left out."""

    NONE = layout.SOUND
    SPARSE = layout.SPARSE  # a component has fewer rows than its covariance needs
    CONSTANT = layout.CONSTANT  # a component collapsed onto one value of a column
    FLAT = layout.FLAT  # a component collapsed onto a line or plane
    CONSTANT_COLUMN = enum.auto()  # these two are the table's: even one component fails
    COLLINEAR = enum.auto()
    HANDFUL = enum.auto()  # a component rests on too few rows to be believed
    TIES = enum.auto()  # a component is narrower than the rounding of a column
    UNCONVERGED = enum.auto()
    NESTED = enum.auto()  # no fit beat that of a model which it contains, so that one stands in


_FAULTS = list(Fault)


class Run:
    """EM in progress. Its figures are of the best point that it has measured."""

    def __init__(self, family: Family, k: int, width: int, levels: tuple[int, ...]) -> None:
        """A run whose `trial` is still to be filled in."""
        self.family, self.k, self.width, self.levels = family, k, width, levels
        self.code, self._form = _form(family, width)
        self._turning, correlated = self.code in TURNING, self.code[2] != "I"
        # Roughly the multiplications in a pass, for each row.
        self.row_work = k * (8 + width * (width if correlated else 2) + sum(levels))
        self._level_counts = np.array(levels, np.int64)
        rows = CROSS + width * (correlated + self._turning)
        depth = max(width, sum(levels), layout.OWN_ENTRIES)
        self._points = np.zeros((iteration.POINTS, k, rows, depth))
        self._points[BEST_SUMS, 0, OWN, LOGLIK] = -math.inf
        if width and family.freedom != math.inf:
            self._points[TRIAL, :, OWN, TAIL] = 1 / (family.freedom or FIRST_FREEDOM)
        self._state = _NEW_STATE.copy()

    @classmethod
    def from_labels(cls, tiles: Tiles, labels: Ints, k: int, family: Family) -> "Run":
        """A run that has made an M-step on `labels`, numbered from 0."""
        return cls.seeded(tiles, tiles.partitioning(labels, k), family)

    @classmethod
    def from_shares(cls, tiles: Tiles, shares: Floats, family: Family) -> "Run":
        """A run that has made an M-step on `shares`, which has shape (k, rows)."""
        return cls.seeded(tiles, tiles.seeding(shares), family)

    @classmethod
    def seeded(cls, tiles: Tiles, seeding: Seeding, family: Family) -> "Run":
        k, width = seeding.means.shape
        run = cls(family, k, width, tiles.levels)
        trial = run.trial
        trial[:, OWN, MASS] = 1 / k
        trial[:, MEAN, :width], trial[:, VARIANCE, :width] = seeding.means, seeding.variances
        if tiles.levels:
            trial[:, LEVEL], run._points[SUMS, :, LEVEL] = 1.0, _SOFTENING * tiles.mass / k
        parts = run._parts(tiles)
        for part in parts:
            checkpoint()
            run._call(tiles, part, GIVEN, int(part is parts[-1]), found=seeding.shares[part])
        return run

    def start_at(self, point: Floats) -> "Run":
        """Start from the family's nearest to a point, which may be of any family."""
        trial, tail = self.trial, self.trial[0, OWN, TAIL]
        rows = min(point.shape[1], trial.shape[1], CROSS + self.width)
        trial[:, :rows] = point[:, :rows]
        if self.family.freedom is not None or not point[0, OWN, TAIL]:
            trial[:, OWN, TAIL] = tail
        self._call(None, slice(0), FIT, 0)
        return self

    def restarted(self, family: Family | None = None) -> "Run":
        """A run from this one's best point, for other rows or another family."""
        return Run(family or self.family, self.k, self.width, self.levels).start_at(self.best)

    @property
    def trial(self) -> Floats:
        """The point that is measured next."""
        return self._points[TRIAL]

    @property
    def best(self) -> Floats:
        return self._points[BEST if self.loglik > -math.inf else TRIAL]

    @property
    def residual_variances(self) -> Floats:
        """(k, width): at the trial point, each column's variance given the columns before it."""
        return 1 / self._points[FACTORS, :, VARIANCE, : self.width]

    @property
    def sums(self) -> Floats:
        """The E-step's sums at the best point."""
        return self._points[BEST_SUMS]

    @property
    def loglik(self) -> float:
        return self._points.item(BEST_SUMS, 0, OWN, LOGLIK)

    @property
    def mass(self) -> float:
        """The total weight of the rows."""
        return float(self.sums[:, OWN, MASS].sum())

    @property
    def step(self) -> float:
        """The length of EM's next step, whose square is about the gain in each row's loglik."""
        return self._state.item(iteration.STEP)

    @property
    def passes(self) -> int:
        return int(self._state[iteration.PASSES])

    @property
    def fault(self) -> Fault:
        return _FAULTS[int(self._state.item(iteration.FAULT))]

    @property
    def parameters(self) -> int:
        """How many are free."""
        return self.family.parameters(self.k, self.width, self.levels)

    def is_costly(self, rows: int) -> bool:
        """Whether a few passes outlast the handing of work between threads."""
        return self.row_work * rows > _COSTLY

    def wants(self, tolerance: float, target: float = -math.inf) -> bool:
        """Whether another step is both possible and needed."""
        state = self._state.tolist()
        hopeful = not state[iteration.FAULT] and state[iteration.HOPE] >= target
        return hopeful and state[iteration.STEP] > tolerance

    def advance(
        self, tiles: Tiles, tolerance: float, limit: int, target: float = -math.inf
    ) -> "Run":
        """Take steps until one is within `tolerance`, or `limit` passes are made.

        It also stops once the log-likelihood rises too slowly to reach `target`.
        """
        if not self.wants(tolerance, target):
            return self
        parts = self._parts(tiles)
        if len(parts) > 1:
            tasks = [parts[first::_TASKS] for first in range(min(_TASKS, len(parts)))]
            for _ in turns(limit, "Steps of EM"):
                if not self.wants(tolerance, target):
                    break
                self.take_step(sum(run_all(partial(self.expect, tiles), tasks, "Fitting")))
            return self
        at_once = max(1, _CALL_WORK // (self.row_work * (len(tiles.values) + self.width)))
        for done in range(0, limit, at_once):
            if done and not self.wants(tolerance, target):
                break
            checkpoint()
            self._call(tiles, parts[0], FIT, min(limit - done, at_once), tolerance, target)
        return self

    def expect(self, tiles: Tiles, parts: list[slice] | None = None) -> Floats:
        """The E-step's sums at the trial point, which add up over the blocks of a table."""
        points = np.zeros(self._points.shape)
        points[FACTORS] = self._points[FACTORS]
        for each in parts or self._parts(tiles):
            checkpoint()
            self._call(tiles, each, FIT, 0, points=points)
        return points[SUMS].copy()

    def take_step(self, sums: Any) -> None:
        """One step, from the total of `expect` over all the rows."""
        self._points[SUMS] = sums
        self._call(None, slice(0), FIT, 1)

    def describe(self, tiles: Tiles) -> tuple[Floats, Floats, Floats]:
        """At the trial point: shares and squared distances, both (k, rows), and log densities."""
        found, points = aligned(len(tiles.values), FINDINGS, self.k), self._points.copy()
        for part in self._parts(tiles):
            checkpoint()
            self._call(tiles, part, DESCRIBE, 0, found=found[part], points=points)
        shares, distances = tiles.take(found[:, SHARE]), tiles.take(found[:, DISTANCE])
        return shares, distances, tiles.take(found[:, DENSITY, :1])[0]

    def _parts(self, tiles: Tiles) -> list[slice]:
        size = max(1, _CALL_WORK // self.row_work)
        if len(tiles.values) <= size:
            return [slice(size)]
        return [slice(start, start + size) for start in range(0, len(tiles.values), size)]

    def _call(
        self,
        tiles: Tiles | None,
        part: slice,
        job: int,
        passes: int,
        tolerance: float = -1.0,
        target: float = -math.inf,
        found: Floats | None = None,
        points: Floats | None = None,
    ) -> None:
        k, points = self.k, self._points if points is None else points
        own, work, rotated, spare = _room(k, self.width, self._turning, points.shape[2:])
        iterate(
            _NO_TILES if tiles is None else tiles.values[part],
            self._level_counts,
            tiles.gaps(k, self.code[2] != "I", part) if tiles and tiles.has_gaps else None,
            self._form,
            points,
            points.reshape(iteration.POINTS, -1),
            self._state,
            own if found is None else found.reshape(-1, k, LANES),
            work,
            rotated,
            spare,
            job,
            passes,
            float(tolerance),
            target,
        )


def _room(
    k: int, width: int, turning: bool, component: tuple[int, ...]
) -> tuple[Floats, Floats, Floats | None, Floats]:
    """The kernel's `found`, `work`, `rotated` and `spare`.

    On a short table they take longer to allocate than a pass takes, so a thread keeps its last.
    """
    key = k, width, turning, component
    if getattr(_last, "key", None) == key:
        return _last.room
    work = aligned(1, width + expectation.SPARE_ROWS)
    rotated = np.empty((k + 1, width, width)) if turning else None
    room = aligned(FINDINGS, k), work, rotated, np.empty((3, *component))
    if width <= _KEPT_WIDTH:
        _last.key, _last.room = key, room
    return room


def for_each(
    task: Callable[[Item], Outcome], items: Collection[Item], label: str, costly: bool
) -> list[Outcome]:
    """`task` of each item. Unless the runs are `costly`, threads would only queue for Python."""
    with serial_blas():
        if costly:
            return run_all(task, items, label)
        return [task(item) for item in with_progress(items, label)]


@lru_cache(256)
def _form(family: Family, width: int) -> tuple[str, Form]:
    code = family.code(width)
    volume, shape, orientation = map("IEV".index, code)
    free_tail, needed = family.freedom is None and width > 0, float(family.rows_needed(width))
    return code, Form(width, volume, shape, orientation, free_tail, float(family.shrinkage), needed)
