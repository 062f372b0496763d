import _thread
import io
import sys
import threading

import pytest
from threadpoolctl import threadpool_info

from pcakm.engine import threads


def test_outcomes_keep_their_order_and_nested_calls_stay_on_their_thread():
    def task(item):
        inner = threads.run_all(lambda _: threading.get_ident(), range(3))
        return item, set(inner) == {threading.get_ident()}

    assert threads.run_all(task, range(20)) == [(item, True) for item in range(20)]


def test_an_interrupt_stops_the_running_tasks():
    stopped = threading.Event()

    def endless(item):
        if item == 0:
            _thread.interrupt_main()
        try:
            while True:
                threads.checkpoint()
        finally:
            stopped.set()

    with pytest.raises(KeyboardInterrupt):
        threads.run_all(endless, range(4))
    assert stopped.wait(30)


def test_an_interrupt_does_not_wait_for_a_call_that_cannot_be_stopped():
    release, ended = threading.Event(), threading.Event()

    def stubborn():
        _thread.interrupt_main()
        release.wait(30)
        ended.set()

    with pytest.raises(KeyboardInterrupt):
        threads.run_long(stubborn, 1e12, "Components")
    assert not ended.is_set()
    release.set()


def test_the_blas_limit_is_lifted_afterwards():
    before = threadpool_info()
    with threads.serial_blas(), threads.serial_blas():
        assert {each["num_threads"] for each in threads._blas().info()} <= {1}
    assert threadpool_info() == before


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_in_a_terminal_and_not_in_a_pipe(terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setitem(threads.BAR, "delay", 0)
    threads.run_all(abs, range(5), "Clustering")
    threads.run_long(int, 1e12, "Components")
    list(threads.turns(3, "Refining"))
    for label in "Clustering", "Components", "Refining":
        assert (label in stream.getvalue()) == terminal
