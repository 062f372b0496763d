"""What R needs to check a result: its data, its settings, and every number that it claims.

The result classes import this module, so it knows them only by their `kind` and their fields.
"""

from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.sample import held_rows
from pcakm.errors import InputError
from pcakm.mixture.model import Mixture
from pcakm.mixture.sweep import sweep
from pcakm.report.r_script import RScript
from pcakm.table.table import Table

MAX_CELLS = 2_000_000  # rows times (columns + clusters)
_BOUND = "exact", "lower_bound", "excess"

Values = dict[str, Any]


def pca_script(result: Any) -> RScript:
    """The script that checks a PCA."""
    given = _data(result._prepared.table, 0) | {"scale": bool(result.scaled)}
    names = "singular_values", "eigenvalues", "explained", "cumulative", "loadings", "scores"
    return RScript(("pca",), given, _fields(result, *names))


def clustering_script(result: Any) -> RScript:
    """The script that checks a clustering of any kind."""
    given = _data(result._rows("A check in R").table, result.k)
    given |= {"clusters": tuple(result.sizes.index), "scale": result.settings["scale"]}
    check, particulars = {
        "search": ("search", _search),
        "mixture": ("mixture", _mixture),
        "kmeans": ("kmeans", _kmeans),
        "r-kmeans": ("kmeans", _r_kmeans),
    }[result.kind]
    settings, ours = particulars(result)
    return RScript(("clusters", check), given | settings, _clusters(result) | ours)


def _data(table: Table, k: int) -> Values:
    """Every row's variables, with their gaps. A formula's terms go as columns."""
    recipe, intake = table.recipe, table.intake
    remedy = "Check a fit to a sample of the rows instead."
    if table.source.lazy:
        raise InputError(f"A check in R needs a table in memory, not a Dask table. {remedy}")
    width = len(recipe.variables)
    if intake.rows * (width + k) > MAX_CELLS:
        raise InputError(
            f"A check in R holds its data, so rows times (columns + clusters) must be at most "
            f"{MAX_CELLS:,}; here it is {intake.rows:,} times ({width:,} + {k:,}). {remedy}"
        )
    parts = table.source.map(lambda part: (recipe.values(part)[0], part.weights))
    values, weights = zip(*parts, strict=True)
    return {
        "variables": recipe.variables,
        "columns": list(np.hstack(values)),
        "weights": None if weights[0] is None else np.concatenate(weights),
        "fill": None if recipe.fill is None else np.array(recipe.fill),
        "long": intake.used > held_rows(width),
    }


def _fields(result: Any, *names: str) -> Values:
    """Public fields, read as a user reads them. R's NA stands for None."""
    values = {name: getattr(result, name) for name in names}
    return {name: np.nan if value is None else value for name, value in values.items()}


def _clusters(result: Any) -> Values:
    sums = "tss", "wcss", "bcss", "explained", "residual"
    glance, tidy = result.glance().iloc[0], result.tidy()
    numbers = {name: number for number, name in enumerate(result.sizes.index, 1)}
    return _fields(result, "k", *sums, "converged", "sizes", "centers") | {
        "rows": glance["rows"],
        "left_out": glance["left_out"],
        "share": tidy["share"],
        "wcss by cluster": tidy["wcss"],
        "labels": np.array([numbers.get(label, np.nan) for label in result.labels.tolist()]),
    }


def _model_centres(result: Any) -> Floats:
    """The centres that `predict` uses: in the user's units, or in a subspace's components."""
    model = result._model
    centres = model.centres[model.order]
    return model.space.restore(centres) if model.space.basis is None else centres


def _kmeans(result: Any) -> tuple[Values, Values]:
    given = {"as_in_r": False, "textbook": result.settings["init"] is not None}
    return given, _fields(result, *_BOUND) | {"model": _model_centres(result)}


def _r_kmeans(result: Any) -> tuple[Values, Values]:
    given = {name: result.settings[name] for name in ("seed", "nstart", "iter_max", "algorithm")}
    given |= {"as_in_r": True, "start": result.k if result._start is None else result._start}
    return given, _fields(result, *_BOUND, "iterations", "ifault")


def _search(result: Any) -> tuple[Values, Values]:
    def width(space: str) -> int:
        return 0 if space == "SO" else int(space.removeprefix("PC1:"))

    names = "threshold", "k_max", "measure", "elbow", "paper"
    curves = "components", "local_ev", "global_ev", "curvature"
    ours = _fields(result, "elbows", "met", "widen", "k_needed", *curves) | {
        "space": width(result.space),
        "spaces": np.array([width(space) for space in result.local_ev.columns]),
        "global_explained": result.glance()["global_explained"],
        "loadings": result.pca.loadings,
        "model": _model_centres(result),
        "grid": [list(curve.centres) for curve in result._curves.values()],
    }
    return {name: result.settings[name] for name in names}, ours


def _mixture(result: Any) -> tuple[Values, Values]:
    components, criteria = result.settings["components"], result.criteria
    given = {
        "covariance": result.covariance,
        "components": components,
        "criterion": result.settings["criterion"],
        "ks": criteria["k"],
        "kinds": tuple(criteria["covariance"]),
    }
    scores = "loglik", "parameters", "bic", "aic", "icl"
    ours = _fields(result, *scores, "proportions", "covariances", "probabilities", "uncertainty")
    return given, ours | {
        "criteria": criteria[list(scores)],
        "loadings": result.pca.loadings if components else None,
        "model": _parameters(result._mixture, result._model.order),
        "grid": [_parameters(tried, slice(None)) if tried else {} for tried in _tried(result)],
    }


def _tried(result: Any) -> list[Mixture | None]:
    """Every model of the grid. A result keeps only the winner, but the same seed refits them."""
    settings, criteria = result.settings, result.criteria
    if (cells := criteria["k"].sum() * result._model.space.width**2) > MAX_CELLS:
        raise InputError(
            f"A check in R holds every model's covariances, here {cells:,} numbers, and the limit "
            f"is {MAX_CELLS:,}. Check a fit with fewer k, or fewer components."
        )
    if len(criteria) == 1:
        return [result._mixture]
    seed = settings["seed"]
    rows = result._rows("A check in R").prepared.sampled(result._model.space, seed)
    _, grid = sweep(rows, settings["k"], settings["covariance"], settings["criterion"], seed)
    return [fit.mixture for fit in grid]


def _parameters(mixture: Mixture, order: Ints | slice) -> Values:
    return {
        "proportions": mixture.proportions[order],
        "means": mixture.means[order],
        "covariances": list(mixture.covariances[order]),
    }
