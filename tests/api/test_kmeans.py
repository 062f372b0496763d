import itertools
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

import pcakm
from pcakm.k_means.starts import INITS
from tests.tables import blobs, tables, wcss

# Proven by Aloise, Hansen and Liberti (2012).
IRIS_OPTIMA = [
    152.3480,
    78.85144,
    57.22847,
    46.44618,
    39.03999,
    34.29823,
    29.98894,
    27.78609,
    25.83405,
]


@pytest.mark.parametrize(("k", "optimum"), list(enumerate(IRIS_OPTIMA, start=2)))
def test_the_proven_optima_of_iris(iris, k, optimum):
    assert pcakm.kmeans(iris, k).wcss == pytest.approx(optimum, rel=1e-6)


@given(st.lists(st.integers(0, 40), min_size=5, max_size=10, unique=True), st.integers(1, 5))
def test_one_column_is_solved_exactly(values, k):
    values = np.sort(values)
    cuts = itertools.combinations(range(1, len(values)), k - 1)
    optimum = min(sum(part.var() * len(part) for part in np.split(values, cut)) for cut in cuts)
    fit = pcakm.kmeans(values, k)
    assert fit.exact
    assert fit.wcss == pytest.approx(optimum, abs=1e-9)


@given(tables(), st.integers(1, 4))
def test_no_single_move_improves_the_result(table, k):
    fit = pcakm.kmeans(table, k)
    own, sizes = fit.labels.to_numpy(int) - 1, fit.sizes.to_numpy()
    distances = ((table.to_numpy()[:, None] - fit.centers.to_numpy()) ** 2).sum(axis=2)
    saved = distances[range(len(own)), own] * sizes[own] / np.maximum(sizes[own] - 1, 1)
    spent = np.where(np.arange(k) == own[:, None], np.inf, distances * sizes / (sizes + 1))
    assert (spent.min(axis=1) >= saved * (1 - 1e-9)).all()
    assert fit.wcss == pytest.approx(wcss(table, own))
    assert fit.lower_bound <= fit.wcss
    assert fit.sizes.is_monotonic_decreasing


@given(tables(), st.integers(2, 4))
def test_row_order_and_memory_order_do_not_matter(table, k):
    labels = pcakm.kmeans(table, k).labels
    assert pcakm.kmeans(table.iloc[::-1], k).labels.sort_index().equals(labels)
    for order in "CF":
        assert pcakm.kmeans(np.array(table, order=order), k).labels.equals(labels)


@pytest.mark.parametrize(("rows", "width"), [(30_000, 3), (140_000, 3), (3000, 400)])
def test_small_far_clusters_survive_every_summary(rows, width):
    table = blobs(rows, width, 3)
    table.iloc[:5] += 3000
    table.iloc[5:10] -= 3000
    fit = pcakm.kmeans(table, 5)
    assert fit.sizes.tolist()[3:] == [5, 5]
    assert fit.converged
    assert fit.wcss == pytest.approx(wcss(table, fit.labels))


def test_a_long_table_of_few_distinct_rows_is_held_exactly():
    values = np.zeros((200_000, 2))
    values[::2], values[7] = 10, 0.01
    assert pcakm.kmeans(values, 3).sizes.tolist() == [100_000, 99_999, 1]


def test_the_answer_is_the_same_at_any_thread_count():
    script = (
        "import pcakm; from tests.tables import blobs; t = blobs(140_000, 4, 3, spread=1);"
        "fits = pcakm.kmeans(t, 6), pcakm.search(t[:9000]), pcakm.gmm(t[:3000], range(2, 5));"
        "print([(f.wcss.hex(), f.labels.to_numpy(int) @ range(len(f.labels))) for f in fits])"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            env=os.environ | {"NUMBA_NUM_THREADS": threads, "OMP_NUM_THREADS": threads},
        )
        for threads in ("1", "2", "5")
    }
    assert len(outputs) == 1


def test_lloyd_from_given_centres_is_the_textbook_method():
    table = blobs(500, 3, 4, spread=1)
    theirs = KMeans(5, init=table[:5].to_numpy(), n_init=1, tol=0).fit(table.to_numpy())
    fit = pcakm.kmeans(table, 5, init=table[:5], algorithm="lloyd")
    assert fit.wcss == pytest.approx(theirs.inertia_, rel=1e-12)


