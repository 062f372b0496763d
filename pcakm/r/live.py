"""Checks a result in live R, through rpy2."""

from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.results.clustering import Clustering
from pcakm.results.pca import PCAResult
from pcakm.results.r_export import pca_script

# The script runs in its own environment, whose parent hides the user's functions of the same names.
_RUN_APART = """
function(code) {
  seed <- get0(".Random.seed", globalenv(), inherits = FALSE)
  kinds <- RNGkind()
  on.exit({
    suppressWarnings(RNGkind(kinds[1], kinds[2], kinds[3]))
    rm(".Random.seed", envir = globalenv())
    if (!is.null(seed)) assign(".Random.seed", seed, globalenv())
  })
  apart <- new.env(parent = asNamespace("stats"))
  eval(parse(text = code, keep.source = FALSE), apart)
  checks <- apart$check_result(apart$given, apart$ours)
  c(list(as.character(checks$quantity)), lapply(checks[-1], function(x) ifelse(is.na(x), NaN, x)))
}
"""


def verify(result: Clustering | PCAResult) -> pd.DataFrame:
    """Recompute a clustering or a PCA in live R, and compare every number.

    There is a row per `quantity`, with `ours`, `R`, their `difference`, the `tolerance` for it
    and whether it is `ok`. An array is compared whole, and shown by its worst cell. R's variables
    and random seed are left as they were.

    In R: `source` of the script that `result.to_r(path)` writes.

    >>> import pcakm
    >>> table = pcakm.r.verify(pcakm.kmeans(pcakm.datasets.iris(), 3))
    >>> table.set_index("quantity").loc["wcss", ["ours", "R"]].astype(float).round(4).tolist()
    [78.8514, 78.8514]
    """
    if not isinstance(result, Clustering | PCAResult):
        raise InputError(
            f"R can check a clustering or a PCA, not a {type(result).__name__}. Give the result "
            "of search, kmeans, gmm or pca."
        )
    script = pca_script(result) if isinstance(result, PCAResult) else result._r_script()
    r = _interface()
    run = r.baseenv["eval"](r.parse(_RUN_APART), r.baseenv)
    quantities, *numbers = run(script.definitions())
    names = "ours", "R", "difference", "tolerance", "ok"
    table = pd.DataFrame(dict(zip(names, map(np.array, numbers), strict=True)))
    table.insert(0, "quantity", list(quantities))
    return table.astype({"ok": bool})


def check(result: Clustering | PCAResult) -> None:
    """Raise an AssertionError, which lists the differences, unless `verify` finds none.

    In R: `Rscript` on the script that `result.to_r(path)` writes.

    >>> import pcakm
    >>> pcakm.r.check(pcakm.pca(pcakm.datasets.iris()))
    """
    table = verify(result)
    if not table["ok"].all():
        failed = table[~table["ok"]].to_string(index=False, float_format="{:.12g}".format)
        raise AssertionError(f"R disagrees with {result!r}:\n{failed}")


def _interface() -> Any:
    """rpy2's low level, which the user's own conversion rules do not reach."""
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except Exception as error:  # rpy2 raises many kinds when R is missing or mismatched
        raise ImportError(
            f"This check needs R and rpy2, which did not load ({error}). Install both with `conda "
            "install -c conda-forge r-base rpy2`, or R from r-project.org and then `pip install "
            "rpy2`. Or write result.to_r(path), and run it wherever there is R."
        ) from error
    return rinterface
