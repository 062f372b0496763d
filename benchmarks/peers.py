"""Other libraries' k-means, each with 10 starts. Each takes a table, and gives k -> labels."""

from contextlib import ExitStack
from functools import partial

import numpy as np

from benchmarks.measure import own_process, timed, wcss
from r_reference import bridge

STARTS = 10
_HEAT_VALUES = 2_000_000  # a heat takes the first rows of a larger table
_CLOSE = 1.2  # a peer runs the whole job if its heat took at most this many times the fastest


def scikit_learn(values):
    from sklearn.cluster import KMeans

    return lambda k: KMeans(k, n_init=STARTS, random_state=0).fit(values).labels_


def intelex(values):
    from sklearnex.cluster import KMeans

    return lambda k: KMeans(k, n_init=STARTS, random_state=0).fit(values).labels_


def faiss(values):
    import faiss

    single = np.ascontiguousarray(values, np.float32)

    def labels(k):
        # By default faiss would fit a sample of 256 rows for each centre.
        limits = {"min_points_per_centroid": 1, "max_points_per_centroid": len(single)}
        model = faiss.Kmeans(single.shape[1], k, nredo=STARTS, seed=0, **limits)
        model.train(single)
        return model.assign(single)[1]

    return labels


def r(values):
    send(values)
    code = f"set.seed(0); suppressWarnings(kmeans(x, k, 100, {STARTS}))$cluster"
    return lambda k: bridge.run(code, k=k)


def send(values):
    """Make `values` R's `x`, so that its timings leave the transfer out."""
    bridge.run("x <<- values; NULL", values=values)


def r_seconds(code, repeats=1):
    """R's own clock on `code`, per repeat, and the code's value."""
    outcome = bridge.run(
        f"began <- Sys.time(); for (i in 1:{repeats}) value <- suppressWarnings({{{code}}})\n"
        "list(seconds = as.numeric(Sys.time() - began, units = 'secs'), value = value)"
    )
    return outcome["seconds"][0] / repeats, outcome["value"]


KMEANS = {"scikit-learn": scikit_learn, "intelex": intelex, "faiss": faiss, "R": r}


class Field(ExitStack):
    """All the peers, each waiting in its own process."""

    def __init__(self):
        super().__init__()
        self._processes = {name: self.enter_context(own_process()) for name in KMEANS}

    def fastest(self, spaces, ks):
        """The name, seconds and costs of the peer that clusters each space for each k soonest.

        A heat, on the first space with one k, spares the time of those that are far slower.
        """
        part = spaces[0][: _HEAT_VALUES // spaces[0].shape[1]]
        heats = {name: self._run(name, [part], [ks[len(ks) // 2]])[0] for name in KMEANS}
        finalists = [name for name, took in heats.items() if took <= _CLOSE * min(heats.values())]
        return min(((name, *self._run(name, spaces, ks)) for name in finalists), key=lambda x: x[1])

    def _run(self, name, spaces, ks):
        return self._processes[name].submit(_run_peer, KMEANS[name], spaces, ks).result()


def _run_peer(peer, spaces, ks):
    spent, costs = 0.0, []
    peer(spaces[0][:50])(2)
    for values in spaces:
        cluster = peer(values)
        runs = [timed(partial(cluster, k), repeats=3, patience=0.03) for k in ks]
        spent += sum(took for took, _ in runs)
        costs += [wcss(values, labels) for _, labels in runs]
    return spent, costs
