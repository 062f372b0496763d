"""A search's own part of the saved record. docs/saved-models.md describes it."""

from typing import Any

import numpy as np

from pcakm.choose.cloud import Support
from pcakm.choose.curve import Curve
from pcakm.choose.decision import Decision, Method
from pcakm.engine.arrays import Floats
from pcakm.engine.assigner import Record


def details(decision: Decision, curves: list[Curve], share: float, singular: Floats) -> Record:
    spaces = [
        {"components": each.space, "share": each.share, "local": each.local, "elbow": k}
        for each, k in zip(curves, decision.elbows.values(), strict=True)
    ]
    return {
        "spaces": spaces,
        "singular_values": singular,
        "k": decision.k,
        "found": decision.found,
        "components": decision.space,
        "share": share,
        "method": decision.method.value,
        "support": decision.support and decision.support.value,
        "scores": [{"k": k, "score": score} for k, score in decision.scores.items()],
        "agreement": decision.agreement,
    }


def restored(record: Record) -> dict[str, Any]:
    """The fields that `details` wrote."""
    spaces = record["spaces"]
    curves = [Curve(each["components"], np.array(each["local"]), each["share"]) for each in spaces]
    decision = Decision(
        record["k"],
        record["components"],
        Method(record["method"]),
        {each["components"]: each["elbow"] for each in spaces},
        record["found"],
        record["support"] and Support(record["support"]),
        {each["k"]: each["score"] for each in record["scores"]},
        record["agreement"],
    )
    return {
        "_decision": decision,
        "_curves": {curve.name: curve for curve in curves},
        "_share": record["share"],
        "_singular_values": np.array(record["singular_values"], float),
    }
