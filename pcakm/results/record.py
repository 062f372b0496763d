"""The part of a saved record that all clusterings share. docs/saved-models.md describes it."""

from typing import Any

import numpy as np

from pcakm.engine.assigner import Assigner, Record
from pcakm.engine.moments import Moments
from pcakm.k_means.centres import Centres
from pcakm.mixture.model import Mixture
from pcakm.results.clusters import Clusters
from pcakm.results.membership import Bounds
from pcakm.results.model import Model
from pcakm.table.encoding import Encoding
from pcakm.table.intake import Intake
from pcakm.table.names import restored_name


def shared_record(result: Clusters) -> Record:
    model, moments = result._model, result._clusters
    return {
        "settings": result.settings,
        "converged": result.converged,
        "encoding": model.encoding.record(),
        "assigner": model.assigner.record(),
        "intake": result._intake.record(),
        "bounds": result._bounds.record(),
        "clusters": {
            "order": model.order,
            "names": model.names,
            "masses": moments.masses,
            "present": moments.present,
            "means": moments.means,
            "squares": moments.squares,
            "within": result._within,
            "between": result._between,
        },
    }


def restored_fields(record: Record) -> dict[str, Any]:
    """The fields that `shared_record` wrote."""
    clusters = record["clusters"]
    arrays = (np.array(clusters[name], float) for name in ("masses", "present", "means", "squares"))
    model = Model(
        Encoding.from_record(record["encoding"]),
        restored_assigner(record["assigner"]),
        np.array(clusters["order"], np.int64),
        restored_name(clusters["names"]),
    )
    return {
        "settings": record["settings"],
        "converged": record["converged"],
        "_model": model,
        "_saved_bounds": record["bounds"] and Bounds.from_record(record["bounds"]),
        "_intake": Intake.from_record(record["intake"]),
        "_clusters": Moments(*arrays),
        "_within": np.array(clusters["within"], float),
        "_between": float(clusters["between"]),
    }


def restored_assigner(record: Record) -> Assigner:
    readers = {kind.type: kind.from_record for kind in (Centres, Mixture)}
    return readers[record["type"]](record)
