"""What R needs to check a result: its data, its settings, and every number that it claims.

The result classes import this module, so it knows them only by their fields.
"""

from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.sample import held_rows
from pcakm.errors import InputError
from pcakm.report.r_script import RScript
from pcakm.table.encoding import Encoding
from pcakm.table.table import Table

MAX_CELLS = 2_000_000  # rows times (columns + clusters)

Values = dict[str, Any]


def pca_script(result: Any) -> RScript:
    """The script that checks a PCA."""
    table = result._rows("A check in R")
    given = _data(table, 0) | {"scale": bool(result.scaled)}
    names = ["singular_values", "eigenvalues", "explained", "cumulative", "loadings", "scores"]
    names += ["correlations", "contributions", "cos2"]
    if result._supplement:
        own = result._supplement.encoding
        values = np.hstack(table.source.map(lambda part: own.values(part)[0]))
        levels = np.array(own.level_counts) if own.levels else None
        given["supplementary"] = {"columns": list(values), "levels": levels}
        names.append("supplementary")
    if len(result.level_coordinates):
        names.append("level_coordinates")
    return RScript(("pca",), given, claimed(result, *names))


def clustering_script(result: Any, check: str, settings: Values, ours: Values) -> RScript:
    """The script that runs the file `check` on a clustering, with its kind's own values."""
    given = _data(result._rows("A check in R").table, result.k)
    given |= {"clusters": tuple(result.sizes.index), "scale": result.settings["scale"]}
    return RScript(("clusters", check), given | settings, _clusters(result) | ours)


def _data(table: Table, k: int) -> Values:
    """Every row's variables, with their gaps. A formula's terms go as columns."""
    encoding, intake = table.encoding, table.intake
    remedy = "Check a fit to a sample of the rows instead."
    if table.source.lazy:
        raise InputError(f"A check in R needs a table in memory, not a Dask table. {remedy}")
    width = encoding.width
    if intake.rows * (width + k) > MAX_CELLS:
        raise InputError(
            f"A check in R holds its data, so rows times (columns + clusters) must be at most "
            f"{MAX_CELLS:,}; here it is {intake.rows:,} times ({width:,} + {k:,}). {remedy}"
        )
    parts = table.source.map(lambda part: (encoding.values(part)[0], part.weights))
    values, weights = zip(*parts, strict=True)
    places = {name: place for place, name in enumerate(encoding.numeric, 1)}
    return {
        "variables": encoding.variables,
        "columns": list(np.hstack(values)),
        "weights": None if weights[0] is None else np.concatenate(weights),
        "relative": not intake.counts,
        "levels": np.array(encoding.level_counts) if encoding.levels else None,
        "rare_share": encoding.rare_share,
        "needed": encoding.needed,
        "fences": [
            {"column": places[name], "low": low, "high": high}
            for name, (low, high) in encoding.fences.items()
        ],
        "transforms": [
            {"column": places[name]} | each.record() for name, each in encoding.transforms.items()
        ],
        "imputer": imputer_values(encoding),
        "long": intake.used > held_rows(width),
    }


def imputer_values(encoding: Encoding) -> Values | None:
    imputer = encoding.imputer
    if not imputer:
        return None
    return imputer.record() | {"loadings": imputer.loadings if imputer.loadings.size else None}


def claimed(result: Any, *names: str) -> Values:
    """Public fields, read as a user reads them. R's NA stands for None."""
    values = {name: getattr(result, name) for name in names}
    return {name: np.nan if value is None else value for name, value in values.items()}


def _clusters(result: Any) -> Values:
    sums = "tss", "wcss", "bcss", "explained", "residual"
    glance, tidy = result.glance().iloc[0], result.tidy()
    centers = result.centers.select_dtypes("number")
    numbers = {name: number for number, name in enumerate(result.sizes.index, 1)}
    return claimed(result, "k", *sums, "converged", "sizes") | {
        "centers": centers if centers.size else None,
        "shares": result.shares if result.shares.size else None,
        "rows": glance["rows"],
        "left_out": glance["left_out"],
        "share": tidy["share"],
        "wcss by cluster": tidy["wcss"],
        "labels": np.array([numbers.get(label, np.nan) for label in result.labels.tolist()]),
    }


def model_centres(result: Any) -> Floats:
    """The centres that `predict` uses: in the user's units, or in a subspace's components."""
    model = result._model
    centres = model.assigner.centres[model.order]
    space = model.encoding.space
    return space.restore(centres) if space.basis is None else centres
