"""Ctrl-C, which must neither wait for a library call nor leave a scratch file."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any


def at_once() -> AbstractContextManager[None]:
    """Let the system end the process on Ctrl-C, while there is no scratch file to remove."""
    return _handled(["SIGINT"], signal.default_int_handler, signal.SIG_DFL)


def tidily() -> AbstractContextManager[None]:
    """Have `kill`, or closing the terminal, remove the scratch files as Ctrl-C does."""
    return _handled(["SIGTERM", "SIGHUP"], signal.SIG_DFL, _interrupt)


def stop(interruption: KeyboardInterrupt) -> None:
    """End as an interrupted program does, so that a shell loop around this one ends too."""
    number = next(iter(interruption.args), signal.SIGINT)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _interrupt(number: int, _: object) -> None:
    raise KeyboardInterrupt(number)


@contextlib.contextmanager
def _handled(names: list[str], usual: Any, handler: Any) -> Iterator[None]:
    """Give the signals to `handler`, but not one that the system lacks or the caller has taken."""
    is_main = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in names if is_main and hasattr(signal, name)]
    ours = [number for number in known if signal.getsignal(number) is usual]
    for number in ours:
        signal.signal(number, handler)
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, usual)
