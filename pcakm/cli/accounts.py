"""What a run has to say: a summary for people, and JSON for scripts."""

import argparse
import json
import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

import pcakm
from pcakm.report.document import Exhibit, Summary, plural
from pcakm.report.profile import test_exhibit
from pcakm.results.pca import PCAResult
from pcakm.table.source import is_dask

# What a result gives besides its clusters, if it is of a kind that has them.
_TABLES = (
    "components", "local_ev", "global_ev", "alternatives", "criteria", "classification",
    "loadings", "correlations", "contributions", "cos2", "supplementary",
)  # fmt: skip
_MAPPINGS = ("elbows", "transforms")


@dataclass(frozen=True)
class Account:
    text: str
    figures: dict[str, Any]

    def __add__(self, other: "Account") -> "Account":
        return Account(f"{self.text}\n\n{other.text}", self.figures | other.figures)

    def as_json(self) -> str:
        return json.dumps({"pcakm": pcakm.__version__} | self.figures, indent=2, allow_nan=False)


def of_fit(result: Any, options: argparse.Namespace) -> Account:
    """The summary and figures of a fit, and those that the options add."""
    if isinstance(result, PCAResult):
        figures = {"method": "pca", "components": _records(result.tidy())}
    else:
        figures = _records(result.glance())[0]
        if "method" in figures:  # that key names the verb here
            figures["labelled_by"] = figures.pop("method")
        figures = {"method": result.kind, **figures, "settings": result.settings}
        figures |= {"columns": result.centers.columns.tolist(), "clusters": _records(result.tidy())}
    if options.json:
        figures |= {name: _records(each) for name, each in _parts(result, _TABLES).items()}
        figures |= {name: each.to_dict() for name, each in _parts(result, _MAPPINGS).items()}
    account = Account(result.summary(), figures)
    if options.lrt is not None:
        title = f"Likelihood-ratio tests of k against k - 1, on {options.lrt:,} bootstrap samples"
        account += _exhibit("lrt", title, result.lrt(options.lrt, seed=options.seed or 0))
    if options.rotate is not None:
        account += _exhibit("rotated", "Loadings after varimax", result.rotate(options.rotate))
    if options.profile:
        profile = result.profile()
        summary = profile.summary()
        tests = [test_exhibit(profile.tests)] if len(profile.tests) else []
        text = Summary(summary.heading, [*summary.pieces, *tests])
        account += Account(text, {"tests": _records(profile.tests)})
    return account


def of_new_rows(model: Any, table: Any, options: argparse.Namespace) -> Account:
    """What a saved model makes of the rows of another table."""
    if isinstance(model, PCAResult):
        rows, left_out = _tally(model.transform(table)["PC1"].isna())
        title = f"Saved principal components, applied to {plural(rows, 'row')}"
        figures = {"method": "apply", "rows": rows, "left_out": left_out}
        return Account(Summary(title, [_left_out(left_out)]), figures)
    membership = model.membership(table)
    rows, left_out = _tally(membership["cluster"].isna())
    _, outliers = _tally(membership["outlier"])
    figures = {"method": "apply", "rows": rows, "left_out": left_out, "outliers": outliers}
    far = f"Far from the fitted rows: {plural(outliers, 'row')}, which --membership marks."
    profile = model.profile(table, options.weights, options.counts)
    shares = {
        "size": profile.sizes,
        "share": profile.sizes / profile.sizes.sum(),
        "fitted_share": model.sizes / model.sizes.sum(),
    }
    clusters = pd.DataFrame(shares)
    summary = Summary(
        f"A saved model with {plural(model.k, 'cluster')}, applied to {plural(rows, 'row')}",
        [
            _left_out(left_out),
            far if outliers else "",
            Exhibit("Clusters: these rows, beside those that the model was fitted to", clusters),
            *profile.summary().pieces,
        ],
    )
    return Account(summary, figures | {"k": model.k, "clusters": _records(clusters)})


def _tally(flags: Any) -> tuple[int, int]:
    """How many are false, and how many true."""
    counts = flags.value_counts()
    counts = (counts.compute() if is_dask(counts) else counts).to_dict()
    return counts.get(False, 0), counts.get(True, 0)


def _left_out(rows: int) -> str:
    return f"Left out, for gaps or outlying values: {plural(rows, 'row')}." if rows else ""


def _parts(result: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: each for name in names if (each := getattr(result, name, None)) is not None}


def _exhibit(key: str, title: str, table: pd.DataFrame) -> Account:
    return Account(Summary(title, [Exhibit("", table)]), {key: _records(table)})


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows, in full precision and with null for what JSON has no number for."""
    if table.index.names == [None] and table.index.dtype.kind != "i":
        table = table.rename_axis("variable")
    rows = table.reset_index(drop=table.index.names == [None]).to_dict("records")
    return [
        {
            str(name): None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in row.items()
        }
        for row in rows
    ]
