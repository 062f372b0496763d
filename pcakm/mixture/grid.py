"""Fits every model of a grid.

Each model is first fitted as if alone. It then starts from its neighbours too, so its fit in a
grid is at least as good as its fit alone, and as those of the models that it contains.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from pcakm.engine.arrays import Floats
from pcakm.engine.rows import pieces
from pcakm.engine.sample import Sampled, thin_standardised
from pcakm.engine.threads import serial_blas, with_progress
from pcakm.mixture.family import Family, contains
from pcakm.mixture.grid_model import GridModel
from pcakm.mixture.race import Held, Precision, Streamed
from pcakm.mixture.run import Run, for_each
from pcakm.mixture.spurious import Judge
from pcakm.mixture.starts import Starts
from pcakm.mixture.tiles import Tiles

# A step's square is about its gain in log-likelihood for each row. With more rows than race, a pass
# is dear, and a surplus component drifts for thousands of them without changing any choice.
FEW_ROWS = Precision(1e-6)
_SAMPLE_STEP, _SAMPLE_PASSES = 1e-3, 150  # fits to a sample are only starts
_LONG_STEP, _LONG_ERRORS = 2e-4, 0.02
_RACE_ROWS, _RACE_ROWS_PER_COLUMN, _RACE_ROWS_PER_MEAN = 4096, 200, 4
_COPIED_VALUES = 2**19  # 4 MB. Laying out a longer table in each pass costs a tenth more time
_LADDER_K, _LADDER_MEANS = 10, 300  # up to this k, and k times columns, k - 1 is fitted first


class Grid:
    """A model for each family and k. Families that coincide in so few columns share one."""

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
        self._racing, self.final = _stages(table, tiles, max(ks), seed)
        raced = self._racing.tiles
        rungs = min(_LADDER_K, _LADDER_MEANS // len(table.sample.columns))
        self._ladder = range(1, max((k for k in ks if k <= rungs), default=0) + 1)
        richest = self._families[max(self._families, key=_richness)]
        costly = Run(richest, max(ks), tiles.width, levels).is_costly(len(raced.block))
        every = {
            (code, k): GridModel(family, k)
            for code, family in self._families.items()
            for k in sorted({1, *self._ladder, *ks})
        }
        self.models = {(code, k): model for (code, k), model in every.items() if k in ks}
        with serial_blas():
            self._starts = Starts(raced, seed, shared=len(self._families) > 1)
            self._starts.partition(sorted({k for _, k in every}))
            self._fit_alone(every, costly)
            self._alone = {key: model.runs for key, model in self.models.items()}
            collapsed = [key for key, model in self.models.items() if model.has_collapsed]
            for_each(self._share_across_k, self._families, "Sharing starts", costly)
            for_each(self._share_across_families, self._ks, "Sharing starts", costly)
            if self.final is not self._racing:
                self._carry_on()
            self._respect_nesting()
        for model in self.models.values():
            model.close()
        for key in collapsed:  # alone it has no fit, and a spurious one is no reason to differ
            if not self.models[key].sound:
                self.models[key].best = None

    def within(self, code: str, k: int, least: int = 1) -> list[GridModel]:
        """The other models that this one contains, with `least` components or more."""
        codes = [other for other in self._families if contains(code, other)]
        keys = [(other, fewer) for fewer in self._ks if least <= fewer <= k for other in codes]
        return [self.models[key] for key in keys if key != (code, k)]

    def _fit_alone(self, models: dict[tuple[str, int], GridModel], costly: bool) -> None:
        """Only the rungs of a family's ladder wait for each other."""
        tasks = []
        for code in self._families:
            one, *others = (model for key, model in models.items() if key[0] == code)
            self._fit(one, [])
            if one.best:
                rungs = [model for model in others if model.k in self._ladder]
                tasks += [(one.runs, rungs), *(([], [model]) for model in others[len(rungs) :])]
            for model in [] if one.best else others:  # the table itself is flat
                model.doubt = one.doubt

        def fit_in_turn(task: tuple[list[Run], list[GridModel]]) -> None:
            below, rungs = task
            for model in with_progress(rungs, "Fitting"):
                below = self._fit(model, below)

        for_each(fit_in_turn, [task for task in tasks if task[1]], "Fitting", costly)

    def _fit(self, model: GridModel, below: list[Run]) -> list[Run]:
        self._race_own_starts(model, below)
        if model.has_collapsed and model.k > 1 and self._starts.is_cheap(model.k):
            self._rescue(model)
        return model.runs

    def _race_own_starts(self, model: GridModel, below: list[Run]) -> None:
        starts, k, family = self._starts, model.k, model.family
        self._racing.race(model, [*starts.partitioned(k, family), *starts.runs(k, family, below)])

    def _rescue(self, model: GridModel) -> None:
        """Start from equal parts, and from the fits whose covariances are all equal or all free."""
        code, runs = model.family.code(self.tiles.width), []
        for other in sorted({code.replace("V", "E"), code.replace("E", "V")} - {code}):
            relative = GridModel(replace(model.family, covariance=other), model.k)
            self._race_own_starts(relative, [])
            runs += [run.restarted(model.family) for run in relative.runs]
        self._racing.race(model, runs + self._starts.balanced(model.k, model.family))

    def _share_across_k(self, code: str) -> None:
        """Split the fit for k - 1, going up, and then merge the fit for k + 1, going down."""
        steps = [
            (self.models[code, k], self.models[code, k + 1]) for k in self._ks if k + 1 in self._ks
        ]
        for fewer, more in steps:
            if fewer.best and more.k not in self._ladder:
                self._race_from(more, self._starts.splits(fewer.best, 2))
        for fewer, more in reversed(steps):
            if more.best and fewer.k > 1:
                self._race_from(fewer, [self._starts.merged(more.best)])

    def _race_from(self, model: GridModel, shares: Iterable[Floats]) -> None:
        tiles = self._racing.tiles
        self._racing.race(model, [Run.from_shares(tiles, each, model.family) for each in shares])

    def _share_across_families(self, k: int) -> None:
        """Start from the fits of the next richer models, then from those of the next poorer."""
        codes = sorted(self._families, key=_richness) if k > 1 else []
        poorer = {code: _nearest_within(code, tuple(codes)) for code in codes}
        richer = {code: [other for other in codes if code in poorer[other]] for code in codes[::-1]}
        for code, others in (*richer.items(), *poorer.items()):
            self._racing.race(self.models[code, k], self._from(others, self.models[code, k]))

    def _from(self, codes: list[str], model: GridModel) -> list[Run]:
        fits = (self.models[code, model.k].best for code in codes)
        return [run.restarted(model.family) for run in fits if run]

    def _carry_on(self) -> None:
        """Take the fits from the rows of the race to all the rows."""
        raced, entries = self.models, []
        self.models = {key: GridModel(c.family, c.k, doubt=c.doubt) for key, c in raced.items()}
        for key, model in self.models.items():
            raced[key].close()
            # What is spurious on a sample goes on only if there is nothing else.
            runs = dict.fromkeys(raced[key].runs[-1:] + self._alone[key][-1:])
            entries.append((model, _restarted(runs)))
        self.final.race_all(entries)
        lost = [model for key, model in self.models.items() if raced[key].sound and not model.sound]
        self.final.race_all(
            [(c, _restarted(self._starts.partitioned(c.k, c.family))) for c in lost]
        )
        for key, model in self.models.items():  # how many starts agreed is known from the race
            shift = model.loglik - raced[key].loglik
            model.reached = [loglik + shift for loglik in raced[key].reached]

    def _respect_nesting(self) -> None:
        """Start each model that trails one which it contains from that one's fit."""
        tried: set[tuple[GridModel, Run]] = set()
        while True:
            entries = []
            for (code, k), model in self.models.items():
                near = self.within(code, k, k - 1)
                lead = max(near, key=lambda other: other.loglik, default=model)
                if lead.best and lead.loglik > model.loglik and (model, lead.best) not in tried:
                    tried.add((model, lead.best))
                    entries.append((model, self._grown(lead.best, model)))
            if not entries:
                return
            self.final.race_all(entries)

    def _grown(self, run: Run, model: GridModel) -> list[Run]:
        if run.k == model.k:
            return [run.restarted(model.family)]
        splits = self._starts.splits(run, 2)
        return _restarted(
            Run.from_shares(self._racing.tiles, each, model.family) for each in splits
        )


