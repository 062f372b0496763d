"""Picks the best mixture of a grid, and decides what each of the others shows."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from pcakm.engine.sample import Sampled
from pcakm.mixture.criteria import TIGHT, MixtureFit, criteria, rank, scored
from pcakm.mixture.family import Family
from pcakm.mixture.grid import FEW_ROWS, Grid
from pcakm.mixture.run import Fault, Run

_TIGHT_PASSES = 500
_NO_LOWER = 0.01  # a smaller shortfall in log-likelihood is one of convergence


def sweep(
    table: Sampled,
    levels: tuple[int, ...],
    ks: Sequence[int],
    families: Sequence[Family],
    criterion: str,
    seed: int,
) -> tuple[MixtureFit | None, list[MixtureFit]]:
    """The best fit by `criterion`, if there is any, and every fit, by family and then by k.

    A doubtful fit wins only if all are doubtful. One that would otherwise win gives way to its
    model's best sound fit, or is left out.
    """
    grid = Grid(table, levels, ks, families, seed)
    models = list(grid.models.values())
    fits = {model: scored(grid, model, model.best) for model in models}
    # What each model puts forward: its best sound fit, if it has one.
    entries = {
        model: scored(grid, model, model.sound) if model.doubt and model.sound else fits[model]
        for model in models
    }
    chosen = min(models, key=lambda model: rank(criterion, entries[model]))
    if chosen.runs:
        best = fits[chosen] = scored(grid, chosen, _tightened(grid, chosen.runs[-1]))
        for model, fit in fits.items():
            wins = getattr(fit, criterion) < getattr(best, criterion) and not best.fault
            if fit.mixture and fit.fault and (wins or not fit.converged) and fit is not best:
                blank = MixtureFit(
                    fit.k, fit.covariance, fit.parameters, fit.fault, starts=fit.starts
                )
                fits[model] = blank if entries[model].fault else entries[model]
    for (code, k), model in grid.models.items():
        if model.runs and model is not chosen:
            within = [fits[other] for other in grid.within(code, k)]
            fits[model] = _no_worse(fits[model], within, model.runs[0].mass)
    found = {
        (family.covariance, k): _named(fits[grid.models[family.code(grid.tiles.width), k]], family)
        for family in families
        for k in ks
    }
    return found[chosen.family.covariance, chosen.k] if chosen.runs else None, list(found.values())


def _tightened(grid: Grid, run: Run) -> Run:
    """The same fit with precise parameters, where passes are cheap."""
    if grid.final.precision is not FEW_ROWS or not FEW_ROWS.is_met(run):
        return run
    tight = run.restarted().advance(grid.tiles, TIGHT, _TIGHT_PASSES)
    fault = grid.final.judge.fault
    return tight if FEW_ROWS.is_met(tight) and fault(tight) == fault(run) else run


def _no_worse(fit: MixtureFit, within: list[MixtureFit], n: float) -> MixtureFit:
    """The fit, unless one of a model `within` it is likelier, and so stands in for it."""
    lead = max((each for each in within if each.mixture), key=attrgetter("loglik"), default=fit)
    if not fit.loglik < lead.loglik - _NO_LOWER:
        return fit
    scores = criteria(lead.loglik, fit.parameters, n)
    scores.update(starts=fit.starts, converged=lead.converged)
    return MixtureFit(fit.k, fit.covariance, fit.parameters, Fault.NESTED, **scores)


def _named(fit: MixtureFit, family: Family) -> MixtureFit:
    if fit.covariance == family.covariance:
        return fit
    mixture = fit.mixture and replace(fit.mixture, family=family)
    return replace(fit, covariance=family.covariance, mixture=mixture)
