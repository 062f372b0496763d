"""Settings of the process that must not break or slow a fit. Each test has a process of its own."""

import os
import subprocess
import sys

import pytest

_CAPS = "OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_"
_NEAREST = """
import numpy as np
from pcakm.engine.kernels.distances import nearest
print(*nearest(np.array([[0.0, 1.0, 9.0]]), np.array([[8.0], [0.0]]))[0])
"""


def run(script, **settings):
    environment = {name: value for name, value in os.environ.items() if name not in _CAPS}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=environment | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), done.stderr


@pytest.mark.parametrize(("cap", "threads"), [({}, "4"), ({"OMP_NUM_THREADS": "3,2"}, "3")])
def test_a_dask_cluster_leaves_this_process_its_threads(cap, threads):
    script = """
import os
from distributed import LocalCluster
with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None):
    from pcakm.engine.threads import thread_count
    print(thread_count())
print(thread_count())
"""
    assert run(script, NUMBA_NUM_THREADS="4", **cap)[0] == [threads, threads]


def test_every_verb_runs_without_the_compiler():
    script = """
import numpy as np, pcakm
random = np.random.default_rng(0)
def two_groups(rows):
    return random.standard_normal((rows, 2)) + 9 * (np.arange(rows) < rows / 3)[:, None]
short = two_groups(45)
print(pcakm.search(short, k_max=3).k, *pcakm.kmeans(two_groups(2100), 2).sizes)
print(*pcakm.gmm(short, 2).sizes, *sorted(pcakm.r.kmeans(short, 2, seed=1).sizes))
"""
    printed, complaints = run(script, NUMBA_DISABLE_JIT="1")
    assert printed == ["2", "1400", "700", "30", "15", "15", "30"]
    assert not complaints


def test_a_damaged_cache_is_rebuilt_and_then_spares_the_compiling(tmp_path):
    def compiles():
        printed, notice = run(_NEAREST, NUMBA_CACHE_DIR=str(tmp_path))
        assert printed == ["1", "1", "0"]
        return "compiling" in notice

    assert compiles()
    for pattern, kept in ("*.nbi", 0), ("*.nbc", 100):  # an empty index, and code cut short
        for path in tmp_path.rglob(pattern):
            path.write_bytes(path.read_bytes()[:kept])
        assert compiles()
    assert not compiles()


def test_a_processor_with_narrower_registers_finds_the_same_clusters():
    script = """
import numpy as np, pcakm
print(f"{pcakm.kmeans(np.random.default_rng(0).standard_normal((5000, 5)), 9).wcss:.6f}")
"""
    assert run(script, NUMBA_CPU_NAME="generic")[0] == run(script)[0]
