"""Sweeps of full-covariance mixtures beside mclust and scikit-learn at their defaults."""

from functools import partial

from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import pcakm
from benchmarks import peers, tables
from benchmarks.measure import apart, peak_megabytes, seconds, show, timed, times
from r_reference import bridge


def _digit_scores():
    return pcakm.pca(tables.digits(), scale=False).scores.iloc[:, :20]


SWEEPS = {
    "5,000 digits, 20 components": (_digit_scores, range(10, 21)),
    "penguins": (lambda: pcakm.datasets.penguins().iloc[:, 2:6].dropna(), range(1, 10)),
    "quakes": (lambda: tables.from_r("datasets", "quakes"), range(1, 10)),
    "groups, 20,000 rows": (lambda: tables.groups(20_000, 6, 5, seed=31, spread=1.5), range(1, 10)),
}


def mixtures(_):
    bridge.run("suppressMessages(library(mclust)); NULL")
    rows = []
    for name, (make, ks) in SWEEPS.items():
        values = make().to_numpy(float)
        job = partial(pcakm.gmm, values, ks)
        job()
        ours, fit = timed(job)
        learn, learn_bic = min(
            apart(timed, partial(_scikit_learn, values, ks, threads)) for threads in (1, None)
        )
        peers.send(values)
        call = f"set.seed(0); -Mclust(x, {ks[0]}:{ks[-1]}, 'VVV', verbose = FALSE)$bic"
        mclust, mclust_bic = peers.r_seconds(call)
        rows.append(
            {
                "Table": name,
                "k": f"{ks[0]} to {ks[-1]}",
                "pcakm": seconds(ours),
                "Times as fast as mclust": times(mclust / ours),
                "Times as fast as scikit-learn": times(learn / ours),
                "BIC ratio to the better peer": f"{fit.bic / min(learn_bic, mclust_bic[0]):.4f}",
                "Peak MB": peak_megabytes(job),
            }
        )
    show("Mixtures", rows)


def _scikit_learn(values, ks, threads):
    with threadpool_limits(threads):  # its small matrix products can be far faster on one
        return min(GaussianMixture(k, random_state=0).fit(values).bic(values) for k in ks)
