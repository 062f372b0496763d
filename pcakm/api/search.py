"""The subspace search."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from pcakm.choose import search as core
from pcakm.choose.decision import DEFAULT_ELBOW, ELBOWS
from pcakm.engine.space import Space
from pcakm.k_means.centres import Centres
from pcakm.results.assembly import shared_fields
from pcakm.results.search import SearchResult
from pcakm.table import limits
from pcakm.table.missing import Missing
from pcakm.table.prepared import Prepared, read_for_pca
from pcakm.table.selection import Categories, Columns, Selection
from pcakm.table.table import Table


def search(
    data: Any,
    threshold: float = 0.8,
    *,
    k_max: int = 10,
    measure: str = "local",
    elbow: str = DEFAULT_ELBOW,
    scale: bool = True,
    columns: Columns = None,
    categories: Categories = False,
    weights: Any = None,
    counts: Any = None,
    impute: bool = False,
    missing: Missing = None,
    seed: int = 0,
) -> SearchResult:
    """Find how many clusters the table has, in which PCA subspace, and how much they explain.

    It runs k-means for k up to `k_max` in the whole table and in the subspaces around the
    smallest that holds `threshold` of the variance, picks a k in each, and decides among them.

    - `measure`: "local" judges a clustering inside its own space, "global" against the table.
    - `elbow`: "auto" looks for real gaps between clusters and may answer k = 1. The others are
      the paper's "curvature", "gap", "silhouette" and "calinski-harabasz".

    In R: `prcomp` and a loop over `kmeans`, as in `r_reference/search.R`.

    >>> import pcakm
    >>> found = pcakm.search(pcakm.datasets.iris())
    >>> found.k, found.space, found.met
    (3, 'PC1:1', True)
    """
    request = checked_request(threshold, k_max, measure, elbow, seed)
    scale = limits.flag("scale", scale)
    selection = Selection(columns, categories, weights, counts, impute, missing)
    table = read_for_pca(data, selection, scale).as_numbers()
    return run_search(table, request, scale, core.consistent_families)


def checked_request(
    threshold: float, k_max: int, measure: str, elbow: str, seed: int
) -> core.Request:
    return core.Request(
        limits.share("threshold", threshold),
        limits.whole_number("k_max", k_max, 2, limits.MAX_SEARCH_K),
        limits.one_of("measure", measure, ("local", "global")),
        limits.one_of(
            "elbow", elbow.replace("_", "-") if isinstance(elbow, str) else elbow, ELBOWS
        ),
        limits.whole_number("seed", seed, 0),
    )


def run_search(
    table: Table, request: core.Request, scale: bool, spaces: Callable[..., list[core.Family]]
) -> SearchResult:
    """Search the `spaces` of a table, and label the outcome."""
    prepared = Prepared.of(table)
    pca = prepared.components(scale)
    families = spaces(prepared.rows, table.intake.used, prepared.moments, pca, request)
    outcome = core.search(families, pca, request)
    decision, space, centres = outcome.decision, outcome.space, outcome.fit.centres
    if decision.space == "SO":  # undo the rotation, which only served to share work
        basis, space = space.basis, Space(space.origin, space.scale)
        assert basis is not None
        centres = centres @ basis.T
    fields = shared_fields(table, space, Centres(centres))

    # The chosen cell was finished further than the rest, in every space that shares it.
    chosen = next(curve for curve in outcome.curves if curve.name == decision.space)
    explained = fields["_between"] / (fields["_between"] + fields["_within"].sum())
    local, all_centres = chosen.local.copy(), list(chosen.centres)
    local[decision.k - 1], all_centres[decision.k - 1] = explained, outcome.fit.centres
    curves = {
        curve.name: replace(curve, local=local, centres=all_centres)
        if curve.centres[0] is chosen.centres[0]
        else curve
        for curve in outcome.curves
    }
    return SearchResult(
        **fields,
        settings=asdict(request) | {"scale": bool(scale), "paper": spaces is core.paper_families},
        converged=outcome.fit.converged,
        _decision=decision,
        _local={name: np.array(curve.local) for name, curve in curves.items()},
        _shares={name: curve.share for name, curve in curves.items()},
        _singular_values=pca.singular_values,
        _curves=curves,
    )