@pytest.mark.parametrize("guided", [False, True])
@pytest.mark.parametrize("algorithm", ["hartigan", "lloyd"])
@pytest.mark.parametrize("init", INITS)
def test_every_start_finds_clear_groups(init, algorithm, guided):
    table = blobs(300, 6, 3)
    fit = pcakm.kmeans(table, 3, init=init, guided=guided, algorithm=algorithm)
    assert fit.labels.equals(pcakm.kmeans(table, 3).labels)


def test_the_digits_of_the_poster(digits):
    kkz = pcakm.kmeans(digits, 10, init="kkz", algorithm="lloyd")
    assert kkz.wcss == pytest.approx(1.17725e9, rel=5e-6)
    guided = (pcakm.kmeans(digits, 10, init="gmm", guided=True, seed=seed) for seed in range(10))
    assert any(fit.wcss <= 1.1617e9 for fit in guided)
    assert pcakm.kmeans(digits, 10).wcss <= 1.1600e9


def test_the_summary_bounds_the_distance_from_the_optimum_where_that_says_something(iris):
    assert "optimum" not in pcakm.kmeans(iris, 4).summary()
    table = blobs(200, 10, 2)
    fit = pcakm.kmeans(table, 2)
    left = (pcakm.pca(table, scale=False).singular_values.iloc[1:] ** 2).sum()
    assert fit.lower_bound == pytest.approx(left)
    assert f"at most {fit.wcss / left - 1:.1%} above the optimum" in " ".join(fit.summary().split())


def test_compare_inits_runs_each_start_once_a_run(iris):
    comparison = pcakm.compare_inits(iris, 5, runs=30)
    assert comparison.runs.groupby("start").size().tolist() == [30] * 6
    first = comparison.runs.set_index(["start", "run"]).loc[("guided random", 1), "wcss"]
    single = pcakm.kmeans(iris, 5, init="random", guided=True, nstart=1, algorithm="lloyd")
    assert first == pytest.approx(single.wcss)
    table = comparison.table
    assert (table["best"] <= table["mean"] + 1e-9).all()
    assert table["reached_best"].max() > 0
    assert len(comparison.plot().axes[0].lines) == 6
    assert "guided kkz" in comparison.summary()


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (0, {}, "k must be 1 or more"),
        (2.5, {}, "k must be a whole number"),
        (10**6, {}, "above the limit"),
        (3, {"init": "best"}, "'kkz'"),
        (3, {"init": np.zeros((2, 4))}, r"shape \(2, 4\)"),
        (3, {"init": np.full((3, 4), np.nan)}, "missing or infinite"),
        (3, {"init": pd.DataFrame({"a": [1, 2, 3]})}, "no column 'Sepal.Length'"),
        (3, {"init": np.eye(3, 4), "guided": True}, "nothing to guide"),
    ],
)
def test_bad_requests(iris, k, options, message):
    with pytest.raises(pcakm.InputError, match=message):
        pcakm.kmeans(iris, k, **options)


@pytest.mark.parametrize("seed", range(10))
def test_rounding_does_not_steer_the_search_of_a_long_scaled_table(seed):
    cloud = np.random.default_rng(seed).standard_normal((3000, 12))
    first, *others = (pcakm.kmeans(cloud * unit, 8, scale=True) for unit in (1, 0.7, 3.7, 11))
    assert all(first.labels.equals(other.labels) for other in others)


@pytest.mark.parametrize("seed", range(6))
def test_no_row_of_a_longer_table_gains_by_moving(seed):
    random = np.random.default_rng(seed)
    values = random.standard_t(2 + 10 * (seed % 2), (4000, 3))
    weights = random.integers(1, 1 + 10 ** (seed // 2), 4000)
    fit = pcakm.kmeans(values, 12, weights=weights)
    own, sizes, rows = fit.labels.to_numpy(int) - 1, fit.sizes.to_numpy(), np.arange(4000)
    squares = np.square(values[:, None] - fit.centers.to_numpy()).sum(axis=2)
    leaving = squares[rows, own] * sizes[own] / np.maximum(sizes[own] - weights, 1)
    joining = squares * sizes / (sizes + weights[:, None])
    joining[rows, own] = np.inf
    assert (joining.min(axis=1) >= leaving * (1 - 1e-9)).all()
