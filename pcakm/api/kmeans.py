"""The k-means verbs."""

import time
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.sample import Sampled
from pcakm.engine.space import Space
from pcakm.engine.threads import run_all
from pcakm.errors import InputError
from pcakm.k_means.centres import Centres
from pcakm.k_means.fit import Fit, best_fit, finish
from pcakm.k_means.guide import Guide
from pcakm.k_means.starts import ALGORITHMS, INITS, Method, descend
from pcakm.mixture.k_means_start import mixture_means
from pcakm.report.intake import describe_intake
from pcakm.results.assembly import shared_fields
from pcakm.results.comparison import InitComparison
from pcakm.results.kmeans import KMeansResult
from pcakm.table import limits
from pcakm.table.centres import read_centres
from pcakm.table.missing import Missing
from pcakm.table.prepared import Prepared
from pcakm.table.reading import read_table
from pcakm.table.selection import Categories, Columns, Selection
from pcakm.table.table import Table

_NSTART = 10
_EXACT_CELLS = 2**25  # rows times k, for the exact solution of one column


@limits.within_memory
def kmeans(
    data: Any,
    k: int,
    *,
    scale: bool | None = None,
    init: Any = None,
    guided: bool = False,
    nstart: int | None = None,
    algorithm: str = "hartigan",
    columns: Columns = None,
    categories: Categories = False,
    weights: Any = None,
    counts: Any = None,
    impute: bool = False,
    missing: Missing = None,
    seed: int = 0,
) -> KMeansResult:
    """Divide the rows into `k` clusters with the least within-cluster sum of squares.

    The columns are clustered in their own units, unless you set `scale` or categories join in.
    The default searches far harder than repeated starts do, and solves one column exactly. For a
    textbook method instead, set any of these:

    - `init`: "k-means++" (unless set), "random", "kkz", "gmm", or centres in the table's units.
    - `guided`: start in the first `k` principal components, then finish in the full space.
    - `nstart`: how many starts to try; 10 unless set.
    - `algorithm`: "hartigan" for single-row moves, or "lloyd".

    In R: `kmeans(x, k, nstart = 25)`. For R's very clusters, see `pcakm.r.kmeans`.

    >>> import pcakm
    >>> fit = pcakm.kmeans(pcakm.datasets.iris(), 3)
    >>> fit.sizes.tolist(), round(fit.wcss, 4)
    ([62, 50, 38], 78.8514)
    """
    k = limits.whole_number("k", k, most=limits.MAX_K)
    seed = limits.whole_number("seed", seed, 0)
    algorithm = limits.one_of("algorithm", algorithm, ALGORITHMS)
    guided = limits.flag("guided", guided)
    if init is None and (guided or nstart is not None or algorithm == "lloyd"):
        init = "k-means++"
    if isinstance(init, str):
        init = limits.one_of("init", init, INITS)
        nstart = limits.whole_number(
            "nstart", _NSTART if nstart is None else nstart, most=limits.MAX_RUNS
        )
        nstart = 1 if init == "kkz" else nstart
    elif init is not None and guided:
        raise InputError("Given centres leave nothing to guide. Drop guided=True, or name an init.")

    selection = Selection(columns, categories, weights, counts, impute, missing)
    table, scale = _read(data, selection, scale)
    rows, space = _working_rows(table, k, scale, seed, textbook=init is not None)
    centres = None
    if init is None:
        fit = best_fit(rows, k, seed)
    elif isinstance(init, str):
        guide = Guide.of(rows.sample, k) if guided else None
        method = Method(rows.sample, k, init, algorithm, _zero(space, scale), guide, mixture_means)
        fit = _on_all_rows(rows, method.best(seed, nstart or 1))
    else:
        centres = read_centres(init, table, k)
        fit = _on_all_rows(rows, descend(rows.sample, space.project(centres.T).T, algorithm))
        init = "given"
    settings = {"scale": scale, "init": init, "guided": guided, "nstart": nstart}
    return KMeansResult(
        **shared_fields(table, space, Centres(fit.centres)),
        settings=settings | {"algorithm": algorithm, "seed": seed},
        converged=fit.converged,
        exact=fit.exact,
        repairs=fit.repairs,
        _start=centres,
    )


