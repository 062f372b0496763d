"""The one step from a file of format 1 to today's record."""

import hashlib
import json
from typing import Any

from pcakm.engine.assigner import Record

# Format 1's checksum depends on the order of keys. These are the orders in which it wrote them.
_SHARED = "within between settings converged model intake clusters"
_KEY_ORDERS = [
    f"{_SHARED} decision local shares singular_values",
    f"{_SHARED} exact repairs saved_bound iterations ifault",
    f"{_SHARED} loglik parameters bic aic icl grid",
    "threshold k_max measure elbow seed scale paper",
    "scale init guided nstart algorithm seed",
    "nstart seed algorithm iter_max scale init",
    "k covariance components criterion scale seed",
    "recipe space centres order mixture names",
    "variables expressions fill",
    "origin scale basis",
    "covariance proportions means covariances",
    "rows used incomplete imputed set_aside weights counts weight_unit",
    "masses means squares",
    "space k met elbows reason widen",
    "k covariance mixture loglik parameters bic aic icl iterations converged problem",
]
_FAULTS = {
    "is constant": "CONSTANT_COLUMN",
    "collinear": "COLLINEAR",
    "rows": "SPARSE",
    "one value": "CONSTANT",
    "line or plane": "FLAT",
}
_GAUSSIANS: Record = {
    "type": "mixture",
    "freedom": None,
    "freedom_estimated": False,
    "shrinkage": 0.0,
    "level_probabilities": [],
}
_UNRECORDED = {"sabic": "nan", "entropy": "nan", "smallest": "nan"}


def checksum(result: Record) -> str:
    return hashlib.sha256(json.dumps(_as_written(result)).encode()).hexdigest()


def _as_written(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_written(item) for item in value]
    if not isinstance(value, dict):
        return value
    known = (keys for keys in map(str.split, _KEY_ORDERS) if value.keys() <= set(keys))
    keys = next(known, None) or sorted(value, key=_width)
    return {key: _as_written(value[key]) for key in keys if key in value}


def _width(space: str) -> int:
    """The number of components in a space's name, with 0 for SO."""
    return 0 if space == "SO" else int(space.removeprefix("PC1:"))


def migrated(kind: str, result: Record) -> Record:
    result = _as_written(result)
    model, clusters = result["model"], result["clusters"]
    mixture, width = model["mixture"], len(model["recipe"]["variables"])
    centres = {"type": "centres", "centres": model["centres"]}
    details = {"search": _search, "mixture": _mixture, "kmeans": _kmeans, "r-kmeans": _r_kmeans}
    return {
        "kind": kind,
        "settings": result["settings"],
        "converged": result["converged"],
        "encoding": _encoding(model["recipe"]) | {"space": model["space"]},
        "assigner": _GAUSSIANS | mixture if mixture else centres,
        "intake": result["intake"] | {"outliers": 0, "gaps": result["intake"]["imputed"]},
        "bounds": None,
        "clusters": clusters
        | {"present": [[mass] * width for mass in clusters["masses"]]}
        | _some(model, "order", "names")
        | _some(result, "within", "between"),
        "details": details[kind](result),
    }


def _encoding(recipe: Record) -> Record:
    """Format 1 filled gaps with means, in any row that had a value."""
    fill, width = recipe["fill"], len(recipe["variables"])
    return {
        "numeric": recipe["variables"],
        "expressions": recipe["expressions"],
        "categories": [],
        "missing": [],
        "answered": 0.0 if fill else 1.0,
        "fences": [],
        "transforms": [],
        "imputer": fill and {"means": fill, "scales": [1.0] * width, "loadings": [[]] * width},
        "rare_share": 0.0,
    }


def _kmeans(result: Record) -> Record:
    return _some(result, "exact", "repairs") | {"lower_bound": result["saved_bound"]}


def _r_kmeans(result: Record) -> Record:
    return _kmeans(result) | _some(result, "iterations", "ifault")


def _mixture(result: Record) -> Record:
    def fit(old: Record) -> Record:
        fault = next((name for words, name in _FAULTS.items() if words in old["problem"]), "NONE")
        scores = "loglik", "parameters", "bic", "aic", "icl"
        return _some(old, "k", "covariance", *scores, "converged") | _UNRECORDED | {"fault": fault}

    k = len(result["model"]["order"])
    return {"grid": [fit(old) for old in result["grid"]], "classification": [["nan"] * k] * k}


def _search(result: Record) -> Record:
    decision = result["decision"]
    shares, local, k = result["shares"], result["local"], decision["k"]
    spaces = [
        {"components": _width(name), "share": shares[name], "local": local[name], "elbow": elbow}
        for name, elbow in decision["elbows"].items()
    ]
    support = None
    if result["settings"]["elbow"] == "auto":
        support = "none" if k == 1 else "clear" if "Clear valleys" in decision["reason"] else "weak"
    return {
        "spaces": spaces,
        "singular_values": result["singular_values"],
        "k": k,
        "found": k,
        "components": _width(decision["space"]),
        "share": shares[decision["space"]],
        "method": "k-means",
        "support": support,
        "scores": [],
        "agreement": None,
    }


def _some(record: Record, *names: str) -> Record:
    return {name: record[name] for name in names}
