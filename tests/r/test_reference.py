"""The public verbs against R's own functions and the plain R of r_reference/."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import pcakm
from pcakm.choose.criteria import GAP_REFERENCES, gap_k
from pcakm.choose.stability import resample_counts
from pcakm.components.retention import QUANTILE
from pcakm.engine.rows import Block
from r_reference import bridge
from r_reference.bridge import run
from tests.r.comparing import TABLES, assert_close, matching, r_table, tolerance

pytestmark = pytest.mark.r
every_table = pytest.mark.parametrize("name", TABLES)
either_scale = pytest.mark.parametrize("scale", [False, True])
ERRORS = 4  # standard errors, within which two simulations must agree


def assert_same_clusters(fit, theirs, centers=None):
    order = matching(fit.labels, theirs["cluster"])
    assert_array_equal(fit.sizes, theirs["size"][order])
    assert_close(fit.centers, (theirs["centers"] if centers is None else centers)[order])
    assert_close(fit.tidy()["wcss"], theirs["withinss"][order])
    assert_same_sums(fit, theirs)


def assert_same_sums(sums, theirs):
    assert_close(sums.tss, theirs["totss"])
    assert_close(sums.wcss, theirs["tot.withinss"])
    assert_close(sums.bcss, theirs["betweenss"])
    assert_close(sums.explained, theirs["betweenss"] / theirs["totss"])
    assert_close(sums.residual, theirs["tot.withinss"] / theirs["totss"])


@every_table
def test_scale(name):
    assert_close(pcakm.scale(r_table(name)), run("scale(x)", x=r_table(name)))


@every_table
@either_scale
def test_pca(name, scale):
    x = r_table(name)
    new = x[:5] * 1.1
    theirs = run(
        """
        p <- prcomp(x, scale. = scaled)
        variances <- p$sdev^2
        list(
          d = svd(scale(x, scale = scaled))$d, variances = variances, rotation = p$rotation,
          x = p$x, new = predict(p, new), kaiser = sum(variances > sum(variances) / ncol(x)),
          needed = which(cumsum(variances) / sum(variances) >= 0.9)[1]
        )
        """,
        x=x,
        scaled=scale,
        new=new,
    )
    ours = pcakm.pca(x, scale=scale)
    rank = min(len(x) - 1, x.shape[1])  # a wide table's last direction is arbitrary
    signs = np.sign((ours.loadings.to_numpy() * theirs["rotation"]).sum(axis=0))
    shares = theirs["variances"] / theirs["variances"].sum()

    table = ours.tidy()
    assert_close(table["singular_value"], theirs["d"])
    assert_close(table["eigenvalue"], theirs["variances"])
    assert_close(table["explained"], shares)
    assert_close(table["cumulative"], shares.cumsum())
    assert_close(ours.loadings.iloc[:, :rank], (theirs["rotation"] * signs)[:, :rank])
    assert_close(ours.scores, theirs["x"] * signs)
    assert_close(ours.transform(new).iloc[:, :rank], (theirs["new"] * signs)[:, :rank])
    assert ours.n_components(0.9) == theirs["needed"]
    assert ours.n_components("kaiser") == theirs["kaiser"]
    assert_array_equal(ours.split().to_numpy(int), 1 + (theirs["x"][:, 0] * signs[0] > 0))


@every_table
@either_scale
def test_kmeans_and_sums_of_squares(name, scale):
    x = r_table(name)
    new = x * 1.05
    theirs = run(
        """
        set.seed(1)
        z <- scale(x, scale = scaled)
        fit <- best_kmeans(z, 3)
        placed <- scale(new, colMeans(x), if (scaled) apply(x, 2, sd) else FALSE)
        c(fit, list(
          means = rowsum(x, fit$cluster) / fit$size,
          new = apply(placed, 1, function(row) which.min(colSums((t(fit$centers) - row)^2)))
        ))
        """,
        x=x,
        scaled=scale,
        new=new,
    )
    fit = pcakm.kmeans(x, 3, scale=scale)
    assert_same_clusters(fit, theirs, theirs["means"])
    assert_same_sums(pcakm.sums_of_squares(x, theirs["cluster"], scale=scale), theirs)
    order = matching(fit.labels, theirs["cluster"])
    assert_array_equal(order[fit.predict(new).to_numpy(int) - 1] + 1, theirs["new"])
    assert_array_equal(order[fit.augment()["cluster"].to_numpy(int) - 1] + 1, theirs["cluster"])


def test_counts_are_rs_repeated_rows():
    x = r_table("USArrests")
    counts = np.random.default_rng(0).integers(1, 4, len(x))
    theirs = run(
        "set.seed(1); c(best_kmeans(x, 4), list(d = svd(scale(x))$d))", x=x.repeat(counts, axis=0)
    )
    theirs["cluster"] = theirs["cluster"][counts.cumsum() - 1]
    assert_same_clusters(pcakm.kmeans(x, 4, counts=counts), theirs)
    assert_close(pcakm.pca(x, counts=counts).singular_values, theirs["d"])


def test_a_formula_gives_rs_model_matrix():
    table = pd.DataFrame(r_table("trees"), columns=["a", "b", "c"])
    theirs = run("scale(model.matrix(~ 0 + a + log(c) + I(b^2) + a:b))", **table)
    assert_close(pcakm.scale(table, columns="~ a + np.log(c) + I(b**2) + a:b"), theirs)


def both_searches(name, paper, k_max, measure="local"):
    x = r_table(name)
    options = {"k_max": k_max, "measure": measure}
    nstart = 2000 if paper and name == "states" else 200  # R seldom finds its far outliers
    code = "set.seed(1); subspace_search(x, 0.8, k_max, measure, paper, nstart)"
    theirs = run(code, x=x, paper=paper, nstart=nstart, **options)
    ours = (
        pcakm.paper.search(x, **options) if paper else pcakm.search(x, elbow="curvature", **options)
    )
    assert_close(ours.components["cumulative"], theirs["cumulative"])
    assert_array_equal(ours.elbows, theirs["elbows"])
    assert (ours.k, ours.space, ours.met) == (theirs["k"], theirs["space"], theirs["met"])
    matching(ours.labels, theirs["cluster"])
    return ours, theirs


@every_table
@pytest.mark.parametrize(
    ("paper", "measure"), [(True, "local"), (False, "local"), (False, "global")]
)
def test_search(name, paper, measure):
    ours, theirs = both_searches(name, paper, 4, measure)  # for so few, both find every optimum
    assert_close(ours.local_ev, theirs["local"])
    assert_close(ours.global_ev, theirs["global"])
    assert_close(ours.curvature, theirs["curvature"])


@pytest.mark.parametrize("paper", [False, True])
def test_the_papers_search_of_iris(paper):
    ours, theirs = both_searches("iris", paper, 10)
    assert_close(ours.local_ev.iloc[:5], theirs["local"][:5])
    assert (1 - ours.local_ev <= (1 - theirs["local"]) * (1 + tolerance("optimum"))).all(axis=None)


@every_table
@pytest.mark.parametrize("guided", [False, True])
@pytest.mark.parametrize("k", [2, 5])
def test_kkz_and_guided_search(name, guided, k):
    x = r_table(name)
    # Rounded data can put a row exactly between two starts, and then rounding picks the side.
    x = x + np.random.default_rng(0).normal(0, 1e-6, x.shape)
    code = "guided_search(x, k)" if guided else "lloyd(x, kkz(x, k))"
    fit = pcakm.kmeans(x, k, init="kkz", guided=guided, algorithm="lloyd")
    assert_same_clusters(fit, run(f"unclass({code})", x=x, k=k))


def test_the_comparison_of_starts():
    x = r_table("USArrests")
    ours = pcakm.compare_inits(x, 4, runs=100)
    theirs = run(
        """
        set.seed(1)
        start <- factor(start, unique(start))
        random <- replicate(400, suppressWarnings(lloyd(x, 4))$tot.withinss)
        list(
          kkz = guided_search(x, 4)$tot.withinss, optimum = best_kmeans(x, 4)$tot.withinss,
          random = mean(random), error = sd(random) * sqrt(1 / 100 + 1 / 400),
          table = cbind(tapply(wcss, start, min), tapply(wcss, start, mean),
                        tapply(wcss - min(wcss) < 1e-6, start, mean))
        )
        """,
        x=x,
        start=ours.tidy()["start"].to_numpy(str),
        wcss=ours.runs["wcss"],
    )
    table = ours.table
    for place, column in enumerate(["best", "mean", "reached_best"]):
        assert_close(table[column], theirs["table"][:, place])
    assert_close(table.loc["guided kkz", "mean"], theirs["kkz"])
    assert_close(table["best"].min(), theirs["optimum"])
    assert abs(table.loc["random", "mean"] - theirs["random"]) < ERRORS * theirs["error"]


@pytest.mark.parametrize(("name", "k"), [("iris", 3), ("faithful", 2)])
@pytest.mark.parametrize(
    ("covariance", "model"),
    [("full", "VVV"), ("tied", "EEE"), ("diagonal", "VVI"), ("spherical", "VII")],
)
def test_mixtures_against_mclust(name, k, covariance, model):
    x = r_table(name)
    new = x[::9] * 1.05
    ours = pcakm.gmm(x, k, covariance=covariance)
    theirs = run(
        """
        suppressMessages(library(mclust))
        fit <- list(z = unmap(labels))
        # me() stops on the log-likelihood, which settles before the parameters do.
        for (again in 1:50) fit <- me(x, model, fit$z, control = emControl(tol = 1e-15))
        p <- fit$parameters
        list(
          loglik = fit$loglik, bic = -bic(model, fit$loglik, nrow(x), ncol(x), ncol(fit$z)),
          free = nMclustParams(model, ncol(x), ncol(fit$z)), pro = p$pro, mean = t(p$mean),
          sigma = t(matrix(p$variance$sigma, ncol(x))), z = fit$z, labels = map(fit$z),
          new = estep(new, model, p)$z
        )
        """,
        x=x,
        labels=ours.labels.to_numpy(int),
        model=model,
        new=new,
    )
    assert_array_equal(ours.labels.to_numpy(int), theirs["labels"])
    assert ours.parameters == theirs["free"]
    assert_close(ours.loglik, theirs["loglik"])
    assert_close(ours.bic, theirs["bic"])
    assert_close(ours.proportions, theirs["pro"], "em")
    assert_close(ours.centers, theirs["mean"], "em")
    assert_close(ours.covariances, theirs["sigma"], "em")
    assert_close(ours.probabilities, theirs["z"], "em")
    assert_close(ours.predict_probabilities(new), theirs["new"], "em")


def test_a_mixtures_bootstraps_against_mclust():
    """The draws differ, so the two agree within the bootstrap's own error."""
    x = r_table("faithful")
    ours = pcakm.gmm(x, range(1, 4), covariance="EEE").at(2)
    theirs = run(
        """
        suppressMessages(library(mclust)); set.seed(1)
        control <- emControl(tol = 1e-9)
        test <- mclustBootstrapLRT(x, "EEE", 39, maxG = 2, verbose = FALSE, control = control)
        fit <- Mclust(x, 2, "EEE", verbose = FALSE)
        errors <- summary(MclustBootstrap(fit, 300, "wlbs", verbose = FALSE), "se")$mean
        list(statistic = test$obs, p = test$p.value, se = c(errors[, order(-fit$parameters$pro)]))
        """,
        x=x,
    )
    tests = ours.lrt(39)
    assert tests["statistic"].tolist() == pytest.approx(theirs["statistic"], abs=0.1)
    assert tests["p"].tolist() == pytest.approx(theirs["p"], abs=0.03)
    assert ours.intervals(resamples=600)["se"].tolist() == pytest.approx(theirs["se"], rel=0.2)


