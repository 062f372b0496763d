"""The subspace search."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from pcakm.api.screened import observed, screened
from pcakm.choose import search as core
from pcakm.choose.decision import DEFAULT_ELBOW, ELBOWS, METHODS
from pcakm.choose.groups import find_groups
from pcakm.engine.rows import Block
from pcakm.errors import InputError
from pcakm.results.search import SearchResult
from pcakm.results.search_fit import SearchedTable
from pcakm.table import limits
from pcakm.table.missing import Missing
from pcakm.table.prepared import Prepared, read_for_pca
from pcakm.table.selection import Categories, Columns, Selection
from pcakm.table.table import Table


@limits.within_memory
def search(
    data: Any,
    threshold: float = 0.8,
    *,
    k_min: int = 1,
    k_max: int = 10,
    method: str = "auto",
    measure: str = "local",
    elbow: str = DEFAULT_ELBOW,
    scale: bool | None = None,
    columns: Columns = None,
    categories: Categories = False,
    weights: Any = None,
    counts: Any = None,
    impute: bool = True,
    missing: Missing = None,
    seed: int = 0,
) -> SearchResult:
    """Find the groups in a table: how many, in which PCA subspace, and how much they explain.

    It fits a mixture for each k and picks among them, or answers k = 1. Beside that it runs
    k-means in the whole table and in the subspaces around the smallest that holds `threshold` of
    the variance. k-means gives the labels wherever it draws much the same borders.

    - `k_min`, `k_max`: the range of k. With `k_min` above 1, even one cloud is cut into segments.
    - `method`: "kmeans" labels by k-means on the columns as given, with no logarithms and no
      outliers left out. "mixture" always labels by the mixture.
    - `measure`: "local" judges a clustering inside its own space, "global" against the table.
    - `elbow`: the paper's "curvature", "gap", "silhouette" or "calinski-harabasz" picks k from
      the k-means curves instead, and implies `method="kmeans"`.
    - `scale`: by default the columns are scaled, unless there are more than 50 of one unit.

    In R: `prcomp` and a loop over `kmeans`, as in `r_reference/search.R`.

    >>> import pcakm
    >>> found = pcakm.search(pcakm.datasets.iris())
    >>> found.k, found.space, found.met
    (3, 'PC1:1', True)
    """
    request = checked_request(threshold, k_max, measure, elbow, seed, k_min, method)
    scale = None if scale is None else limits.flag("scale", scale)
    selection = Selection(columns, categories, weights, counts, impute, missing)
    table, remote, scaled = read_for_pca(data, selection, scale is not False), None, True
    if request.method != "kmeans":
        table, remote, scaled = screened(table)
    scale = scaled if scale is None else scale
    return run_search(table, request, scale, core.consistent_families, remote)


def checked_request(
    threshold: float,
    k_max: int,
    measure: str,
    elbow: str,
    seed: int,
    k_min: int = 1,
    method: str = "auto",
) -> core.Request:
    elbow = elbow.replace("_", "-") if isinstance(elbow, str) else elbow
    method = "kmeans" if isinstance(method, str) and method == "k-means" else method
    elbow, method = limits.one_of("elbow", elbow, ELBOWS), limits.one_of("method", method, METHODS)
    if elbow != DEFAULT_ELBOW and method == "mixture":
        raise InputError(
            f"elbow={elbow!r} reads the k-means curves, so it cannot go with method='mixture'. "
            "Give only one of the two."
        )
    k_min = limits.whole_number("k_min", k_min)
    k_max = limits.whole_number("k_max", k_max, 2, limits.MAX_SEARCH_K)
    if k_min > k_max:
        raise InputError(f"k_min is {k_min}, above k_max, which is {k_max}. Raise k_max.")
    return core.Request(
        limits.share("threshold", threshold),
        k_min,
        k_max,
        limits.one_of("measure", measure, ("local", "global")),
        elbow,
        method if elbow == DEFAULT_ELBOW else "kmeans",
        limits.whole_number("seed", seed, 0),
    )


def run_search(
    table: Table,
    request: core.Request,
    scale: bool,
    spaces: Callable[..., list[core.Family]],
    remote: Block | None = None,
) -> SearchResult:
    """Search the `spaces` of a table, and label the outcome."""
    numbers = table.as_numbers()
    prepared = Prepared.of(numbers)
    pca = prepared.components(scale)
    families = spaces(prepared.rows, table.intake.used, prepared.moments, pca, request)
    if (distinct := len(families[0].table.sample)) < request.k_min:
        raise InputError(
            f"k_min is {request.k_min}, but the table has only {distinct} distinct rows. Lower it."
        )
    curves, groups = core.solve_curves(families, pca, request), None
    if request.elbow == DEFAULT_ELBOW:
        groups = find_groups(observed(numbers, remote), pca, request.k_max)
    settings = asdict(request) | {"scale": scale, "paper": spaces is core.paper_families}
    fitted = core.Search(request, pca, families, curves, groups)
    return SearchResult(**SearchedTable(numbers, fitted, settings).fields())
