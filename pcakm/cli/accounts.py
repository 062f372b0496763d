"""What a run has to say: a summary for people, and JSON for scripts."""

import json
import math
from typing import Any

import pandas as pd

import pcakm
from pcakm.report.document import Exhibit, Summary, plural
from pcakm.results.clustering import Clustering
from pcakm.table.source import is_dask

_TABLES = ("components", "local_ev", "global_ev", "criteria")  # of searches and mixtures


def of_fit(result: Clustering) -> tuple[str, dict[str, Any]]:
    """The summary of a fit, and its figures."""
    figures = {
        "method": result.kind,
        **_records(result.glance())[0],
        "settings": result.settings,
        "columns": result.centers.columns.tolist(),
        "clusters": _records(result.tidy()),
    }
    tables = {name: getattr(result, name) for name in _TABLES if hasattr(result, name)}
    figures |= {name: _records(table) for name, table in tables.items()}
    if hasattr(result, "elbows"):
        figures["elbows"] = result.elbows.to_dict()
    return result.summary(), figures


def of_new_rows(model: Clustering, table: Any, weights: str | None) -> tuple[str, dict[str, Any]]:
    """How the rows of another table fall into a model's clusters."""
    profile = model.profile(table, weights)
    unplaced = model.predict(table).isna().value_counts()
    counts = (unplaced.compute() if is_dask(unplaced) else unplaced).to_dict()
    rows, left_out = counts.get(False, 0), counts.get(True, 0)
    shares = {
        "size": profile.sizes,
        "share": profile.sizes / profile.sizes.sum(),
        "fitted_share": model.sizes / model.sizes.sum(),
    }
    clusters = pd.DataFrame(shares)
    summary = Summary(
        f"A saved model with {plural(model.k, 'cluster')}, applied to {plural(rows, 'row')}",
        [
            f"Left out for missing values: {plural(left_out, 'row')}." if left_out else "",
            Exhibit("Clusters: these rows, beside those that the model was fitted to", clusters),
            *profile.summary().pieces,
        ],
    )
    figures = {"method": "apply", "k": model.k, "rows": rows, "left_out": left_out}
    return summary, figures | {"clusters": _records(clusters)}


def as_json(figures: dict[str, Any]) -> str:
    return json.dumps({"pcakm": pcakm.__version__} | figures, indent=2, allow_nan=False)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows, in full precision and with null for what JSON has no number for."""
    rows = table.reset_index(drop=table.index.name is None).to_dict("records")
    return [
        {
            str(name): None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in row.items()
        }
        for row in rows
    ]
