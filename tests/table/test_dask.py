"""A Dask table gives the in-memory answer, lazily and in a few passes."""

import contextlib
import os
import signal
from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import pcakm
from pcakm.table.dask_source import DaskSource
from tests.tables import blobs


def awkward(rows):
    """Sorted, far from zero, with gaps, weights, an ID and a category."""
    table = blobs(rows, 4, 4, spread=3).sort_values("x0", ignore_index=True) + 1e8
    table.loc[::97, "x1"] = np.nan
    return table.assign(
        id=range(rows), w=np.arange(rows) % 3, side=np.where(table["x2"] > 1e8, "up", "down")
    )


def partitioned(table):
    """Uneven partitions, the first and another of them empty."""
    edges = [0, 0, len(table) // 7, len(table) // 2, len(table) // 2, len(table)]
    parts = [table.iloc[start:stop] for start, stop in pairwise(edges)]
    return dd.from_delayed([dask.delayed(part) for part in parts], meta=table[:0])


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@contextlib.contextmanager
def on(client):
    """By name, since a restarted worker inherits the settings, and hangs on a client in them."""
    with client.as_current(), dask.config.set(scheduler="dask.distributed"):
        yield


@pytest.fixture
def passes(monkeypatch):
    made, original = [], DaskSource.map
    monkeypatch.setattr(
        DaskSource, "map", lambda self, task: made.append(task) or original(self, task)
    )
    return made


def assert_same(lazy, held):
    assert lazy.k == held.k
    assert (lazy.labels.compute().fillna(0) == held.labels.fillna(0)).mean() >= 0.999
    assert lazy.wcss == pytest.approx(held.wcss, rel=1e-6)
    assert lazy.summary().pieces[0] == held.summary().pieces[0]


@pytest.mark.filterwarnings("ignore:Sending large graph")  # the test's own table
@pytest.mark.parametrize("rows", [3000, 210_000])
def test_a_search_on_a_cluster(client, rows, passes):
    table = awkward(rows)
    with on(client):
        lazy, held = pcakm.search(partitioned(table), weights="w"), pcakm.search(table, weights="w")
        assert len(passes) <= 15
        assert_same(lazy, held)
    assert lazy.space == held.space
    np.testing.assert_allclose(lazy.local_ev, held.local_ev, atol=1e-4)


@pytest.mark.parametrize("rows", [3000, 210_000])
def test_the_other_verbs(rows):
    table = awkward(rows)
    lazy = partitioned(table)
    for verb in pcakm.kmeans, pcakm.gmm:
        assert_same(verb(lazy, 4, weights="w"), verb(table, 4, weights="w"))
    ours, held = pcakm.pca(lazy, weights="w"), pcakm.pca(table, weights="w")
    pd.testing.assert_frame_equal(ours.loadings, held.loadings, atol=1e-8)
    pd.testing.assert_frame_equal(ours.scores.compute(), held.scores, atol=1e-6)
    scaled = pcakm.scale(lazy, columns=["x0", "x1"]).compute()
    pd.testing.assert_frame_equal(scaled, pcakm.scale(table, columns=["x0", "x1"]), atol=1e-6)


def test_rows_stay_lazy_and_descriptions_need_none_collected(tmp_path):
    table = awkward(3000)
    lazy = partitioned(table)
    fit, held = pcakm.gmm(lazy, 4, weights="w"), pcakm.gmm(table, 4, weights="w")
    lengths = lazy.map_partitions(len).compute().tolist()
    for rows in fit.labels, fit.augment(), fit.probabilities, fit.uncertainty, held.predict(lazy):
        assert dask.is_dask_collection(rows)
        assert rows.map_partitions(len).compute().tolist() == lengths
    assert fit.augment().compute()["cluster"].equals(held.labels)
    assert fit.profile().summary() == held.profile().summary()
    fit.to_html(tmp_path / "report.html")
    assert "<img" in (tmp_path / "report.html").read_text()


def test_a_bad_cell_in_a_late_partition_is_named():
    table = blobs(1000, 2, 2)
    table.loc[900, "x1"] = np.inf
    with pytest.raises(pcakm.InputError, match="'x1' has an infinite value: inf at row 900"):
        pcakm.kmeans(partitioned(table), 2)


def die_once(partition, fuse):
    """Kill the worker that first sees the fuse."""
    with contextlib.suppress(FileNotFoundError):
        fuse.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return partition


def test_losing_a_worker_changes_nothing(client, tmp_path, monkeypatch):
    table, fuse = blobs(140_000, 3, 4, spread=2), tmp_path / "fuse"
    lazy = dd.from_pandas(table, 6).map_partitions(die_once, fuse, meta=table[:0])
    made, original = [], DaskSource.map

    def arming(self, task):
        made.append(task)
        if len(made) == 3:
            fuse.touch()
        return original(self, task)

    workers = set(client.nthreads())
    with on(client):
        calm = pcakm.kmeans(lazy, 4)
        monkeypatch.setattr(DaskSource, "map", arming)
        shaken = pcakm.kmeans(lazy, 4)
    client.wait_for_workers(2, timeout=60)  # so that the cluster is not closed in mid-restart
    assert set(client.nthreads()) != workers
    pd.testing.assert_frame_equal(shaken.tidy(), calm.tidy(), check_exact=True)


@pytest.mark.parametrize(
    "change",
    [lambda part: part.sample(frac=0.5), lambda part: part + np.random.default_rng().random()],
)
def test_rows_that_change_between_passes_are_an_error(change):
    table = blobs(1000, 2, 2)
    with pytest.raises(pcakm.InputError, match=r"other rows each time.*persist"):
        pcakm.kmeans(dd.from_pandas(table, 3).map_partitions(change, meta=table[:0]), 2)
