"""The other public functions, each beside its nearest peer."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import pandas as pd

import pcakm
from benchmarks import peers, tables
from benchmarks.measure import contest, show, timed, wcss
from r_reference import bridge


def functions(_):
    numeric, mixed = tables.diamonds(), tables.from_r("ggplot2", "diamonds")
    parts = _k_means(numeric), _on_mixed(mixed), _beside_r(numeric), _others(numeric), _read(mixed)
    show("Other functions", [row for part in parts for row in part])


def _k_means(diamonds):
    fashion = tables.fashion(60_000)
    cases = {
        "diamonds": (diamonds.to_numpy(float), 5),
        "Fashion-MNIST, 10,000 × 784": (fashion[:10_000], 10),  # noqa: RUF001
        "Fashion-MNIST, 60,000 × 784": (fashion, 10),  # noqa: RUF001
    }
    with peers.Field() as field:
        for name, (values, k) in cases.items():
            ours, labels = timed(lambda x=values, k=k: pcakm.kmeans(x, k).labels, warm=True)
            peer, theirs, (cost,) = field.fastest([values], [k])
            yield contest(
                f"`kmeans`, k = {k}", name, ours, peer, theirs, wcss(values, labels) / cost
            )


def _on_mixed(table):
    from kmodes.kprototypes import KPrototypes
    from prince import FAMD

    name, numbers = "mixed diamonds", table.select_dtypes("number").astype(float)
    scaled = table.assign(**(numbers - numbers.mean()) / numbers.std())
    places = [place for place, column in enumerate(table) if column not in numbers]
    ours, _ = timed(lambda: pcakm.kmeans(table, 5, scale=True, categories=True).labels, warm=True)
    prototypes = KPrototypes(5, n_init=1, random_state=0)
    theirs, _ = timed(lambda: prototypes.fit(scaled, categorical=places), 1)
    yield contest("`kmeans(categories=True)`, k = 5", name, ours, "kmodes, one start", theirs)

    ours, _ = timed(lambda: pcakm.pca(table, categories=True).scores, warm=True)
    theirs, _ = timed(
        lambda: FAMD(n_components=5, random_state=0).fit_transform(table.assign(**numbers))
    )
    yield contest("`pca(categories=True)`", name, ours, "prince", theirs)
    peers.send(table.assign(**{table.columns[n]: table.iloc[:, n].factorize()[0] for n in places}))
    code = (
        "x <<- as.data.frame(x); x[places] <<- lapply(x[places], factor); library(FactoMineR); NULL"
    )
    bridge.run(code, places=[place + 1 for place in places])
    theirs = min(peers.r_seconds("FAMD(x, graph = FALSE); 0")[0] for _ in range(2))
    yield contest("`pca(categories=True)`", name, ours, "FactoMineR", theirs)


def _beside_r(table):
    peers.send(table)
    for nstart in 1, 25:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pcakm.ConvergenceWarning)  # R's own
            ours, fit = timed(partial(pcakm.r.kmeans, table, 5, nstart=nstart, seed=1), warm=True)
        call = f"set.seed(1); kmeans(x, 5, nstart = {nstart})$cluster"
        theirs, labels = min((peers.r_seconds(call) for _ in range(3)), key=lambda run: run[0])
        ratio = wcss(table, fit.labels) / wcss(table, labels)
        yield contest(f"`r.kmeans`, nstart = {nstart}", "diamonds", ours, "R", theirs, ratio)


def _others(table):
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    def single_runs():
        inits = ["random", "k-means++"] * 30
        return [KMeans(5, init=init, n_init=1, tol=0).fit(table) for init in inits]

    fit, model = pcakm.kmeans(table, 5), KMeans(5, random_state=0).fit(table)
    contests = {
        "`compare_inits`, 60 runs": (lambda: pcakm.compare_inits(table, 5, 10), single_runs),
        "`pca`": (
            lambda: pcakm.pca(table).scores,
            lambda: PCA().fit_transform(StandardScaler().fit_transform(table)),
        ),
        "`predict`": (lambda: fit.predict(table), lambda: model.predict(table)),
    }
    for name, jobs in contests.items():
        ours, theirs = (timed(job, 20, 2, warm=True)[0] for job in jobs)
        yield contest(name, "diamonds", ours, "scikit-learn", theirs)


def _read(diamonds):
    with tempfile.TemporaryDirectory() as folder:
        for name, table in ("mixed diamonds", diamonds), ("flights", tables.flights()):
            table.to_csv(path := Path(folder) / "table.csv", index=False)
            jobs = partial(pcakm.read, path), partial(pd.read_csv, path)
            ours, theirs = (timed(job, 20, 1, warm=True)[0] for job in jobs)
            yield contest("`read`", f"{name}, as CSV", ours, "pandas", theirs)
