import subprocess
import sys

import numpy as np
import pytest

import pcakm
from pcakm.table import limits


def test_a_request_larger_than_memory_is_refused_with_the_remedy():
    with pytest.raises(pcakm.InputError, match=r"GB of memory.*Try less"):
        limits.fits_in_memory(1e15, "This", "Try less.")


def test_a_mixture_in_too_many_columns():
    with pytest.raises(pcakm.InputError, match="components=20"):
        pcakm.gmm(np.random.default_rng(0).random((20, 5000)), 2)


def test_pca_past_its_limit(iris, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COMPONENTS", 3)
    with pytest.raises(pcakm.InputError, match="Choose fewer columns"):
        pcakm.pca(iris)


@pytest.mark.parametrize(
    ("verb", "shape", "message"),
    [
        (pcakm.search, (20_000, 10_001), "10,000 or less. Choose fewer columns"),
        (pcakm.scale, (10**11, 100), "GB is free. Give it as a Dask DataFrame"),
    ],
)
def test_a_huge_array_is_refused_before_it_is_read(verb, shape, message):
    with pytest.raises(pcakm.InputError, match=message):
        verb(np.broadcast_to(np.nan, shape))


def test_a_containers_cap_counts(tmp_path, monkeypatch):
    (tmp_path / "none").write_text("max\n")
    (tmp_path / "cap").write_text("1000000\n")
    monkeypatch.setattr(limits, "_CONTAINER_CAPS", [tmp_path / "none", tmp_path / "absent"])
    limits.fits_in_memory(1e7, "This", "Try less.")
    monkeypatch.setattr(limits, "_CONTAINER_CAPS", [tmp_path / "cap"])
    with pytest.raises(pcakm.InputError, match=r"0\.0 GB is free"):
        limits.fits_in_memory(1e7, "This", "Try less.")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_process_with_a_memory_cap_gets_the_usual_refusal():
    script = """
import resource, numpy as np, psutil, pcakm
table = np.random.default_rng(0).random((20_000, 500))
pcakm.kmeans(table[:50, :3], 2)
for room in 150e6, 100e6, 30e6:
    cap = int(psutil.Process().memory_info().vms + room)
    resource.setrlimit(resource.RLIMIT_AS, (cap, resource.RLIM_INFINITY))
    try:
        pcakm.kmeans(table, 2)
    except pcakm.InputError as error:
        print("memory" in str(error))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["True"] * 3
    )
