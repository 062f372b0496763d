"""Races a model's starts against each other, and takes the winners to convergence."""

import math
from dataclasses import dataclass
from functools import partial

from pcakm.engine.rows import Block, Rows
from pcakm.engine.threads import run_all, turns
from pcakm.mixture.grid_model import BETTER, GridModel
from pcakm.mixture.run import Run
from pcakm.mixture.spurious import Judge
from pcakm.mixture.tiles import Tiles

MAX_PASSES = 5000
# The order of the starts is settled by a step that gains 1e-6 for each row, or this much in all.
_RACE, _RACE_GAIN = 1e-3, 0.003
_RACE_PASSES = 150  # between looks at a run; a spurious one that needs more is collapsing
_GAP_PASSES = 20  # the same where there are gaps
_PRECISE = 1e-6
_POOL_SHARE = 16  # one race repays starting threads only if a pass is this much dearer


Entries = list[tuple[GridModel, list[Run]]]


@dataclass(frozen=True)
class Precision:
    """When a run has converged: at a step of length `step`, or one that moves its parameters by
    `errors` of their standard errors on average, whichever is longer.
    """

    step: float
    errors: float = 0.0
    mass: float = 1.0
    passes: int = MAX_PASSES  # after which it is stopped
    polish: bool = False  # whether a run that closes in fast is made precise, which costs little

    def tolerance(self, run: Run) -> float:
        loose = self.errors and self.errors * math.sqrt(run.parameters / self.mass)
        return max(self.step, loose)

    def is_met(self, run: Run) -> bool:
        return run.step <= self.tolerance(run)


@dataclass(frozen=True)
class Held:
    """Rows in memory, on which each run goes at its own pace."""

    tiles: Tiles
    judge: Judge
    precision: Precision

    def race_all(self, entries: Entries) -> None:
        self.tiles.lay_out()
        run_all(lambda entry: self.race(*entry), entries, "Fitting")

    def race(self, model: GridModel, runs: list[Run]) -> None:
        """Carry on each run for as long as it might beat the model's best."""
        if not runs:
            return
        settled = max(_RACE, math.sqrt(_RACE_GAIN / self.tiles.mass))
        rough, lead = max(settled, self.precision.tolerance(runs[0])), model.loglik

        def chase(run: Run, target: float, passes: int = _RACE_PASSES) -> float:
            self._advance(run, rough, passes, target)
            return -math.inf if run.fault else run.loglik

        def beats(run: Run, rival: Run | None) -> bool:
            target = rival.loglik + BETTER if rival else -math.inf
            return chase(run, target) > target

        if len(runs) > 1:
            runs = sorted(runs, key=lambda run: -round(chase(run, lead, 2), 6))
        if self._is_costly(runs[0]):
            lead = max(lead, chase(runs[0], lead))
            run_all(partial(chase, target=lead), runs[1:])
        for run in runs:
            lead = max(lead, chase(run, lead))
        for run in sorted(runs, key=_rank):
            if beats(run, model.best) or (
                model.doubt and not self.judge.fault(run) and beats(run, model.sound)
            ):
                self._finish(model, run)
            elif run.fault:
                model.admit(run, run.fault, converged=False)
        model.reached += [-math.inf if run.fault else run.loglik for run in runs]

    def _is_costly(self, run: Run) -> bool:
        return run.is_costly(len(self.tiles.block) // _POOL_SHARE)

    def _advance(self, run: Run, tolerance: float, passes: int, target: float = -math.inf) -> None:
        """Gaps slow a collapse to a crawl, so there a spurious run is soon given up."""
        if not self.tiles.has_gaps:
            run.advance(self.tiles, tolerance, passes, target)
            return
        for done in range(0, passes, _GAP_PASSES):
            if not run.wants(tolerance, target) or (
                run.passes > _GAP_PASSES and self.judge.fault(run)
            ):
                break
            run.advance(self.tiles, tolerance, min(_GAP_PASSES, passes - done), target)

    def _finish(self, model: GridModel, run: Run) -> None:
        tolerance = self.precision.tolerance(run)
        for _ in range(max(1, self.precision.passes // _RACE_PASSES)):
            self._advance(run, tolerance, _RACE_PASSES)
            if (doubt := self.judge.fault(run)) or not run.wants(tolerance):
                break
        step = math.inf if self.precision.polish and not doubt else 0.0
        while _PRECISE < run.step < step / 2 and not run.fault:
            step = run.step
            run.advance(self.tiles, _PRECISE, 3).advance(self.tiles, tolerance, _RACE_PASSES)
        model.admit(run, doubt or run.fault, self.precision.is_met(run))


@dataclass(frozen=True)
class Streamed:
    """Rows that are read block by block, so that one pass serves every run that is due."""

    rows: Rows
    levels: tuple[int, ...]
    judge: Judge
    precision: Precision

    def race_all(self, entries: Entries) -> None:
        for _ in turns(MAX_PASSES, "Refining"):
            due = [run for model, runs in entries for run in runs if self._is_due(run, model, runs)]
            if not due:
                break
            step_over(self.rows, self.levels, due)
        for model, runs in entries:
            for run in sorted(runs, key=_rank):
                converged = self.precision.is_met(run)
                if converged or run.fault or run.passes >= MAX_PASSES:
                    model.admit(run, self.judge.fault(run), converged)

    def _is_due(self, run: Run, model: GridModel, runs: list[Run]) -> bool:
        rivals = [other.loglik for other in runs + model.runs if not self.judge.fault(other)]
        hopeless = run.passes > _RACE_PASSES and self.judge.fault(run)
        target = max(rivals, default=-math.inf)
        return not hopeless and run.wants(self.precision.tolerance(run), target)


def step_over(rows: Rows, levels: tuple[int, ...], runs: list[Run]) -> None:
    """One step of each run, from one pass over the rows."""
    found = rows.map(partial(_expect_all, runs, levels))
    for run, parts in zip(runs, zip(*found, strict=True), strict=True):
        run.take_step(sum(parts))


def _expect_all(runs: list[Run], levels: tuple[int, ...], block: Block) -> list[object]:
    tiles = Tiles(block, levels)
    return [run.expect(tiles) for run in runs]


def _rank(run: Run) -> float:
    """Likeliest first. Near ties keep their order, whatever the rounding."""
    return math.inf if run.fault else -round(run.loglik, 6)
