"""The search and k-means beside their peers."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import pcakm
from benchmarks import peers, tables
from benchmarks.measure import apart, peak_megabytes, seconds, show, timed, times, wcss

GIVE_UP = 2  # a peer is stopped once it has taken this many times the fastest, and ten seconds
SEARCHED = {
    "Iris (curvature)": lambda: pcakm.datasets.iris().iloc[:, :4],
    "diamonds": tables.diamonds,
    "flights": tables.flights,
    "clear groups": lambda: tables.groups(20_000, 4, 5, seed=11),
    "clear groups, wide": lambda: tables.groups(20_000, 50, 6, seed=12, spread=1.0),
    "heavy tails": lambda: tables.heavy_tails(40_000, 12, seed=13),
    "skewed cloud": lambda: tables.skewed(25_000, 8, seed=14),
    "small far groups": lambda: tables.far_groups(100_000, 5, seed=15),
    "repeated rows": lambda: tables.repeated(60_000, 7, seed=16),
    "no clusters": lambda: tables.cloud(30_000, 6, seed=17),
}


def search(_):
    rows = []
    for name, make in SEARCHED.items():
        table = make()
        job = partial(pcakm.search, table, elbow="curvature" if "curvature" in name else "auto")
        job()
        ours, found = timed(job)
        scores = pcakm.pca(table).scores.to_numpy()
        centres = {space: curve.centres[1:] for space, curve in found._curves.items()}
        spaces = {space: scores[:, : sets[0].shape[1]].copy() for space, sets in centres.items()}
        costs = [
            wcss(values, cdist(values, each).argmin(axis=1))
            for space, values in spaces.items()
            for each in centres[space]
        ]
        rows.append(_race(name, table, job, ours, costs, list(spaces.values()), range(2, 11)))
    show("Search", rows)


def wide(_):
    rows = []
    for count in 10_000, 60_000:
        values = tables.fashion(count)
        job = partial(pcakm.kmeans, values, 10)
        ours, labels = timed(lambda job=job: job().labels)
        rows.append(
            _race("Fashion-MNIST", values, job, ours, [wcss(values, labels)], [values], [10])
        )
    show("k-means on wide tables, k = 10", rows)


def _race(name, table, job, ours, costs, spaces, ks):
    row = {"Table": name, "Shape": "{:,} × {}".format(*table.shape), "pcakm": seconds(ours)}  # noqa: RUF001
    finished = {}
    for peer in "intelex", "faiss", "scikit-learn", "R":
        limit = max(10, GIVE_UP * min(finished.values(), default=[np.inf])[0])
        outcome = apart(_run_peer, peers.KMEANS[peer], spaces, ks, limit)
        row[peer] = seconds(outcome[0]) if outcome else f"> {limit:.0f} s"
        finished |= {peer: outcome} if outcome else {}
    fastest, theirs = min(finished.values())
    ratios = np.divide(costs, theirs)
    return row | {
        "Times as fast": times(fastest / ours),
        "WCSS ratio, mean": f"{ratios.mean():.4f}",
        "WCSS ratio, worst": f"{ratios.max():.4f}",
        "Peak MB": peak_megabytes(job),
    }


def _run_peer(peer, spaces, ks, limit):
    """Its seconds and costs over the grid, or None if it passes `limit` seconds."""
    spent, costs = 0.0, []
    peer(spaces[0][:50])(2)
    for values in spaces:
        cluster, labellings = peer(values), []
        for k in ks:
            if spent > limit:
                return None
            took, labels = timed(partial(cluster, k), repeats=3, patience=0.1)
            spent += took
            labellings.append(labels)
        costs += [wcss(values, labels) for labels in labellings]
    return spent, costs


def optima(data):
    if not data:
        print("\nProven optima are left out: they need --data.")
        return
    methods = {"pcakm": _ours} | peers.KMEANS
    rows = [
        {"Library": name} | apart(_on_optima, method, data / "optima")
        for name, method in methods.items()
    ]
    show("Proven optima", rows)


def _ours(values):
    return lambda k: pcakm.kmeans(values, k).labels


def _on_optima(method, folder):
    digits = tables.digits(50)
    on_digits = wcss(digits, method(digits)(10))
    excess, spent = [], []
    for table, k, optimum in pd.read_csv(folder / "optima.csv").itertuples(index=False):
        values = pd.read_csv(folder / f"{table}.csv").to_numpy(float)
        took, labels = timed(partial(method(values), k), repeats=2)
        excess.append(wcss(values, labels) / optimum - 1)
        spent.append(took)
    return {
        "Optima reached": f"{np.sum(np.array(excess) < 2e-5)} of {len(excess)}",
        "Mean excess": f"{np.mean(excess):.3%}",
        "Slowest": seconds(max(spent)),
        "500 digits, WCSS": f"{on_digits / 1e9:.5f}e9",
    }


def scaling(_):
    rows = []
    for count, width in (100_000, 10), (1_000_000, 10), (10_000_000, 10), (100, 50_000):
        table = tables.groups(count, width, 6, seed=21, spread=1.5)
        row = {
            "Rows": f"{count:,}",
            "Columns": f"{width:,}",
            "Table MB": f"{count * width * 8e-6:,.0f}",
        }
        jobs = {
            "search": lambda table=table: pcakm.search(table).labels,
            "kmeans": lambda table=table: pcakm.kmeans(table, 10).labels,
        }
        for name, job in jobs.items():
            row |= {
                name: seconds(timed(job, repeats=2)[0]),
                f"{name}, peak MB": peak_megabytes(job),
            }
        rows.append(row)
    show("Growth with the table", rows)
