"""The search beside the fastest peer's curves."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

import pcakm
from benchmarks import peers, tables
from benchmarks.measure import seconds, shape, show, timed, times, wcss

KS = range(2, 11)
SEARCHED = {
    "diamonds": tables.diamonds,
    "flights": tables.flights,
    "weather": tables.weather,
    "clear groups": lambda: tables.groups(20_000, 4, 5, seed=11),
    "clear groups, wide": lambda: tables.groups(20_000, 50, 6, seed=12, spread=1.0),
    "heavy tails": lambda: tables.heavy_tails(40_000, 12, seed=13),
    "skewed cloud": lambda: tables.skewed(25_000, 8, seed=14),
    "small far groups": lambda: tables.far_groups(100_000, 5, seed=15),
    "repeated rows": lambda: tables.repeated(60_000, 7, seed=16),
    "no clusters": lambda: tables.cloud(30_000, 6, seed=17),
    "Iris": lambda: pcakm.datasets.iris().iloc[:, :4],
}


def search(_):
    rows = []
    with peers.Field() as field:
        for name, make in SEARCHED.items():
            table = make()
            ours, found = timed(partial(pcakm.search, table, method="kmeans"), warm=True)
            default, _ = timed(partial(pcakm.search, table), warm=True)
            spaces, costs = _curves(table, found)
            peer, theirs, their_costs = field.fastest(spaces, KS)
            ratios = np.divide(costs, their_costs)
            rows.append(
                {
                    "Table": name,
                    "Shape": shape(table),
                    "Fastest peer": f"{peer}, {seconds(theirs)}",
                    '`method="kmeans"`': seconds(ours),
                    "Times as fast": times(theirs / ours),
                    "Default": seconds(default),
                    "Times as fast ": times(theirs / default),
                    "WCSS ratio, mean": f"{ratios.mean():.4f}",
                    "WCSS ratio, worst": f"{ratios.max():.4f}",
                }
            )
    show("Search", rows)


def _curves(table, found):
    """The scores of each different space, and the WCSS there of the search's centres for each k."""
    scores = pcakm.pca(table).scores.to_numpy()
    by_width = {curve.centres[0].shape[1]: curve.centres[1:] for curve in found._curves.values()}
    spaces = [scores[:, :width].copy() for width in by_width]
    costs = [
        wcss(values, cdist(values, centres).argmin(axis=1))
        for values, sets in zip(spaces, by_width.values(), strict=True)
        for centres in sets
    ]
    return spaces, costs
