"""Correct results pass in live R, and tampered ones fail."""

import inspect
import itertools
import pkgutil
import sys
from dataclasses import replace
from functools import cache
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import pcakm
from pcakm.engine.sample import held_rows
from pcakm.k_means.centres import Centres
from r_reference.bridge import run
from tests.r import test_description, test_factominer, test_reference
from tests.r.comparing import TABLES, r_table

IRIS = pcakm.datasets.iris()
X = IRIS.iloc[:, :4].to_numpy()
RANDOM = np.random.default_rng(0)
GAPPY = np.where(RANDOM.random(X.shape) < 0.05, np.nan, X)
GAPPY[7] = np.nan

VERBS = {
    "pca": pcakm.pca,
    "search": lambda x, **options: pcakm.search(x, k_max=5, **options),
    "paper": lambda x, **options: pcakm.paper.search(x, k_max=4, **options),
    "kmeans": lambda x, **options: pcakm.kmeans(x, 3, **options),
    "gmm": lambda x, **options: pcakm.gmm(x, range(1, 4), covariance="spherical", **options),
}
AWKWARD = {
    "counts": (X, {"counts": RANDOM.integers(0, 4, 150)}),
    "huge counts": (X, {"counts": RANDOM.integers(1, 10**7, 150)}),
    "relative weights": (X, {"weights": RANDOM.lognormal(3, 1, 150) * (np.arange(150) > 2)}),
    "gaps": (GAPPY, {}),
    "imputed far from zero": (GAPPY + 1e9, {"impute": True, "weights": RANDOM.random(150)}),
    "formula": (IRIS, {"columns": "~ np.log(Sepal.Length) + Petal.Length:Petal.Width"}),
    "one column": (X[:, :1], {}),
    "far from zero": (X + 1e10, {}),
    "rank-deficient": (np.c_[X, X.sum(axis=1), np.full(150, 0.1)], {}),
    "tied components": (np.array(list(itertools.product(range(4), repeat=3)), float), {}),
    "straight curve": (np.eye(8), {}),
}
SPECIAL = {
    "k = 1": lambda: pcakm.kmeans(X, 1),
    "k = rows": lambda: pcakm.kmeans(X[:5], 5),
    "scaled": lambda: pcakm.kmeans(X, 4, scale=True),
    "renamed": lambda: pcakm.kmeans(GAPPY, 3).rename([3, "b", 1]),
    "hard table": lambda: pcakm.kmeans(np.random.default_rng(1).normal(size=(300, 5)), 30),
    "poor start": lambda: pcakm.kmeans(X, 3, init=X[[0, 8, 100]], algorithm="lloyd"),
    "guided": lambda: pcakm.kmeans(X, 5, init="gmm", guided=True, nstart=2),
    "no clusters": lambda: pcakm.search(np.random.default_rng(1).random((200, 3)), k_max=4),
    "capped k": lambda: pcakm.search(X[[0, 60, 120] * 3], elbow="curvature"),
    "global": lambda: pcakm.search(X, k_max=5, measure="global", elbow="calinski-harabasz"),
    "nothing left to explain": lambda: pcakm.search(
        X[[0, 60, 120] * 50] + 1e-8 * X, elbow="calinski-harabasz"
    ),
    "unscaled": lambda: pcakm.search(X, 0.99, k_max=5, scale=False, elbow="silhouette"),
    "unscaled pca": lambda: pcakm.pca(r_table("states"), scale=False),
    "pca of a fit": lambda: pcakm.kmeans(GAPPY, 2).pca,
    "components": lambda: pcakm.gmm(X, 3, components=2, scale=True, covariance="tied"),
    "one gaussian": lambda: pcakm.gmm(X, 1, scale=True),
    "collapsed fits": lambda: pcakm.gmm(np.repeat(np.arange(5.0), [5, 10, 20, 10, 5]), range(1, 6)),
    "every kind": lambda: pcakm.gmm(X, [2, 3], covariance=["full", "diagonal"], criterion="icl"),
    "r with gaps": lambda: pcakm.r.kmeans(GAPPY + 1e9, 4, nstart=3, seed=-5, algorithm="MacQueen"),
    "r from centres": lambda: pcakm.r.kmeans(X, X[:3] / 3 * 3.01),
}


@cache
def fitted(kind):
    if kind == "r":
        return pcakm.r.kmeans(IRIS, 3, seed=42)
    return VERBS[kind](IRIS, **({"elbow": "curvature"} if kind == "search" else {}))


