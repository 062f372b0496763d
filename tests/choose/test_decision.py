"""Where k-means may stand for the groups that a mixture found."""

import numpy as np
import pytest

import pcakm
from pcakm.choose.decision import agreement
from pcakm.choose.groups import Groups
from tests.choose.test_default_rule import blobs


@pytest.mark.parametrize(
    ("threshold", "disputed", "method"),
    [
        (0.99, 0.01, "k-means"),
        (0.99, 0.04, "mixture"),
        (0.5, 0.07, "k-means"),
        (0.5, 0.15, "mixture"),
    ],
)
def test_k_means_has_more_room_where_it_meets_the_threshold(
    threshold, disputed, method, monkeypatch
):
    def labels(groups, _):
        true = (groups.points.rows[0] > 3.5).astype(int)
        return np.where(np.arange(len(true)) * 37 % 100 < 100 * disputed, 1 - true, true)

    monkeypatch.setattr(Groups, "labels", labels)
    assert pcakm.search(blobs([(0, 0), (7, 7)], 200), threshold, k_max=3).method == method


@pytest.mark.parametrize(("lost", "matched"), [(1, True), (3, False), (10, False)])
def test_a_small_group_must_keep_most_of_its_rows(lost, matched):
    groups = np.repeat([0, 1], [990, 10])
    clusters = np.repeat([0, 1], [990 + lost, 10 - lost])
    assert agreement(groups, clusters, np.ones(1000), 2)[1] == matched
