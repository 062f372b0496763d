"""Yoo (2022), as it was computed."""

from typing import Any

from pcakm.api.search import checked_request, run_search
from pcakm.choose.search import paper_families
from pcakm.errors import InputError
from pcakm.results.search import SearchResult
from pcakm.table import limits
from pcakm.table.reading import read_table
from pcakm.table.selection import Columns, Selection

__all__ = ["search"]


def search(
    data: Any,
    threshold: float = 0.8,
    *,
    k_max: int = 10,
    measure: str = "local",
    columns: Columns = None,
    weights: Any = None,
    counts: Any = None,
    impute: bool = False,
    seed: int = 0,
) -> SearchResult:
    """The search with the paper's projection and curvature elbow, over all its subspaces.

    The paper projects the unscaled table on the scaled table's components, so its subspaces are
    not subspaces of the scaled table. Use this to reproduce it, and `pcakm.search` for analysis.

    In R: `kmeans` on `x %*% s$v %*% diag(1 / s$d)`, where `s <- svd(scale(x))`.

    >>> import pcakm
    >>> pcakm.paper.search(pcakm.datasets.iris()).elbows.tolist()
    [3, 3, 3, 4, 3]
    """
    request = checked_request(threshold, k_max, measure, "curvature", seed)
    selection = Selection(columns, weights=weights, counts=counts, impute=impute)
    table = read_table(data, selection, varying=True)
    if (
        spaces := min(table.intake.used - 1, len(table.encoding.variables))
    ) > limits.MAX_PAPER_SPACES:
        raise InputError(
            f"This table has {spaces:,} subspaces, above the limit of {limits.MAX_PAPER_SPACES}. "
            "Use pcakm.search, which visits three."
        )
    return run_search(table, request, True, paper_families)