def failures(result):
    table = pcakm.r.verify(result)
    return set(table.loc[~table["ok"], "quantity"])


@pytest.mark.r
@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("name", TABLES)
def test_r_agrees_on_its_own_tables(name, verb):
    assert not failures(VERBS[verb](r_table(name)))


@pytest.mark.r
@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("name", AWKWARD)
def test_r_agrees_on_awkward_tables(name, verb):
    table, options = AWKWARD[name]
    assert not failures(VERBS[verb](table, **options))


@pytest.mark.r
@pytest.mark.parametrize("name", SPECIAL)
def test_r_agrees_on_special_fits(name):
    assert not failures(SPECIAL[name]())


@pytest.mark.r
@pytest.mark.filterwarnings("ignore::pcakm.ConvergenceWarning")
def test_r_agrees_on_a_run_that_stops_early_with_an_empty_cluster():
    fit = pcakm.r.kmeans(X, np.vstack([X[:2], X[2] + 100]), iter_max=1, algorithm="Lloyd")
    assert (fit.converged, fit.sizes.iloc[2]) == (False, 0)
    assert not failures(fit)


@pytest.mark.r
def test_r_agrees_on_a_table_too_long_to_hold_whole():
    table = np.random.default_rng(0).normal(size=(held_rows(2) + 1, 2)).round(3)
    assert not failures(pcakm.kmeans(table, 3))


@pytest.mark.r
def test_the_table_of_differences():
    table = pcakm.r.verify(fitted("kmeans"))
    assert table.columns.tolist() == ["quantity", "ours", "R", "difference", "tolerance", "ok"]
    wcss = table.set_index("quantity").loc["wcss"]
    assert wcss["ours"] == pytest.approx(fitted("kmeans").wcss, rel=1e-15)
    assert wcss["difference"] == abs(wcss["ours"] - wcss["R"])
    assert wcss["tolerance"] == pytest.approx(1e-10 * wcss["R"], rel=1e-3)
    assert pcakm.r.check(fitted("kmeans")) is None


def reporting(result, name, value):
    """The same result, but for what one field reads."""
    forged = object.__new__(type("Forged", (type(result),), {name: property(lambda _: value)}))
    vars(forged).update(vars(result))
    return forged


