"""What `set.seed(seed); kmeans(...)` returns in R 3.6 and later, to the last bit."""

import math
import sys
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.kernels.sums import cluster_means
from pcakm.engine.threads import checkpoint, run_all
from pcakm.errors import ConvergenceWarning, InputError
from pcakm.r.kernels.hartigan_wong import (
    add_squares_by_column,
    find_nearest_two,
    optimal_transfers,
    quick_transfers,
)
from pcakm.r.kernels.macqueen import add_squares_by_row, macqueen_moves
from pcakm.r.kernels.random import distinct_rows, draw_sample, seeded_stream

ITERATION_LIMIT, QUICK_TRANSFER_LIMIT = 2, 4  # R's codes for `ifault`
QUICK_ROUNDS = 50  # R gives up on a quick-transfer stage at this many steps a row
WORK_PER_CALL = 100_000_000  # squared differences between chances to notice Ctrl-C
THREADED_WORK = 50_000  # in one pass; below this, threads cost more than they save

Method = Callable[[Floats, Floats, int], "RFit"]


@dataclass(frozen=True)
class RFit:
    """R's result, with clusters numbered from 0."""

    labels: Ints
    centres: Floats  # not finite for an empty cluster
    withinss: Floats
    iterations: int  # one more than the limit, when that stopped the run
    ifault: int | None  # on convergence, 0 from Hartigan-Wong and NULL from the others

    @property
    def converged(self) -> bool:
        return not self.ifault


def r_kmeans(
    columns: Floats, start: int | Floats, *, nstart: int, seed: int, algorithm: str, iter_max: int
) -> RFit:
    """Cluster from `start` random rows, or from the centres in `start`, ignoring `nstart`."""
    if isinstance(start, np.ndarray):
        starts = [_given_centres(columns, start)]
    else:
        starts = _random_centres(columns, start, nstart, seed)
    method = METHODS[algorithm] if len(starts[0]) > 1 else _macqueen  # R's choice for k = 1
    fit = _best_fit(method, columns, starts, iter_max)
    _warn_of_faults(fit, iter_max)
    return fit


def _check_k(k: int, rows: int, kind: str = "rows") -> None:
    if not 1 <= k <= rows:
        raise InputError(f"Cannot make {k} clusters of {rows} {kind}. Choose k from 1 to {rows}.")


def _given_centres(columns: Floats, centres: Floats) -> Floats:
    _check_k(len(centres), columns.shape[1])
    if len(distinct_rows(centres.T.copy())) < len(centres):
        raise InputError("Two of the centres are the same. Give distinct centres.")
    return np.ascontiguousarray(centres)


def _random_centres(columns: Floats, k: int, nstart: int, seed: int) -> list[Floats]:
    """A single start is drawn from all the rows, and drawn again only if it holds a repeat."""
    _check_k(k, columns.shape[1])
    stream, picks = seeded_stream(seed), np.empty(k, np.int64)
    if nstart == 1:
        draw_sample(stream, columns.shape[1], picks)
        picked = columns.take(picks, axis=1)
        if len(distinct_rows(picked)) == k:
            return [picked.T.copy()]
    distinct = distinct_rows(columns)
    _check_k(k, len(distinct), "distinct rows")
    starts = []
    for _ in range(nstart):
        draw_sample(stream, len(distinct), picks)
        starts.append(columns.take(distinct[picks], axis=1).T.copy())
    return starts


def _best_fit(method: Method, columns: Floats, starts: list[Floats], iter_max: int) -> RFit:
    """The earliest of the fits with the least sum of squares."""
    if len(starts) == 1:
        return method(columns, starts[0], iter_max)
    if columns.size * len(starts[0]) < THREADED_WORK:
        return min((method(columns, centres, iter_max) for centres in starts), key=_total)
    leader: dict[tuple[float, int], RFit] = {}  # keeping every start's labels could fill memory
    lock = threading.Lock()

    def compete(number: int) -> None:
        fit = method(columns, starts[number], iter_max)
        with lock:
            leader[_total(fit), number] = fit
            if len(leader) > 1:
                del leader[max(leader)]

    run_all(compete, range(len(starts)), "Starts")
    return leader.popitem()[1]


def _total(fit: RFit) -> float:
    """R's `sum`. Its rounding decides between starts that differ only in their numbering."""
    if sys.platform == "win32":  # R has a long double there and numpy has none
        return math.fsum(fit.withinss)
    return float(np.add.accumulate(fit.withinss, dtype=np.longdouble)[-1])


