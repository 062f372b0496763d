"""Whole processes: importing, compiling, and the command line."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pcakm
from benchmarks import tables
from benchmarks.measure import seconds, show, times

SCRIPT = """
import sys, pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
table = pd.read_csv(sys.argv[1]).select_dtypes("number")
pca = PCA()
scores = pca.fit_transform((table - table.mean()) / table.std())
j = (pca.explained_variance_ratio_.cumsum() < 0.8).sum() + 1
for width in filter(None, (table.shape[1], j - 1, j, j + 1)):
    print([KMeans(k, n_init=10).fit(scores[:, :width]).inertia_ for k in range(2, 11)])
"""
# A child's own peak: the one that the system reports includes this large parent's.
_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); "
_CLI = "from pcakm.cli import main; main()"


def processes(_):
    with tempfile.TemporaryDirectory() as folder:
        diamonds = Path(folder) / "diamonds.csv"
        tables.diamonds().to_csv(diamonds, index=False)
        iris = Path(pcakm.datasets.__file__).with_name("iris.csv")
        first = _run([_CLI, "--example", "iris"], 1, NUMBA_CACHE_DIR=folder)
        contests = {
            "import pcakm": (["import pcakm"], "import pandas", ["import pandas"]),
            "pcakm --example iris": (
                [_CLI, "--example", "iris"],
                "scikit-learn script",
                [SCRIPT, iris],
            ),
            "pcakm diamonds.csv": ([_CLI, diamonds], "scikit-learn script", [SCRIPT, diamonds]),
        }
        rows = [
            {
                "Command": "first run ever, compiling",
                "pcakm": seconds(first[0]),
                "Peak MB": first[1],
            }
        ]
        for name, (command, peer, rival) in contests.items():
            (ours, memory), (other, _) = _run(command, 5), _run(rival, 5)
            row = {"Command": name, "pcakm": seconds(ours), "Peak MB": memory}
            rows.append(
                row | {"Peer": f"{peer}, {seconds(other)}", "Times as fast": times(other / ours)}
            )
    show("Whole processes", rows)


def _run(command, repeats, **environment):
    """The least seconds, and the peak resident megabytes."""
    code, *arguments = command
    runs = []
    while len(runs) < repeats and sum(runs) < 10:
        began = time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, "-c", _PEAK + code.lstrip(), *arguments],
            env=os.environ | environment,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        runs.append(time.perf_counter() - began)
    return min(runs), f"{int(output.split('VmHWM:')[1].split()[0]) / 1e3:.0f}"