def nudged(value):
    """The value with a single cell slightly wrong."""
    if isinstance(value, pd.Series | pd.DataFrame):
        value, cell = value.copy(), (len(value) // 2, -1)[: value.ndim]
        if "loglik" in value:
            cell = 0, value.columns.get_loc("loglik")  # of a model that lost
        value.iloc[cell] = nudged(value.iloc[cell])
        return value
    if isinstance(value, bool):
        return not value
    if value is None:
        return 1.0
    return value + (1e-4 * (1 + abs(value)) if isinstance(value, float) else -1)


def numeric_fields(result):
    """The names of the public fields that hold numbers."""

    def numeric(value):
        if isinstance(value, dict):
            return any(isinstance(item, pd.DataFrame) for item in value.values())
        if isinstance(value, pd.Series | pd.DataFrame) and value.empty:
            return False
        if isinstance(value, pd.Series):
            return pd.api.types.is_numeric_dtype(value)
        return value is None or isinstance(
            value, int | float | np.generic | np.ndarray | pd.DataFrame
        )

    public = [name for name in dir(result) if not name.startswith("_")]
    return {name for name in public if numeric(getattr(result, name))}


NO_COUNTERPART = {
    "support": "a word, and None after an explicit elbow; see test_rule.py",
    "alternatives": "a table of the results of at(k); see test_rule.py",
    "scaled": "a setting, which tells R what to compute",
    "repairs": "a count of events inside our iteration; R stops at an empty cluster",
    "converged": "False claims nothing, so only True can be refuted; see test_an_unfinished_fit",
    "exact": "likewise; see test_a_poor_optimum",
}


@pytest.mark.r
@pytest.mark.parametrize("kind", ["pca", "search", "kmeans", "r", "gmm"])
def test_every_numeric_field_is_checked_in_r(kind):
    """A new field fails here until the script notices when it is wrong."""
    result = fitted(kind)
    names = numeric_fields(result) - set(NO_COUNTERPART)
    assert len(names) > 5
    assert not failures(result)
    forgeries = {name: reporting(result, name, nudged(getattr(result, name))) for name in names}
    assert [name for name, forged in forgeries.items() if not failures(forged)] == []


# The numbers that `verify` does not cover, and the test in this folder that does.
CHECKED_APART = {
    "SumsOfSquares": dict.fromkeys(
        ["tss", "wcss", "bcss", "explained", "residual"], "test_kmeans_and_sums_of_squares"
    ),
    "Profile": {
        **dict.fromkeys(["sizes", "means", "deviations", "contrasts", "crosstabs"], "test_profile"),
        **dict.fromkeys(["table", "observed"], "test_table"),
        "tests": "test_tests",
        "typical": "test_membership_and_typical_rows",
        "short_form": "test_short_form",
    },
    "InitComparison": dict.fromkeys(
        ["k", "runs", "table", "tidy"], "test_the_comparison_of_starts"
    ),
    "Clustering": {
        **dict.fromkeys(["predict", "augment", "tidy"], "test_kmeans_and_sums_of_squares"),
        "profile": "test_profile",
        "membership": "test_membership_and_typical_rows",
        "stability": "test_stability_on_the_same_resamples",
    },
    "SearchResult": {"evidence": "test_evidence_against_the_cluster_package"},
    "MixtureResult": {
        "predict_probabilities": "test_mixtures_against_mclust",
        **dict.fromkeys(["at", "lrt", "intervals"], "test_a_mixtures_bootstraps_against_mclust"),
    },
    "PCAResult": {
        **dict.fromkeys(["transform", "n_components", "split", "tidy"], "test_pca"),
        "parallel_analysis": "test_parallel_analysis",
        "rotate": "test_varimax",
    },
}
NO_NEW_NUMBERS = {"at", "summary", "plot", "to_html", "to_r", "save", "rename"}


def test_every_other_number_has_a_test_against_r():
    verified = [fitted(kind) for kind in ("pca", "search", "kmeans", "r", "gmm")]
    comparison = pcakm.compare_inits(X, 2, runs=2)
    others = [pcakm.sums_of_squares(IRIS, "Species"), fitted("kmeans").profile(), comparison]
    for result in verified + others:
        methods = {name for name, _ in inspect.getmembers(type(result), inspect.isfunction)}
        wanted = {name for name in methods if not name.startswith("_")} - NO_NEW_NUMBERS
        if any(result is other for other in others):
            wanted |= numeric_fields(result)
        tests = {}
        for kind in type(result).__mro__:
            tests |= CHECKED_APART.get(kind.__name__, {})
        assert wanted - set(tests) <= {"glance"}, type(result)
        assert set(tests.values()) <= {
            *vars(test_reference),
            *vars(test_description),
            *vars(test_factominer),
        }

    # Wall-clock seconds are the one column that R cannot check.
    assert set(comparison.runs) == {"start", "run", "wcss", "seconds"}
    assert set(comparison.table) == {"best", "mean", "reached_best", "seconds"}
    evidence = {"explained", "curvature", "gap", "gap_se", "silhouette", "calinski_harabasz"}
    assert set(fitted("search").evidence()) == evidence
    for result in verified[1:]:
        extra = set(result.glance().select_dtypes(["number", "bool"])) - numeric_fields(result)
        assert extra <= {"rows", "left_out", "global_explained"}  # the script checks these too

    # A new class of result must join the lists above. Each has a summary.
    found = set()
    for module in pkgutil.iter_modules(import_module("pcakm.results").__path__, "pcakm.results."):
        classes = inspect.getmembers(import_module(module.name), inspect.isclass)
        found |= {kind for _, kind in classes if hasattr(kind, "summary")}
    assert found <= {kind for result in verified + others for kind in type(result).__mro__}


@pytest.mark.r
def test_check_raises_and_names_what_differs():
    fit = fitted("kmeans")
    with pytest.raises(AssertionError, match=r"(?s)R disagrees.*bcss"):
        pcakm.r.check(replace(fit, _between=fit.bcss * (1 + 1e-8)))


@pytest.mark.r
def test_a_result_of_other_data():
    fit = fitted("kmeans")
    other = pcakm.kmeans(X * [1, 1, 1, 1.001], 3)
    assert {"wcss", "centers"} <= failures(replace(fit, _fitted=other._fitted))


@pytest.mark.r
def test_one_sign_is_free_for_each_component_but_not_for_each_number():
    pca = fitted("pca")
    signs = np.array([1, -1, 1, -1])
    flipped = reporting(pca, "loadings", pca.loadings * signs)
    assert not failures(reporting(flipped, "scores", pca.scores * signs))
    assert failures(flipped) == {"scores"}
    assert "loadings" in failures(reporting(pca, "loadings", pca.loadings.abs()))


@pytest.mark.r
def test_two_small_components_cannot_be_swapped():
    pca = pcakm.pca(r_table("states"), scale=False)
    order = [0, 1, 2, 3, 4, 6, 5, 7]
    swapped = reporting(pca, "loadings", pca.loadings.iloc[:, order])
    assert failures(reporting(swapped, "scores", pca.scores.iloc[:, order]))


@pytest.mark.r
@pytest.mark.parametrize("elbow", ["curvature", "auto"])
@pytest.mark.parametrize("change", [{"space": 0}, {"space": 2}, {"elbows": {1: 4}}, {"found": 6}])
def test_a_tampered_decision(elbow, change):
    found = pcakm.search(X, k_max=6, elbow=elbow)
    assert (found.space, found.k, found.met) == ("PC1:1", 3, True)
    if "elbows" in change:
        change = {"elbows": found._decision.elbows | change["elbows"]}
    assert failures(replace(found, _decision=replace(found._decision, **change)))


@pytest.mark.r
def test_a_poor_optimum():
    """Every number of these fits is true, but they pose as the default's."""
    poor = pcakm.kmeans(X, 3, init=X[[0, 8, 100]], algorithm="lloyd")
    posing = replace(poor, settings=poor.settings | {"init": None})
    assert failures(posing) == {"wcss against R's starts"}

    near = pcakm.kmeans(X, 3, init=X[:3], algorithm="lloyd")
    near = replace(near, settings=near.settings | {"init": None})
    assert near.wcss > fitted("kmeans").wcss
    assert not failures(near)
    assert failures(replace(near, exact=True)) == {"wcss against R's starts"}


@pytest.mark.r
def test_a_poor_cell_of_a_search():
    found = fitted("search")
    curve = found._curves["SO"]
    centres, local = [*curve.centres[:-1], curve.centres[-2]], curve.local[[0, 1, 2, 3, 3]]
    poor = replace(curve, centres=centres, local=local)
    forged = replace(found, _curves=found._curves | {"SO": poor})
    assert "residuals against R's starts" in failures(forged)
    assert "local_ev" not in failures(forged)


@pytest.mark.r
def test_a_poor_mixture():
    """Two copies of one Gaussian are a fixed point of EM."""
    one = pcakm.gmm(r_table("faithful"), 1)
    two = pcakm.gmm(r_table("faithful"), 2)
    single = one._mixture
    copies = {name: getattr(single, name)[[0, 0]] for name in ("means", "covariances")}
    twice = replace(single, proportions=np.full(2, 0.5), **copies)
    model = replace(two._model, assigner=twice)
    forged = replace(two, _model=model, _grid=(replace(two._fit, loglik=one.loglik),))
    assert "-loglik against R's start" in failures(forged)


@pytest.mark.r
def test_an_unfinished_fit():
    fit = fitted("kmeans")
    shifted = Centres(fit._model.assigner.centres + 1e-4)
    moved = replace(fit, _model=replace(fit._model, assigner=shifted))
    assert failures(moved) == {"converged: wcss after one more step"}
    assert not failures(replace(moved, converged=False))
    assert failures(replace(fitted("r"), converged=False)) == {"converged"}


@pytest.mark.r
@pytest.mark.parametrize("seeding", ["set.seed(7)", "rm(.Random.seed, envir = globalenv())"])
def test_the_users_session_is_left_as_it_was(seeding):
    state = """
    seed <- get0(".Random.seed", globalenv())
    paste(c(ls(globalenv(), all.names = TRUE), search(), seed, RNGkind()), collapse = " ")
    """
    run(f"""
        RNGkind("L'Ecuyer-CMRG"); {seeding}
        assign("kmeans", function(...) stop("the user's own"), globalenv())
        NULL
    """)
    try:
        before = run(state)
        assert not failures(fitted("r"))
        assert run(state) == before
    finally:
        run('RNGkind("default"); rm("kmeans", envir = globalenv())')


def test_without_rpy2_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    with pytest.raises(ImportError, match=r"r-base rpy2.*pip install rpy2.*to_r"):
        pcakm.r.verify(fitted("kmeans"))


def test_something_else_is_refused():
    with pytest.raises(pcakm.InputError, match="not a DataFrame"):
        pcakm.r.verify(IRIS)
