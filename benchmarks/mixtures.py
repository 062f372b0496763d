"""Mixtures beside mclust, StepMix and scikit-learn, and beside easier work of their own."""

from functools import partial

import numpy as np
from sklearn.datasets import load_wine
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import pcakm
from benchmarks import peers, tables
from benchmarks.measure import apart, peak_bytes, seconds, show, timed, times
from pcakm.mixture.family import MODELS
from r_reference import bridge

GRIDS = {
    "iris": pcakm.datasets.iris,
    "penguins": lambda: pcakm.datasets.penguins().iloc[:, 2:6],
    "crabs": lambda: tables.from_r("MASS", "crabs").iloc[:, 3:],
    "wine": lambda: load_wine(as_frame=True).data,
    "Pima": lambda: tables.from_r("MASS", "Pima.te"),
    "olive oils": lambda: tables.from_r("dslabs", "olive"),
    "quakes": lambda: tables.from_r("datasets", "quakes"),
    "babies": lambda: tables.from_r("openintro", "babies").drop(
        columns=["case", "parity", "smoke"]
    ),
    "cells": lambda: tables.from_r("modeldata", "cells").iloc[:, 2:8],
    "diamonds": lambda: tables.diamonds().sample(2000, random_state=0),
}
TESTS = {"faithful": (pcakm.datasets.faithful, "VVV", 3), "iris": (pcakm.datasets.iris, "EEI", 4)}
_CLOUDS = 500  # which give a rate of 5% a standard error of 1%


def mixtures(_):
    bridge.run("suppressMessages(library(mclust)); NULL")
    parts = _grids, _tests, _classes, _sweep, _own_costs, _agreement
    show("Mixtures", [row for part in parts for row in part()])


def _row(work, table, ours, against="", theirs=None, quality=""):
    return {
        "Work": work,
        "Table": table,
        "pcakm": seconds(ours),
        "Against": f"{against}, {seconds(theirs)}" if theirs else None,
        "Ratio": theirs
        and (
            f"{times(theirs / ours)} times as fast"
            if theirs > ours
            else f"{times(ours / theirs)} times the time"
        ),
        "Quality": quality,
    }


def _numbers(make):
    return make().select_dtypes("number").dropna().to_numpy(float)


def _named(name, values):
    return "{}, {:,} × {:,}".format(name, *values.shape)  # noqa: RUF001


_timed = partial(timed, repeats=3, patience=1.0, warm=True)


def _grids():
    def row(name, ours, theirs, good, models):
        quality = f"{good:,.0f} of {models:,.0f} BICs as good ({good / models:.1%})"
        return _row("14 models, k 1 to 9", name, ours, "mclust", theirs, quality)

    totals = np.zeros(4)
    for name, make in GRIDS.items():
        values = _numbers(make)
        ours, fit = _timed(partial(pcakm.gmm, values, range(1, 10), covariance="all"))
        peers.send(values)
        theirs, bics = peers.r_seconds("set.seed(0); -mclustBIC(x, 1:9, verbose = FALSE)[, ]")
        found = fit.criteria.pivot(index="k", columns="covariance", values="bic")[list(MODELS)]
        figures = ours, theirs, (found.to_numpy() <= bics + 0.1).sum(), np.isfinite(bics).sum()
        totals += figures
        yield row(_named(name, values), *figures)
    yield row(f"All {len(GRIDS)} tables", *totals)


def _tests():
    for name, (make, model, most) in TESTS.items():
        values = _numbers(make)
        fit = pcakm.gmm(values, range(1, most + 1), covariance=model)
        ours, _ = timed(fit.lrt, 2)
        peers.send(values)
        call = f"mclustBootstrapLRT(x, '{model}', 999, maxG = {most - 1}, verbose = FALSE)$obs"
        theirs, statistics = peers.r_seconds(f"set.seed(0); {call}")
        assert len(statistics) == most - 1
        yield _row(
            f"`lrt(999)`, {model}, k to {most}", _named(name, values), ours, "mclust", theirs
        )

    def rejected(seed):
        cloud = np.random.default_rng(seed).normal(size=(200, 2))
        return pcakm.gmm(cloud, [1, 2]).lrt(19, seed).loc[2, "p"] <= 0.05

    ours, rate = timed(lambda: np.mean([rejected(seed) for seed in range(_CLOUDS)]), 1)
    table = f"{_CLOUDS:,} generated Gaussians, 200 × 2"  # noqa: RUF001
    yield _row("`lrt(19)`, VVV, k = 2", table, ours, quality=f"{rate:.1%} rejected at 0.05")


