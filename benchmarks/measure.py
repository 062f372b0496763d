"""Clocks, memory and the printed tables."""

import multiprocessing
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd


def timed(job, repeats=5, patience=3.0):
    """The least seconds of up to `repeats` runs within `patience` seconds, and the outcome."""
    runs = []
    while len(runs) < repeats and sum(runs) < patience:
        began = time.perf_counter()
        outcome = job()
        runs.append(time.perf_counter() - began)
    return min(runs), outcome


def apart(job, *arguments):
    """Run `job` in a fresh process, since one library's thread pool can slow another's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def peak_megabytes(job):
    """The most that `job` allocates at once, beyond what was there before."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:,.1f}"


def wcss(values, labels):
    """Recomputed from the labels, so that no library marks its own work."""
    values, labels = np.asarray(values, float), np.asarray(labels, int)
    groups = (values[labels == label] for label in np.unique(labels))
    return sum(float(((group - group.mean(axis=0)) ** 2).sum()) for group in groups)


def seconds(value):
    return f"{value * 1e3:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def times(ratio):
    return f"{ratio:.0f}" if ratio >= 9.95 else f"{ratio:.1f}"


def show(title, rows):
    """Print dicts as a Markdown table."""
    table = pd.DataFrame(rows, dtype=object).fillna("")
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    print(f"\n## {title}\n")
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), flush=True)