@pytest.mark.parametrize("name", ["iris", "USArrests", "faithful"])
def test_evidence_against_the_cluster_package(name):
    x, draws = r_table(name), 60
    ours = pcakm.search(x, k_max=4, elbow="curvature").evidence("SO")
    theirs = run(
        """
        set.seed(1)
        z <- scale(x)
        fits <- lapply(1:4, best_kmeans, x = z)
        refit <- function(rows, k) if (identical(rows, z)) fits[[k]] else best_kmeans(rows, k, 5)
        width <- function(fit) mean(cluster::silhouette(fit$cluster, dist(z))[, "sil_width"])
        ratio <- function(fit) { # Calinski and Harabasz's is the F ratio, pooled over the columns
          squares <- lapply(summary(aov(z ~ factor(fit$cluster))), `[[`, "Mean Sq")
          Reduce(`/`, Reduce(`+`, squares))
        }
        gaps <- cluster::clusGap(z, refit, 4, B = draws, d.power = 2, verbose = FALSE)$Tab
        data.frame(
          gaps, silhouette = c(NA, sapply(fits[-1], width)), ratio = c(NA, sapply(fits[-1], ratio))
        )
        """,
        x=x,
        draws=draws,
    )
    assert_close(ours["silhouette"], theirs["silhouette"])
    assert_close(ours["calinski_harabasz"], theirs["ratio"])
    assert_close(np.log(1 - ours["explained"]), theirs["logW"] - theirs["logW"][0])
    spread = theirs["SE.sim"].to_numpy()
    error = spread * np.sqrt(1 / GAP_REFERENCES + 1 / draws)
    assert (np.abs(ours["gap"].to_numpy() - theirs["gap"]) < ERRORS * error).all()
    assert (np.abs(ours["gap_se"].to_numpy() - spread) < ERRORS * error / np.sqrt(2)).all()

    rules = "gap", "silhouette", "calinski-harabasz"
    picks = run(
        "c(cluster::maxSE(gap, error), which.max(silhouette), which.max(ratio))",
        gap=ours["gap"],
        error=ours["gap_se"],
        silhouette=theirs["silhouette"],
        ratio=theirs["ratio"],
    )
    assert_array_equal([pcakm.search(x, k_max=4, elbow=rule).elbows["SO"] for rule in rules], picks)