def _hartigan_wong(columns: Floats, start: Floats, iter_max: int) -> RFit:
    k, rows = len(start), columns.shape[1]
    if k == rows:
        raise InputError(
            f"Hartigan-Wong needs fewer clusters than the {rows} rows. "
            'Choose a smaller k, or algorithm="Lloyd".'
        )
    labels, rivals, weights = np.empty(rows, np.int64), np.empty(rows, np.int64), np.ones(rows)
    find_nearest_two(columns, start, labels, rivals)
    centres, sizes = cluster_means(columns, weights, labels, k)
    if np.count_nonzero(sizes) < k:
        raise InputError(
            f"No row is nearest to starting centre {sizes.argmin() + 1}, so its cluster is empty. "
            "Give centres nearer the rows, or give k for a random start."
        )
    iterations, ifault = _alternate_stages(columns, centres, sizes, labels, rivals, iter_max)
    centres, _ = cluster_means(columns, weights, labels, k)  # without the moves' rounding errors
    withinss = np.zeros(k)
    add_squares_by_column(columns, centres, labels, withinss)
    return RFit(labels, centres, withinss, iterations, ifault)


def _alternate_stages(
    columns: Floats, centres: Floats, sizes: Floats, labels: Ints, rivals: Ints, iter_max: int
) -> tuple[int, int]:
    """Improve the clusters in place, and return the iteration count and `ifault`."""
    rows = len(labels)
    optimal_stride, quick_stride = _rows_per_call(centres), _rows_per_call(centres[:2])
    live_until = np.full(len(centres), rows + 1, np.int64)

    def run(stage: Callable[..., int], stride: int, end: int, limit: int) -> int:
        done = 0
        while done < min(end, limit):
            checkpoint()
            pause = min(done + stride, limit)
            end = stage(columns, centres, sizes, labels, rivals, live_until, done, pause, end)
            done = pause
        return end

    steps_left = rows  # optimal-transfer steps that must pass without a move
    for iteration in range(1, iter_max + 1):
        steps_left = run(optimal_transfers, optimal_stride, steps_left, rows) - rows
        if steps_left <= 0:
            return iteration, 0
        live_until -= rows  # each stage counts its steps afresh
        quick_end = run(quick_transfers, quick_stride, rows, QUICK_ROUNDS * rows - 1)
        if quick_end >= QUICK_ROUNDS * rows:
            return iteration, QUICK_TRANSFER_LIMIT
        if len(centres) == 2:  # a row's rival is then its only choice
            return iteration, 0
        if quick_end > rows:  # a row moved, so its clusters are live for all of the next stage
            steps_left = rows
            np.minimum(live_until, rows + 1, out=live_until)
    return iter_max + 1, ITERATION_LIMIT


def _lloyd(columns: Floats, start: Floats, iter_max: int) -> RFit:
    centres, labels, weights = start, np.full(columns.shape[1], -1), np.ones(columns.shape[1])
    changing = 0
    while changing < iter_max:
        checkpoint()
        before, labels = labels, nearest(columns, centres)[0]
        if np.array_equal(before, labels):
            break
        centres, _ = cluster_means(columns, weights, labels, len(start))
        changing += 1
    return _fit_after(changing, iter_max, columns, centres, labels)


def _macqueen(columns: Floats, start: Floats, iter_max: int) -> RFit:
    rows, stride = columns.shape[1], _rows_per_call(start)
    labels, _ = nearest(columns, start)
    centres, sizes = cluster_means(columns, np.ones(rows), labels, len(start))
    changing = 0
    while changing < iter_max:
        moves = 0
        for done in range(0, rows, stride):
            checkpoint()
            moves += macqueen_moves(columns, centres, sizes, labels, done, min(done + stride, rows))
        if not moves:
            break
        changing += 1
    return _fit_after(changing, iter_max, columns, centres, labels)


def _fit_after(
    changing: int, iter_max: int, columns: Floats, centres: Floats, labels: Ints
) -> RFit:
    """Lloyd's or MacQueen's result, after `changing` iterations that changed a label."""
    withinss = np.zeros(len(centres))
    add_squares_by_row(columns, centres, labels, withinss)
    ifault = ITERATION_LIMIT if changing == iter_max else None
    return RFit(labels, centres, withinss, changing + 1, ifault)


def _rows_per_call(centres: Floats) -> int:
    return max(1, WORK_PER_CALL // centres.size)


METHODS: dict[str, Method] = {
    "Hartigan-Wong": _hartigan_wong,
    "Lloyd": _lloyd,
    "Forgy": _lloyd,
    "MacQueen": _macqueen,
}


def _warn_of_faults(fit: RFit, iter_max: int) -> None:
    faults = []
    if not np.isfinite(fit.centres).all():
        faults.append("A cluster is empty and has no centre, as in R. Try other starting centres.")
    if fit.ifault == ITERATION_LIMIT:
        faults.append(f"k-means did not converge in {iter_max} iterations. Raise iter_max.")
    if fit.ifault == QUICK_TRANSFER_LIMIT:
        faults.append(
            f"The quick-transfer stage stopped at R's limit of {QUICK_ROUNDS * len(fit.labels)} "
            "steps before it converged. Run again from these centres, or use another algorithm."
        )
    for fault in faults:
        warnings.warn(fault, ConvergenceWarning, stacklevel=4)  # the caller of the public verb
