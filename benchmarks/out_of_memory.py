"""Parquet files on a local Dask cluster of two workers, each capped at 1 GB."""

import tempfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client

import pcakm
from benchmarks.measure import contest, seconds, timed, wcss

FILE_ROWS, WIDTH, K = 500_000, 10, 8


def on_dask():
    from dask_ml.cluster import KMeans

    cluster = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB", "host": "127.0.0.1"}
    with (
        tempfile.TemporaryDirectory() as folder,
        Client(**cluster, dashboard_address=None) as client,
    ):
        files = [_write(Path(folder), number) for number in range(40)]
        pcakm.search(dd.read_parquet(files[:1]))
        workers = set(client.nthreads())
        took, found = timed(lambda: pcakm.search(dd.read_parquet(files)), 1)
        assert (found.k, set(client.nthreads())) == (K, workers), "a wrong k, or a worker was lost"
        yield {"Work": "`search` on Dask", "Table": _shape(files), "pcakm": seconds(took)}

        table = dd.read_parquet(files := files[:5])
        ours, fit = timed(lambda: pcakm.kmeans(table, K), 1)
        theirs, model = timed(lambda: KMeans(K, random_state=0).fit(table), 1)
        held = pd.concat(map(pd.read_parquet, files))  # too much for a worker to gather
        cost, their_cost = (wcss(held, labels.compute()) for labels in (fit.labels, model.labels_))
        work = f"`kmeans` on Dask, k = {K}"
        yield contest(work, _shape(files), ours, "dask-ml", theirs, cost / their_cost)


def _shape(files):
    return f"{len(files) * FILE_ROWS:,} × {WIDTH}"  # noqa: RUF001


def _write(folder, number):
    centres = 2 * np.random.default_rng(0).standard_normal((K, WIDTH))
    random = np.random.default_rng([1, number])
    values = centres[random.integers(K, size=FILE_ROWS)] + random.standard_normal(
        (FILE_ROWS, WIDTH)
    )
    path = folder / f"part{number:03}.parquet"
    pd.DataFrame(values, columns=[f"x{n}" for n in range(WIDTH)]).to_parquet(path)
    return str(path)