def _classes():
    answers, ks = tables.from_r("psych", "bfi").iloc[:, :10] - 1, range(1, 4)
    ours, fit = _timed(partial(pcakm.gmm, answers.astype("category"), ks))
    theirs, logliks = apart(timed, partial(_stepmix, answers.to_numpy(float), ks), 1)
    gains = fit.criteria["loglik"] - logliks
    quality = f"log-likelihood higher by {gains.min():z.3f} to {gains.max():z.3f}"
    yield _row(
        "Latent classes, k 1 to 3",
        _named("bfi as categories", answers),
        ours,
        "StepMix",
        theirs,
        quality,
    )


def _stepmix(values, ks):
    from stepmix import StepMix

    options = {"measurement": "categorical_nan", "n_init": 10, "random_state": 0, "progress_bar": 0}
    with threadpool_limits(1):
        return [StepMix(k, **options).fit(values).score(values) * len(values) for k in ks]


def _sweep():
    values, ks = pcakm.pca(tables.digits(), scale=False).scores.to_numpy()[:, :20], range(10, 21)
    ours, fit = _timed(partial(pcakm.gmm, values, ks))
    theirs, bic = apart(timed, partial(_scikit_learn, values, ks), 1)
    name, quality = _named("digits' components", values), f"BIC lower by {bic - fit.bic:,.0f}"
    yield _row("VVV, k 10 to 20", name, ours, "scikit-learn", theirs, quality)


def _scikit_learn(values, ks):
    with threadpool_limits(1):  # its small matrix products are far faster on one
        return min(GaussianMixture(k, random_state=0).fit(values).bic(values) for k in ks)


def _own_costs():
    groups = tables.groups(20_000, 10, 5, seed=31)
    plain, _ = _timed(partial(pcakm.gmm, groups, 5))
    name = _named("five generated groups", groups)
    yield _row("k = 50", name, timed(partial(pcakm.gmm, groups, 50), 2)[0], "k = 5", plain)
    long = tables.groups(100_000, 10, 6, seed=21, spread=1.5)
    job = partial(pcakm.gmm, long, range(1, 9))
    ours = _timed(job)[0]
    quality = f"memory {peak_bytes(job) / (8 * long.size):.1f} times the table"
    yield _row("VVV, k 1 to 8", _named("six generated groups", long), ours, quality=quality)
    diamonds = tables.diamonds()
    for label, table in (name, groups), (_named("diamonds", diamonds), diamonds):
        gappy = table.mask(np.random.default_rng(0).random(table.shape) < 0.2)
        ours, whole = (_timed(partial(pcakm.gmm, each, range(1, 9)))[0] for each in (gappy, table))
        yield _row("20% gaps, k 1 to 8", label, ours, "no gaps", whole)
    flights = tables.flights().drop(columns=["dep_time", "arr_time"])
    ours, fit = timed(partial(pcakm.gmm, flights, range(1, 7)), 1)
    quality = f"{fit.criteria['converged'].sum()} of 6 converged"
    yield _row("VVV, k 1 to 6", _named("flights", flights), ours, quality=quality)


def _agreement():
    items = tables.from_r("psych", "bfi").iloc[:, :25]
    job = partial(pcakm.gmm, items, range(1, 7), covariance="tied")
    ours, fits = timed(lambda: [job(seed=seed) for seed in range(10)], 1)
    ks, spread = sorted({fit.k for fit in fits}), np.ptp([fit.bic for fit in fits])
    quality = f"ten seeds choose k = {', '.join(map(str, ks))}; BICs within {spread:.1f}"
    yield _row("EEE, k 1 to 6", _named("bfi", items), ours / 10, quality=quality)
