"""What R needs to check a search. It knows the result only by its fields."""

from dataclasses import asdict
from typing import Any

import numpy as np

from pcakm.choose import candidates, cloud, decision, groups, screening
from pcakm.choose.candidates import Candidate
from pcakm.mixture.model import Mixture
from pcakm.report import search_methods
from pcakm.report.r_script import RScript
from pcakm.results.mixture_export import parameters
from pcakm.results.r_export import Values, claimed, clustering_script, imputer_values, model_centres
from pcakm.table.table import SAMPLE_ROWS

_CONSTANTS = {
    screening: "LEAST_ROWS SKEWED FENCE WIDE MOST_FENCED",
    groups: "COMPONENTS FAINT ROWS_PER_COMPONENT TRUSTED_ROWS ENOUGH FREE_PRICE",
    candidates: "APART DIP WINDOW",
    cloud: "WEAK_PRICE CLEAR_PRICE DOUBT KEPT",
    decision: "SAME SAME_IF_MET WHOLE_GROUP LOSS",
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
    return RScript(("density", "mixture", "rule", *script.checks), script.given, script.ours)


def _rule(found: groups.Groups) -> Values:
    """The rule's constants, and the points on which it worked."""
    points, space = found.points, found.test.space
    constants = {
        name.lower(): getattr(module, name)
        for module, names in _CONSTANTS.items()
        for name in names.split()
    }
    changed = not np.array_equal(points.rows, points.smooth, equal_nan=True)
    return {
        "constants": constants | asdict(found.penalties),
        "points": {
            "rows": points.rows.T,
            "smooth": points.smooth.T if changed else None,
            "weights": points.weights,
            "test_space": space.record() if found.table.levels and space.width else None,
        },
    }


def _evidence(found: groups.Groups, decided: decision.Decision) -> Values:
    """Each list has a model for every k from 1, which is empty where none was fitted."""
    ks = range(1, max(found.candidates, default=1) + 1)

    def contest(each: cloud.Contest, wanted: set[int]) -> list[Values]:
        wanted = (wanted | {1}) & set(found.candidates)
        return [_model(each.fitted(k) if k in wanted else None) for k in ks]

    return {
        "candidates": [_model(found.candidates.get(k)) for k in ks],
        "plain": contest(found.test.plain, set(ks)),
        "normal": contest(found.test.normal, {found.best[0], decided.k}),
        "freed": _model(found.freed(decided.k) if decided.k in found.candidates else None),
        "scores": np.array([decided.scores.get(k, np.nan) for k in ks]),
        "found": decided.found,
        "support": decided.support,
    }


def _model(candidate: Candidate | None) -> Values:
    return parameters(Mixture.of(candidate.run), np.arange(candidate.k)) if candidate else {}
