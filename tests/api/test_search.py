import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pcakm
from pcakm.choose.decision import ELBOWS
from tests.tables import blobs, tables, wcss

CONSISTENT = pd.DataFrame(
    [
        [0.62940, 0.84796, 0.65662, 0.63263],
        [0.76697, 0.94665, 0.79992, 0.77079],
        [0.80985, 0.97368, 0.84459, 0.81388],
        [0.84865, 0.98128, 0.88488, 0.85279],
        [0.92145, 0.99473, 0.95105, 0.92523],
    ],
    [2, 3, 4, 5, 10],
    ["SO", "PC1:1", "PC1:2", "PC1:3"],
)


@pytest.mark.parametrize("seed", range(5))
def test_iris_gives_the_consistent_table(iris, seed):
    found = pcakm.search(iris, elbow="curvature", seed=seed)
    assert (found.k, found.space, found.met) == (3, "PC1:1", True)
    assert found.local_ev.columns.tolist() == CONSISTENT.columns.tolist()
    np.testing.assert_allclose(found.local_ev.loc[CONSISTENT.index], CONSISTENT, atol=6e-6)


def test_an_unmet_threshold_names_the_k_that_would_meet_it(iris):
    found = pcakm.search(iris, measure="global", elbow="curvature")
    assert (found.k, found.space, found.met, found.k_needed) == (3, "SO", False, 4)
    assert "k = 4" in " ".join(found.summary().split())


def test_the_whole_table_wins_when_it_meets_the_threshold(iris):
    found = pcakm.search(iris, threshold=0.7, elbow="curvature")
    assert (found.space, found.met) == ("SO", True)
    assert found.wcss == pytest.approx(wcss(pcakm.scale(iris), found.labels))


def test_the_labels_explain_what_the_curve_says():
    table = blobs(6000, 5, 4, spread=1.5)
    found = pcakm.search(table, elbow="curvature")
    scores = pcakm.pca(table).scores
    scores = scores if found.space == "SO" else scores.iloc[:, : int(found.space[4:])]
    explained = 1 - wcss(scores, found.labels) / (scores**2).sum().sum()
    assert found.local_ev.loc[found.k, found.space] == pytest.approx(explained, rel=1e-12)


@given(tables(), st.sampled_from([0.5, 0.8, 0.95]))
def test_the_three_bounds(table, threshold):
    found = pcakm.search(table, threshold, k_max=7, elbow="curvature")
    cumulative, whole, slack = found.components["cumulative"], found.global_ev["SO"], 1e-9
    for space in found.global_ev.columns[1:]:
        part, share = found.global_ev[space], cumulative.iloc[int(space[4:]) - 1]
        assert (part <= whole + slack).all()
        assert (whole <= part + 1 - share + slack).all()
    for k in whole.index[1:]:
        assert whole[k] <= cumulative.iloc[min(k - 1, len(cumulative)) - 1] + slack
    assert (found.local_ev.diff().iloc[1:] >= -slack).all(axis=None)


@pytest.mark.parametrize("elbow", ELBOWS)
def test_every_rule_finds_clear_groups(elbow):
    corners = np.repeat([[0, 0], [0, 12], [12, 0], [14, 14]], 50, axis=0)
    table = corners + np.random.default_rng(0).standard_normal(corners.shape)
    assert pcakm.search(table, elbow=elbow).k == 4


def test_the_evidence_has_a_row_for_each_k(iris):
    evidence = pcakm.search(iris).evidence("SO")
    assert evidence.index.tolist() == list(range(1, 11))
    assert (evidence["silhouette"].idxmax(), evidence["curvature"].idxmax()) == (2, 3)
    assert (evidence["gap_se"] > 0).all()


def test_unscaled_search_and_a_table_wider_than_it_is_long():
    table = blobs(30, 200, 3)
    found = pcakm.search(table, scale=False)
    assert found.k == 3
    assert found.wcss == pytest.approx(wcss(table, found.labels))
    assert "not scaled" in found.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 80}, "threshold must be between 0 and 1"),
        ({"threshold": 0}, "threshold"),
        ({"threshold": float("nan")}, "threshold"),
        ({"k_max": 1}, "k_max must be 2 or more"),
        ({"k_max": 10**6}, "above the limit"),
        ({"measure": "both"}, "'local', 'global'"),
        ({"elbow": "knee"}, "'curvature'"),
        ({"seed": 0.5}, "seed must be a whole number"),
    ],
)
def test_bad_requests(iris, options, message):
    with pytest.raises(pcakm.InputError, match=message):
        pcakm.search(iris, **options)
