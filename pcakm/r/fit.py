"""R's `kmeans`, label for label."""

from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.sample import every_row
from pcakm.engine.space import Space
from pcakm.errors import InputError
from pcakm.k_means.centres import Centres
from pcakm.r.algorithms import METHODS, r_kmeans
from pcakm.results.assembly import shared_fields
from pcakm.results.kmeans import RKMeansResult
from pcakm.table import limits
from pcakm.table.centres import read_centres
from pcakm.table.reading import read_table
from pcakm.table.selection import Columns, Selection

_LARGEST_SEED = 2**31 - 1


def kmeans(
    data: Any,
    k: Any,
    *,
    nstart: int = 1,
    seed: int = 0,
    algorithm: str = "Hartigan-Wong",
    iter_max: int = 10,
    columns: Columns = None,
) -> RKMeansResult:
    """What R 3.6 and later returns, with the same numbering, sums of squares and iterations.

    `k` is a number of clusters or a table of starting centres. The defaults are R's, and so are
    the warnings about a run that stops early. As in R, every column of numbers or truth
    values is clustered; rows with gaps are left out, as by `na.omit`.

    In R: `set.seed(seed); kmeans(x, k, iter.max, nstart, algorithm)`.

    >>> import pcakm
    >>> pcakm.r.kmeans(pcakm.datasets.iris(), 3, nstart=25, seed=42).sizes.tolist()
    [50, 62, 38]
    """
    settings = {
        "nstart": limits.whole_number("nstart", nstart, most=limits.MAX_RUNS),
        "seed": limits.whole_number("seed", seed, -_LARGEST_SEED, _LARGEST_SEED),
        "algorithm": limits.one_of("algorithm", algorithm, METHODS),
        "iter_max": limits.whole_number("iter_max", iter_max),
    }
    table = read_table(data, Selection(columns), as_in_r=True)
    if table.source.lazy:
        raise InputError("R's kmeans needs a table in memory. Use pcakm.kmeans for a Dask table.")
    start: int | Floats
    if np.isscalar(k):
        start = limits.whole_number("k", k, most=limits.MAX_K)
    else:
        start = read_centres(k, table, None)
    values = every_row(table).columns
    fit = r_kmeans(values, start, **settings)  # type: ignore[arg-type]
    as_given = Space(np.zeros(len(values)), np.ones(len(values)))
    return RKMeansResult(
        **shared_fields(table, as_given, Centres(fit.centres), labels=fit.labels),
        settings=settings | {"scale": False, "init": None if isinstance(start, int) else "given"},
        converged=fit.converged,
        iterations=fit.iterations,
        ifault=fit.ifault,
        _start=None if isinstance(start, int) else start,
    )
