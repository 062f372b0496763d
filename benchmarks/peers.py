"""Other libraries' k-means, each with 10 starts. Each takes a table, and gives k -> labels."""

import numpy as np

from r_reference import bridge

STARTS = 10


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
