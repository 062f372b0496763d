"""Whole processes: the command line, and a Dask cluster."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pcakm
from benchmarks import tables
from benchmarks.measure import contest, seconds, show, timed
from benchmarks.out_of_memory import on_dask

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
_CLI = "from pcakm.cli import main; main()"


def processes(_):
    show("Whole processes", [*_commands(), *on_dask()])


def _commands():
    with tempfile.TemporaryDirectory() as folder:
        diamonds = Path(folder) / "diamonds.csv"
        tables.diamonds().to_csv(diamonds, index=False)
        iris, example = Path(pcakm.datasets.__file__).with_name("iris.csv"), ["--example", "iris"]
        first = _run([_CLI, *example], 1, NUMBA_CACHE_DIR=folder)
        yield {"Work": "`pcakm`, first run ever", "Table": "Iris", "pcakm": seconds(first)}
        for name, arguments, path in ("Iris", example, iris), ("diamonds", [diamonds], diamonds):
            ours, theirs = _run([_CLI, *arguments], 3), _run([SCRIPT, path], 2)
            yield contest("`pcakm`", name, ours, "scikit-learn script", theirs)


def _run(command, repeats, **environment):
    job = partial(
        subprocess.run,
        [sys.executable, "-c", *command],
        env=os.environ | environment,
        capture_output=True,
        check=True,
    )
    return timed(job, repeats, patience=10, warm=repeats > 1)[0]
