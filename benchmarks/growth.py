"""How time and memory grow with the rows, the columns, the levels and k."""

from functools import partial

import pcakm
from benchmarks import tables
from benchmarks.measure import peak_bytes, seconds, shape, show, timed, times


def _groups(rows, width):
    return partial(tables.groups, rows, width, 6, seed=21, spread=1.5)


_MIXED = {"categories": True}
# Each series: the verb, then each case's table and options. Times are relative to the first case.
SERIES = [
    (pcakm.search, [(_groups(rows, 10), {}) for rows in (100_000, 1_000_000, 10_000_000)]),
    (pcakm.kmeans, [(_groups(rows, 10), {"k": 10}) for rows in (100_000, 1_000_000)]),
    (pcakm.search, [(_groups(20_000, width), {}) for width in (20, 200)]),
    (pcakm.search, [(_groups(100, width), {}) for width in (5_000, 50_000)]),
    (pcakm.search, [(_groups(20_000, 20), {"k_max": k}) for k in (10, 100)]),
    (pcakm.kmeans, [(_groups(20_000, 20), {"k": k}) for k in (10, 100)]),
    (pcakm.search, [(partial(tables.mixed, 20_000, 4, 4, n), _MIXED) for n in (5, 50)]),
    (pcakm.search, [(partial(tables.mixed, n, 15, 15, 5), _MIXED) for n in (100_000, 1_000_000)]),
]


def growth(_):
    rows = []
    for verb, cases in SERIES:
        first = None
        for make, options in cases:
            table = make()

            def job(verb=verb, table=table, options=options):
                return verb(table, **options).labels

            took = timed(job, repeats=3, patience=1, warm=first is None)[0]
            peak = peak_bytes(job)
            levels = table.select_dtypes("category").nunique().max()
            settings = ", ".join(f"{name}={value}" for name, value in options.items())
            rows.append(
                {
                    "Call": f"`{verb.__name__}({settings})`",
                    "Table": shape(table) + (f", {levels} levels" if levels > 0 else ""),
                    "Time": seconds(took),
                    "Times the first": times(took / first) if first else "",
                    "Peak MB": f"{peak / 1e6:,.1f}",
                    "Times the table": times(peak / (8 * table.size)),
                }
            )
            first = first or took
    show("Growth", rows)
