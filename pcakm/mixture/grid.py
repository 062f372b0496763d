"""Fits every model of a grid.

Each model is first fitted as if alone. It then starts from its neighbours too, so its fit in a
grid is at least as good as its fit alone, and as those of the models that it contains.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from pcakm.engine.moments import table_moments
from pcakm.engine.rows import Block
from pcakm.engine.sample import Sampled, thin
from pcakm.engine.threads import serial_blas, with_progress
from pcakm.mixture.cell import Cell, Held, Precision, Streamed
from pcakm.mixture.family import Family, contains
from pcakm.mixture.run import Run, for_each
from pcakm.mixture.spurious import Judge
from pcakm.mixture.starts import Starts
from pcakm.mixture.tiles import Tiles

# A step's square is about its gain in log-likelihood for each row. With more rows than race, a pass
# is dear, and a surplus component drifts for thousands of them without changing any choice.
FEW_ROWS = Precision(1e-6)
_RACED_SAMPLE = Precision(1e-3, passes=150)  # its fits are only starts
LONG_STEP, _LONG_ERRORS = 2e-4, 0.02
_RACE_ROWS, _RACE_ROWS_PER_COLUMN, _RACE_ROWS_PER_MEAN = 4096, 200, 4
_LADDER_K, _LADDER_MEANS = 10, 300  # up to this k, and k times columns, k - 1 is fitted first


class Grid:
    """A cell for each family and k. Families that are the same in so few columns share theirs."""

    def __init__(
        self,
        table: Sampled,
        levels: tuple[int, ...],
        ks: Sequence[int],
        families: Sequence[Family],
        seed: int,
    ) -> None:
        self.tiles = tiles = Tiles(table.sample, levels)
        self._ks, self._families = sorted(ks), dict[str, Family]()
        for family in families:
            self._families.setdefault(family.code(tiles.width), family)
        raced = _thinned(tiles, max(ks), seed)
        judge, long = Judge(raced), Precision(LONG_STEP, _LONG_ERRORS, tiles.mass)
        self.ground: Held | Streamed
        if raced is tiles and table.whole:
            self._race = self.ground = Held(tiles, judge, FEW_ROWS)
        else:
            self._race = Held(raced, judge, _RACED_SAMPLE)
            self.ground = (
                Held(tiles, judge, long)
                if table.whole
                else Streamed(table.rows, levels, judge, long)
            )
        rungs = min(_LADDER_K, _LADDER_MEANS // len(table.sample.columns))
        self._ladder = range(1, max((k for k in ks if k <= rungs), default=0) + 1)
        self._fitted_ks = sorted({1, *self._ladder, *ks})
        dearest = Run(
            self._families[max(self._families, key=_richness)], max(ks), tiles.width, levels
        )
        costly = dearest.is_costly(len(raced.block))
        with serial_blas():
            self._starts = Starts(raced, seed)
            self._starts.partition(self._fitted_ks)
            ladders = for_each(self._fit_alone, self._families.values(), "Fitting", costly)
            self.cells = {
                (code, k): cells[k]
                for code, cells in zip(self._families, ladders, strict=True)
                for k in self._ks
            }
            self._alone = {key: cell.runs for key, cell in self.cells.items()}
            for_each(self._share, [k for k in self._ks if k > 1], "Sharing starts", costly)
            if self.ground is not self._race:
                self._carry_on()
            self._respect_nesting()
        for cell in self.cells.values():
            cell.close()

    def within(self, code: str, k: int) -> list[Cell]:
        """The other cells whose models this one contains."""
        codes = [other for other in self._families if contains(code, other)]
        keys = ((other, fewer) for fewer in self._ks if fewer <= k for other in codes)
        return [self.cells[key] for key in keys if key != (code, k)]

    def _fit_alone(self, family: Family) -> dict[int, Cell]:
        cells = {k: Cell(family, k) for k in self._fitted_ks}
        for k, cell in with_progress(cells.items(), "Fitting"):
            if k > 1 and not cells[1].best:  # the table itself is flat
                cell.doubt = cells[1].doubt
                continue
            below = cells[k - 1].runs if k > 1 and k in self._ladder else []
            starts = [*self._starts.partitioned(k, family), *self._starts.runs(k, family, below)]
            self._race.race(cell, starts)
        return cells

    def _share(self, k: int) -> None:
        """Start from the fits for k + 1 and of richer models, then from those of poorer ones."""
        tiles, starts = self._race.tiles, self._starts
        codes = sorted(self._families, key=_richness)
        poorer = {code: _nearest_within(code, codes) for code in codes}
        for code in reversed(codes):
            cell = self.cells[code, k]
            runs = self._from([other for other in codes if code in poorer[other]], cell)
            shares = [starts.merged(run) for run in self._alone.get((code, k + 1), [])[:1]]
            for run in [] if k in self._ladder else self._alone.get((code, k - 1), [])[:1]:
                shares += starts.splits(run, 2)
            self._race.race(cell, runs + [Run.from_shares(tiles, s, cell.family) for s in shares])
        for code in codes:
            self._race.race(self.cells[code, k], self._from(poorer[code], self.cells[code, k]))

    def _from(self, codes: list[str], cell: Cell) -> list[Run]:
        fits = (self.cells[code, cell.k].best for code in codes)
        return [run.restarted(cell.family) for run in fits if run]

    def _carry_on(self) -> None:
        """Take the fits from the rows of the race to all the rows."""
        raced, entries = self.cells, []
        self.cells = {key: Cell(c.family, c.k, doubt=c.doubt) for key, c in raced.items()}
        for key, cell in self.cells.items():
            raced[key].close()
            # What is spurious on a sample goes on only if there is nothing else.
            runs = dict.fromkeys(raced[key].runs[-1:] + self._alone[key][-1:])
            entries.append((cell, _restarted(runs)))
        self.ground.race_all(entries)
        lost = [cell for key, cell in self.cells.items() if raced[key].sound and not cell.sound]
        self.ground.race_all(
            [(c, _restarted(self._starts.partitioned(c.k, c.family))) for c in lost]
        )
        for key, cell in self.cells.items():  # how many starts agreed is known from the race
            shift = cell.loglik - raced[key].loglik
            cell.reached = [loglik + shift for loglik in raced[key].reached]

    def _respect_nesting(self) -> None:
        """Start each cell that trails one which it contains from that one's fit."""
        tried: set[tuple[Cell, Run]] = set()
        while True:
            entries = []
            for (code, k), cell in self.cells.items():
                near = [other for other in self.within(code, k) if other.k >= k - 1]
                lead = max(near, key=lambda other: other.loglik, default=cell)
                if lead.best and lead.loglik > cell.loglik and (cell, lead.best) not in tried:
                    tried.add((cell, lead.best))
                    entries.append((cell, self._grown(lead.best, cell)))
            if not entries:
                return
            self.ground.race_all(entries)

    def _grown(self, run: Run, cell: Cell) -> list[Run]:
        if run.k == cell.k:
            return [run.restarted(cell.family)]
        splits = self._starts.splits(run, 2)
        return _restarted(Run.from_shares(self._race.tiles, each, cell.family) for each in splits)


def _restarted(runs: Iterable[Run]) -> list[Run]:
    return [run.restarted() for run in runs if not run.fault]


def _richness(code: str) -> int:
    return sum(map("IEV".index, code))


def _nearest_within(code: str, codes: list[str]) -> list[str]:
    """The models that `code` contains with none between."""
    within = [other for other in codes if other != code and contains(code, other)]
    return [one for one in within if sum(contains(other, one) for other in within) == 1]


def _thinned(tiles: Tiles, k: int, seed: int) -> Tiles:
    """The rows on which starts race. Far rows are likelier to be kept, and then weigh less."""
    block = tiles.block
    per_column = max(_RACE_ROWS_PER_COLUMN, _RACE_ROWS_PER_MEAN * k)
    size = max(_RACE_ROWS, per_column * len(block.columns))
    if len(block) <= size:
        return tiles
    spreads = np.nan_to_num(table_moments(block).deviations[0])
    units = np.ldexp(1.0, np.frexp(spreads)[1])[:, None]  # powers of two leave the values exact
    kept = thin(Block(block.columns / units, block.weights), size, seed)
    return Tiles(Block(kept.columns * units, kept.weights), tiles.levels)