def test_the_gap_rule_is_maxse():
    random = np.random.default_rng(0)
    gaps = random.integers(-1, 4, (300, 6)).cumsum(axis=1) / 4  # coarse, so that there are ties
    errors = random.integers(0, 4, gaps.shape) / 4
    theirs = run(
        "sapply(seq_len(nrow(gaps)), function(i) cluster::maxSE(gaps[i, ], errors[i, ]))",
        gaps=gaps,
        errors=errors,
    )
    assert_array_equal(list(map(gap_k, gaps, errors)), theirs)


def test_profile():
    table = pcakm.datasets.penguins()
    counts = np.random.default_rng(0).integers(1, 4, len(table))
    clustered = table.select_dtypes("number").columns[:3]
    fit = pcakm.kmeans(table, 3, columns=clustered, scale=True, counts=counts)
    ours = fit.profile()
    repeated = fit.augment().loc[table.index.repeat(counts)].dropna(subset="cluster")
    theirs = run(
        """
        by_cluster <- function(f) apply(x, 2, tapply, cluster, f, na.rm = TRUE)
        list(
          sizes = tabulate(cluster), means = by_cluster(mean), deviations = by_cluster(sd),
          contrasts = apply(scale(x), 2, tapply, cluster, mean, na.rm = TRUE),
          species = table(cluster, species)
        )
        """,
        x=repeated[ours.means.columns].to_numpy(float),
        cluster=repeated["cluster"].to_numpy(int),
        species=repeated["species"].to_numpy(str),
    )
    assert ours.means.shape[1] > len(clustered)
    for field in "sizes", "means", "deviations", "contrasts":
        assert_close(getattr(ours, field), theirs[field])
    assert_array_equal(ours.crosstabs["species"], theirs["species"])


