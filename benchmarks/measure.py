"""Clocks, memory and the printed tables."""

import multiprocessing
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd


def timed(job, repeats=5, patience=3.0, warm=False):
    """The least seconds of up to `repeats` runs within `patience` seconds, and the outcome.

    With `warm`, a first run that may have to compile does not count.
    """
    if warm:
        job()
    runs = []
    while len(runs) < repeats and sum(runs) < patience:
        began = time.perf_counter()
        outcome = job()
        runs.append(time.perf_counter() - began)
    return min(runs), outcome


def own_process():
    """One library's idle threads can slow another's, so each is timed in a process of its own."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def apart(job, *arguments):
    with own_process() as pool:
        return pool.submit(job, *arguments).result()


def peak_bytes(job):
    """The most that `job` allocates at once, beyond what was there before."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def peak_megabytes(job):
    return f"{peak_bytes(job) / 1e6:,.1f}"


def wcss(values, labels):
    """Recomputed from the labels, so that no library marks its own work."""
    values, labels = np.asarray(values, float), np.asarray(labels, int)
    groups = (values[labels == label] for label in np.unique(labels))
    return sum(float(((group - group.mean(axis=0)) ** 2).sum()) for group in groups)


def seconds(value):
    return f"{value * 1e3:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def times(ratio):
    return f"{ratio:.0f}" if ratio >= 9.95 else f"{ratio:.1f}"


def shape(table):
    return "{:,} × {:,}".format(*table.shape)  # noqa: RUF001


def contest(work, table, ours, peer, theirs, wcss_ratio=None):
    """A row that sets pcakm's seconds beside a peer's."""
    return {
        "Work": work,
        "Table": table,
        "pcakm": seconds(ours),
        "Peer": f"{peer}, {seconds(theirs)}",
        "Times as fast": times(theirs / ours),
        "WCSS ratio": wcss_ratio and f"{wcss_ratio:.4f}",
    }


def show(title, rows):
    """Print dicts as a Markdown table."""
    table = pd.DataFrame(rows, dtype=object).fillna("")
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    print(f"\n## {title}\n")
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), flush=True)
