"""Runs independent tasks on a pool of threads, with progress and a prompt Ctrl-C.

Tasks never depend on the number of threads, so neither do results.
"""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from numba import config
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

BAR: dict[str, Any] = {"delay": 1.0, "leave": False, "miniters": 0}  # none for under a second
_LONG_WORK = 1e8  # multiplications; a shorter call ends before anyone would press Ctrl-C

_worker = threading.local()
_blas_lock = threading.Lock()
_blas_holders: list[Any] = []


def thread_count() -> int:
    """The usable cores, capped by `NUMBA_NUM_THREADS` and `OMP_NUM_THREADS`."""
    cap = _own_environment().get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(config.NUMBA_NUM_THREADS, (cap.isdecimal() and int(cap)) or sys.maxsize)


def _own_environment() -> Mapping[str, str]:
    """A Dask cluster leaves the caps that it means for its workers in this process's environment.

    They come with MALLOC_TRIM_THRESHOLD_. The environment at the process's start is free of them.
    """
    if "distributed" not in sys.modules or "MALLOC_TRIM_THRESHOLD_" not in os.environ:
        return os.environ
    return os.environ if os.environ.get("OMP_NUM_THREADS") != "1" else _first_environment()


@functools.cache
def _first_environment() -> Mapping[str, str]:
    import psutil

    return psutil.Process().environ()


def run_all(
    task: Callable[[Item], Outcome], items: Iterable[Item], label: str = "Working"
) -> list[Outcome]:
    """`task` of each item, in order. Inside another task, it stays on that task's thread."""
    items = list(items)
    if len(items) < 2 or _in_task():
        return [_checked(task, item) for item in items]
    return _on_pool(task, items, label)


def run_long(task: Callable[[], Outcome], work: float, label: str) -> Outcome:
    """A call that cannot be interrupted. If long, it leaves this thread free to hear Ctrl-C."""
    if work <= _LONG_WORK or _in_task():
        return task()
    return _on_pool(lambda _: task(), [None], label)[0]


def _on_pool(task: Callable[[Item], Outcome], items: list[Item], label: str) -> list[Outcome]:
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(
        thread_count(), initializer=lambda: setattr(_worker, "cancelled", cancelled)
    )
    try:
        with serial_blas():
            futures = [pool.submit(task, item) for item in items]
            waiting = with_progress(futures, label)
            return [_outcome(future, waiting) for future in waiting]
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _outcome(future: Future[Outcome], waiting: Any) -> Outcome:
    """Wait in short spells, because on Windows nothing interrupts a wait."""
    while not future.done():
        with contextlib.suppress(TimeoutError):
            future.exception(timeout=0.2)
        if hasattr(waiting, "update"):  # a bar, whose clock should keep running
            waiting.update(0)
    return future.result()


def _in_task() -> bool:
    return hasattr(_worker, "cancelled")


@contextlib.contextmanager
def on_this_thread() -> Iterator[None]:
    """Start no pool inside this block, because another scheduler owns the cores."""
    _worker.cancelled = threading.Event()
    try:
        with serial_blas():
            yield
    finally:
        del _worker.cancelled


def checkpoint() -> None:
    """End this task if its caller has stopped waiting. Long loops call it between kernels."""
    if _in_task() and _worker.cancelled.is_set():
        raise CancelledError


def turns(limit: int, label: str) -> Iterator[int]:
    """Up to `limit` turns of a loop that can be cancelled, and that shows progress if slow."""
    for turn in with_progress(iter(range(limit)), label):
        checkpoint()
        yield turn


def _checked(task: Callable[[Item], Outcome], item: Item) -> Outcome:
    checkpoint()
    return task(item)


def with_progress(items: Iterable[Item], label: str) -> Iterable[Item]:
    """Show a bar over slow `items`, or a count if they have no length."""
    if not is_watched():
        return items
    from tqdm import tqdm

    return tqdm(items, label, **BAR)


def is_watched() -> bool:
    """Whether to show progress: in a terminal or notebook, but not in a pipe or inside a task."""
    if _in_task():
        return False
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, which fixes its rounding and leaves the cores to the pool.

    The limit is process-wide, so the first holder sets it and the last one lifts it.
    """
    with _blas_lock:
        _blas_holders.append(_blas_holders[0] if _blas_holders else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            limit = _blas_holders.pop()
            if not _blas_holders:
                limit.restore_original_limits()
