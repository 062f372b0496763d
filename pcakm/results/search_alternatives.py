"""The table that compares a search's results at each k.

The result class imports this module, so it knows the results only by their fields.
"""

from typing import Any

import numpy as np
import pandas as pd

from pcakm.choose.criteria import silhouette_widths
from pcakm.choose.stability import bootstrap_jaccard
from pcakm.engine.rows import Block
from pcakm.engine.sample import systematic

RESAMPLES = 20  # they give a mean Jaccard similarity to about 0.03
_ROWS = 2000  # and these a mean width to about 0.005


def compared(results: list[Any], scores: dict[int, float]) -> pd.DataFrame:
    """A row for each result. Silhouettes are all taken in the whole table, so that they compare."""
    searched = results[0]._searched
    rows = systematic(searched.numbers.sample, _ROWS)
    whole = searched.numbers.encoding.into(searched.search.families[0].space)
    labellings = [result._model.assign(rows.columns) for result in results]
    widths = silhouette_widths(Block(whole.points(rows.columns), rows.weights), labellings)
    columns = {
        "method": [result.method for result in results],
        "explained": [result.global_explained for result in results],
        "silhouette": np.average(widths, axis=1, weights=rows.weights),
        "stability": [_stability(result) for result in results],
        "smallest": [result.sizes.min() / result.sizes.sum() for result in results],
        "evidence": [scores.get(result.k, np.nan) for result in results],
        "support": [result.support for result in results],
    }
    return pd.DataFrame(columns, pd.Index([result.k for result in results], name="k"))


def _stability(result: Any) -> float:
    """That of the least stable cluster."""
    if result.k == 1:
        return np.nan
    points, labels = result._fitted.points(_ROWS)
    similarities = bootstrap_jaccard(points, labels, result._model.assigner, RESAMPLES, seed=0)
    return float(pd.DataFrame(similarities).mean().min())