@pytest.mark.parametrize("name", ["iris", "USArrests"])
def test_stability_on_the_same_resamples(name):
    x = r_table(name)
    fit = pcakm.kmeans(x, 3)
    rows = Block(x.T, np.ones(len(x)))
    theirs = run(
        "set.seed(1); bootstrap_jaccard(x, cluster, counts, nstart = 100)",
        x=x,
        cluster=fit.labels.to_numpy(int),
        counts=np.transpose([resample_counts(rows, 0, number) for number in range(20)]),
    )
    assert_close(fit.stability(20, seed=0), theirs)


@pytest.mark.parametrize("name", ["USArrests", "swiss", "wide"])
@either_scale
def test_parallel_analysis(name, scale, monkeypatch):
    x, draws = r_table(name), 1000
    monkeypatch.setattr("pcakm.components.retention.DRAWS", draws)  # many, to show any bias
    chance = pcakm.pca(x, scale=scale).parallel_analysis()["chance"].to_numpy()
    theirs = run("set.seed(1); chance_eigenvalues(x, scaled, n)", x=x, scaled=scale, n=draws)
    assert len(chance) == min(len(x) - 1, x.shape[1])
    below = (theirs[: len(chance)] < chance[:, None]).mean(axis=1)
    error = np.sqrt(QUANTILE * (1 - QUANTILE) * 2 / draws)
    assert np.abs(below - QUANTILE).max() < ERRORS * error


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ("search.R", "Decision: k = 3 in PC1:1; threshold met: TRUE"),
        ("guided.R", "guided by PCA: 78.85144"),
        ("resampling.R", "jaccard"),
    ],
)
def test_the_reference_scripts_run_alone(script, line):
    path = Path(bridge.__file__).with_name(script)
    assert line in subprocess.check_output(["Rscript", "--vanilla", path], text=True)