def _stages(table: Sampled, tiles: Tiles, k: int, seed: int) -> tuple[Held, Held | Streamed]:
    """Where the starts race, and where the winners converge: the same rows, if they are few."""
    raced = _thinned(tiles, k, seed)
    judge = Judge(raced)
    if raced is tiles and table.whole:
        both = Held(tiles, judge, FEW_ROWS)
        return both, both
    rough = Precision(_SAMPLE_STEP, _LONG_ERRORS, len(raced.block), _SAMPLE_PASSES)
    long = Precision(_LONG_STEP, _LONG_ERRORS, tiles.mass)
    racing = Held(raced, judge, rough)
    # Tiles are a second copy of the table, but sorting by gaps is too dear to repeat in each pass.
    if table.whole and (table.sample.columns.size <= _COPIED_VALUES or tiles.has_gaps):
        return racing, Held(tiles, judge, replace(long, polish=True))
    return racing, Streamed(pieces(table.rows), tiles.levels, judge, long)


def _restarted(runs: Iterable[Run]) -> list[Run]:
    return [run.restarted() for run in runs if not run.fault]


def _richness(code: str) -> int:
    return sum(map("IEV".index, code))


@cache
def _nearest_within(code: str, codes: tuple[str, ...]) -> list[str]:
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
    return Tiles(thin_standardised(block, size, seed), tiles.levels)
