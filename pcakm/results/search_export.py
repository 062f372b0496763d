"""What R needs to check a search. It knows the result only by its fields."""

from typing import Any

import numpy as np

from pcakm.choose import candidates, cloud, decision, groups, ranking, screening
from pcakm.choose.candidates import Candidate
from pcakm.engine.arrays import Floats
from pcakm.mixture.model import Mixture
from pcakm.mixture.run import Run
from pcakm.report import search_methods
from pcakm.report.r_script import RScript
from pcakm.results.mixture_export import parameters
from pcakm.results.r_export import Values, claimed, clustering_script, imputer_values, model_centres
from pcakm.table.table import SAMPLE_ROWS

_CONSTANTS = {
    screening: "LEAST_ROWS SKEWED FENCE WIDE MOST_FENCED",
    groups: "COMPONENTS FAINT ROWS_PER_COMPONENT FREE_PRICE CLOSE",
    candidates: "APART DIP WINDOW",
    ranking: "TRUSTED_ROWS PENALTY NEARLY BALANCE",
    cloud: "WEAK_PRICE CLEAR_PRICE DOUBT KEPT",
    decision: "SAME SAME_IF_MET WHOLE_GROUP",
}


def search_script(result: Any) -> RScript:
    """The script that checks the curves, the decision and the clusters."""
    model, settings, intake = result._model, result.settings, result._intake
    result._rows("A check in R")
    names = "threshold", "k_min", "k_max", "measure", "elbow", "method", "paper"
    screened = settings["method"] != "kmeans" and bool(model.encoding.numeric)
    sampled = screened and intake.used + intake.outliers > SAMPLE_ROWS
    given = {name: settings[name] for name in names} | {
        "asked": settings.get("at"),
        "screened": screened and not sampled,
        "trusted": search_methods.taken_on_trust(result._decision, settings, sampled),
        # Latent classes take gaps as they are, but the curves were fitted with them filled.
        "imputer": imputer_values(result._searched.numbers.encoding),
    }
    curves = "components", "local_ev", "global_ev", "curvature"
    ours = claimed(result, "elbows", "met", "widen", "k_needed", "global_explained", *curves) | {
        "method": result.method,
        "space": result._decision.space,
        "spaces": np.array([curve.space for curve in result._curves.values()]),
        "loadings": result.pca.loadings,
        "model": parameters(model.assigner, model.order)
        if isinstance(model.assigner, Mixture)
        else model_centres(result),
        "grid": [list(curve.centres) for curve in result._curves.values()],
    }
    if found := result._searched.search.groups:
        given |= _rule(found)
        ours |= _evidence(found, result._decision)
    script = clustering_script(result, "search", given, ours)
    return RScript(("density", "rule", *script.checks), script.given, script.ours)


def _rule(found: groups.Groups) -> Values:
    """The rule's constants, and the points on which it worked."""
    points, space = found.points, found.test.space
    constants = {
        name.lower(): getattr(module, name)
        for module, names in _CONSTANTS.items()
        for name in names.split()
    }
    detail = ranking.MIXED if found.table.levels else ranking.NUMERIC

    def changed(columns: Floats, before: Floats) -> Floats | None:
        return None if np.array_equal(columns, before, equal_nan=True) else columns.T

    return {
        "constants": constants | {"fine": detail.penalty, "reach": detail.reach},
        "points": {
            "rows": points.rows.T,
            "filled": changed(points.filled, points.rows),
            "smooth": changed(points.smooth, points.filled),
            "weights": points.weights,
            "test_space": space.record() if found.table.levels and space.width else None,
        },
    }


def _evidence(found: groups.Groups, decided: decision.Decision) -> Values:
    """A contest has a model for every k from 1, which is empty where none was fitted."""
    ks = range(1, max(found.candidates, default=1) + 1)
    planar = bool(found.candidates) and not found.table.levels

    def contest(each: cloud.Contest, wanted: set[int]) -> list[Values]:
        wanted = (wanted | {1}) & set(found.candidates)
        return [_model(each.fitted(k) if k in wanted else None) for k in ks]

    return {
        "fits": [_parameters(run) for run in found.runs],
        "plain": contest(found.test.plain, set(ks)),
        "normal": contest(found.test.normal, {found.ranking.winner, decided.k}),
        "plane": [_model(found.test.plane.fitted(k) if planar else None) for k in (1, 2)],
        "freed": _model(found.freed(decided.k) if decided.k in found.candidates else None),
        "scores": np.array([decided.scores.get(k, np.nan) for k in ks]),
        "found": decided.found,
        "support": decided.support,
    }


def _model(candidate: Candidate | None) -> Values:
    return _parameters(candidate.run) if candidate else {}


def _parameters(run: Run) -> Values:
    return parameters(Mixture.of(run), np.arange(run.k))