@limits.within_memory
def compare_inits(
    data: Any,
    k: int,
    runs: int = 1000,
    *,
    scale: bool | None = None,
    algorithm: str = "lloyd",
    columns: Columns = None,
    categories: Categories = False,
    weights: Any = None,
    counts: Any = None,
    impute: bool = False,
    missing: Missing = None,
    seed: int = 0,
) -> InitComparison:
    """The poster's experiment: `runs` single runs of k-means from each of six starts.

    Four are guided by PCA (random, k-means++, KKZ and a Gaussian mixture), and random and
    k-means++ in the full space are the controls. KKZ draws nothing, so its one run is repeated.

    In R: `replicate(runs, kmeans(x, k, algorithm = "Lloyd")$tot.withinss)`, for one start.

    >>> import pcakm
    >>> comparison = pcakm.compare_inits(pcakm.datasets.iris(), 3, runs=50)
    >>> comparison.table.loc["guided k-means++", "best"].round(2).item()
    78.85
    """
    k = limits.whole_number("k", k, most=limits.MAX_K)
    runs = limits.whole_number("runs", runs, most=limits.MAX_RUNS)
    seed = limits.whole_number("seed", seed, 0)
    algorithm = limits.one_of("algorithm", algorithm, ALGORITHMS)
    selection = Selection(columns, categories, weights, counts, impute, missing)
    table, scale = _read(data, selection, scale)
    if table.source.lazy:
        raise InputError(
            "compare_inits needs a table in memory. Call .compute() on a sample of it."
        )
    rows, space = _working_rows(table, k, scale, seed, textbook=True)
    guide, zero = Guide.of(rows.sample, k), _zero(space, scale)
    starts = {init: (init, None) for init in INITS[:2]}
    methods = {
        name: Method(rows.sample, k, init, algorithm, zero, guided, mixture_means)
        for name, (init, guided) in (starts | {f"guided {i}": (i, guide) for i in INITS}).items()
    }

    def timed(method: Method, number: int) -> tuple[float, float]:
        began = time.thread_time()
        wcss = method.scored(seed, number)[0] * table.intake.weight_unit
        return wcss, time.thread_time() - began

    run_all(partial(timed, number=0), methods.values())  # so that no time includes loading kernels
    kkz = timed(methods["guided kkz"], 0)

    def run(number: int) -> list[tuple[Any, ...]]:
        return [
            (start, number + 1, *(kkz if method.init == "kkz" else timed(method, number)))
            for start, method in methods.items()
        ]

    by_start = zip(*run_all(run, range(runs), "Runs"), strict=True)
    records = [record for records in by_start for record in records]
    return InitComparison(
        pd.DataFrame(records, columns=["start", "run", "wcss", "seconds"]),
        k,
        describe_intake(table.intake, table.encoding, scale),
    )


def _read(data: Any, selection: Selection, scale: bool | None) -> tuple[Table, bool]:
    """The table, and whether to scale it. Levels have no units to set beside the user's."""
    scale = scale if scale is None else limits.flag("scale", scale)
    table = read_table(data, selection, varying=bool(scale)).as_numbers()
    return table, bool(table.encoding.levels) if scale is None else scale


def _working_rows(
    table: Table, k: int, scale: bool, seed: int, textbook: bool
) -> tuple[Sampled, Space]:
    """A textbook method and the exact solution of one column need every row at hand."""
    hold_up_to = _EXACT_CELLS // k if table.encoding.width == 1 else 0
    if textbook and not table.source.lazy:
        hold_up_to = table.intake.used
    prepared = Prepared.of(table, hold_up_to)
    space = prepared.space(scale)
    rows = prepared.sampled(space, seed)
    limits.enough_rows(k, len(rows.sample))
    return rows, space


def _zero(space: Space, scale: bool) -> np.ndarray:
    """Where the zero of the table, scaled or as given, lies in `space`."""
    return np.zeros(space.width) if scale else -space.origin


def _on_all_rows(rows: Sampled, fit: Fit) -> Fit:
    return fit if rows.whole else finish(rows, fit.centres)
