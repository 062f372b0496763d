"""How often each library reaches a proven optimum."""

from functools import partial

import numpy as np
import pandas as pd

import pcakm
from benchmarks import peers, tables
from benchmarks.measure import apart, seconds, show, timed, wcss

_TRUNCATED = 2e-5  # some of the published optima have lost their last digits


def optima(data):
    if not data:
        print("\nProven optima are left out: they need --data.")
        return
    digits = tables.digits(50)
    rows = [
        {"Library": name} | apart(_on_optima, method, data / "optima", digits)
        for name, method in ({"pcakm": _ours} | peers.KMEANS).items()
    ]
    show("Proven optima", rows)


def _ours(values):
    return lambda k: pcakm.kmeans(values, k).labels


def _on_optima(method, folder, digits):
    on_digits = wcss(digits, method(digits)(10))
    excess, spent = [], []
    for table, k, optimum in pd.read_csv(folder / "optima.csv").itertuples(index=False):
        values = pd.read_csv(folder / f"{table}.csv").to_numpy(float)
        took, labels = timed(partial(method(values), k), repeats=2)
        excess.append(wcss(values, labels) / optimum - 1)
        spent.append(took)
    return {
        "Optima reached": f"{np.sum(np.array(excess) < _TRUNCATED)} of {len(excess)}",
        "Mean excess": f"{max(np.mean(excess), 0):.3%}",
        "Slowest": seconds(max(spent)),
        "500 digits, WCSS": f"{on_digits / 1e9:.5f}e9",
    }
