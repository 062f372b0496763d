"""Parquet files on a local Dask cluster of two workers, each capped at 1 GB."""

import tempfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client

import pcakm
from benchmarks.measure import seconds, show, timed, times, wcss

FILE_ROWS, WIDTH, K = 500_000, 10, 8


def dask(_):
    from dask_ml.cluster import KMeans

    cluster = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB", "host": "127.0.0.1"}
    with (
        tempfile.TemporaryDirectory() as folder,
        Client(**cluster, dashboard_address=None) as client,
    ):
        files = [_write(Path(folder), number) for number in range(100)]
        pcakm.search(dd.read_parquet(files[:2]))
        workers, rows = set(client.nthreads()), []
        for count in 10, 100:
            took, found = timed(lambda: pcakm.search(dd.read_parquet(files[:count])), 1)  # noqa: B023
            rows.append({"Rows": f"{count * FILE_ROWS:,}", "search": seconds(took), "k": found.k})
            rows[-1]["Workers lost"] = len(workers - set(client.nthreads()))
        show("Search on Dask", rows)

        table = dd.read_parquet(files[:10])
        ours, fit = timed(lambda: pcakm.kmeans(table, K), 1)
        other, model = timed(lambda: KMeans(K, random_state=0).fit(table), 1)
        held = pd.concat(map(pd.read_parquet, files[:10]))  # too much for a worker to gather
        costs = [wcss(held, labels.compute()) for labels in (fit.labels, model.labels_)]
        row = {"Rows": f"{len(held):,}", "pcakm": seconds(ours), "dask-ml": seconds(other)}
        row |= {"Times as fast": times(other / ours), "WCSS ratio": f"{costs[0] / costs[1]:.4f}"}
        show(f"k-means on Dask, k = {K}", [row])


def _write(folder, number):
    centres = 2 * np.random.default_rng(0).standard_normal((K, WIDTH))
    random = np.random.default_rng([1, number])
    values = centres[random.integers(K, size=FILE_ROWS)] + random.standard_normal(
        (FILE_ROWS, WIDTH)
    )
    path = folder / f"part{number:03}.parquet"
    pd.DataFrame(values, columns=[f"x{n}" for n in range(WIDTH)]).to_parquet(path)
    return str(path)
