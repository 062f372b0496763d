"""One model of a grid: its starts race each other, and the best are kept."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from pcakm.engine.rows import Block, Rows
from pcakm.engine.threads import run_all, turns
from pcakm.mixture.family import Family
from pcakm.mixture.run import Fault, Run
from pcakm.mixture.spurious import Judge
from pcakm.mixture.tiles import Tiles

MAX_PASSES = 5000
SAME = 0.1  # log-likelihoods this near are counted as one maximum
_BETTER = 0.005  # and one must gain this much to replace another
_RACE = 1e-3  # a step that gains 1e-6 for each row, by when the order of the starts is settled
_SPURIOUS_PASSES = 150  # a spurious fit that needs more is collapsing
_POOL_SHARE = (
    16  # one race is too short to repay starting threads unless a pass is this much dearer
)


@dataclass(eq=False)
class Cell:
    """The fits of one family with one k."""

    family: Family
    k: int
    best: Run | None = None  # the likeliest fit, which may be doubtful
    doubt: Fault = Fault.SPARSE  # about that fit, or why there is none
    sound: Run | None = None  # the likeliest that is beyond doubt
    reached: list[float] = field(default_factory=list)  # each start's log-likelihood

    @property
    def loglik(self) -> float:
        return self.best.loglik if self.best else -math.inf

    @property
    def runs(self) -> list[Run]:
        return list(dict.fromkeys(run for run in (self.best, self.sound) if run))

    def admit(self, run: Run, doubt: Fault, converged: bool) -> None:
        """Keep a finished run if it is the best of its kind."""
        if run.fault or (doubt and not converged):
            self.doubt = self.doubt if self.best else doubt
            return
        if not doubt and run.loglik > (self.sound.loglik if self.sound else -math.inf) + _BETTER:
            self.sound = run
        if run.loglik > self.loglik + _BETTER:
            self.best, self.doubt = run, doubt


Entries = list[tuple[Cell, list[Run]]]


@dataclass(frozen=True)
class Held:
    """Rows in memory, on which each run goes at its own pace."""

    tiles: Tiles
    judge: Judge
    tolerance: float

    def race_all(self, entries: Entries) -> None:
        run_all(lambda entry: self.race(*entry), entries, "Fitting")

    def race(self, cell: Cell, starts: Iterable[Run]) -> None:
        """Carry on each run for as long as it might beat the cell's best."""
        tiles, rough = self.tiles, max(_RACE, self.tolerance)
        runs = [run.advance(tiles, rough, 2, cell.loglik) for run in starts]
        runs.sort(key=_rank)
        lead = cell.loglik
        if runs and runs[0].is_costly(len(tiles.block) // _POOL_SHARE):
            lead = max(lead, runs[0].advance(tiles, rough, _SPURIOUS_PASSES, lead).loglik)
            run_all(lambda run: run.advance(tiles, rough, _SPURIOUS_PASSES, lead), runs[1:])
        for run in runs:
            run.advance(tiles, rough, _SPURIOUS_PASSES, lead)
            lead = lead if run.fault else max(lead, run.loglik)
        for run in sorted(runs, key=_rank):
            if run.fault:
                cell.admit(run, run.fault, converged=False)
            elif (
                run.advance(tiles, rough, _SPURIOUS_PASSES, cell.loglik).loglik
                > cell.loglik + _BETTER
            ):
                self._finish(cell, run)
            elif cell.doubt and not self.judge.fault(run):
                rival = cell.sound.loglik + _BETTER if cell.sound else -math.inf
                if run.advance(tiles, rough, _SPURIOUS_PASSES, rival).loglik > rival:
                    self._finish(cell, run)
        cell.reached += [-math.inf if run.fault else run.loglik for run in runs]

    def _finish(self, cell: Cell, run: Run) -> None:
        for _ in turns(MAX_PASSES // _SPURIOUS_PASSES, "Converging"):
            doubt = self.judge.fault(run.advance(self.tiles, self.tolerance, _SPURIOUS_PASSES))
            if doubt or not run.wants(self.tolerance):
                break
        cell.admit(run, doubt, not run.wants(self.tolerance))


@dataclass(frozen=True)
class Streamed:
    """Rows that are read block by block, so that one pass serves every run that is due."""

    rows: Rows
    levels: tuple[int, ...]
    judge: Judge
    tolerance: float

    def race_all(self, entries: Entries) -> None:
        for _ in turns(MAX_PASSES, "Refining"):
            due = [run for cell, runs in entries for run in runs if self._is_due(run, cell, runs)]
            if not due:
                break
            step_over(self.rows, self.levels, due)
        for cell, runs in entries:
            for run in sorted(runs, key=_rank):
                if not run.wants(self.tolerance) or run.passes >= MAX_PASSES:
                    cell.admit(run, self.judge.fault(run), not run.wants(self.tolerance))

    def _is_due(self, run: Run, cell: Cell, runs: list[Run]) -> bool:
        rivals = [other.loglik for other in runs + cell.runs if not self.judge.fault(other)]
        hopeless = run.passes > _SPURIOUS_PASSES and self.judge.fault(run)
        return not hopeless and run.wants(self.tolerance, max(rivals, default=-math.inf))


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
