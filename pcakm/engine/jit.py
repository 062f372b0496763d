"""The one way in which kernels are compiled and cached."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED = Path(__file__).parent / "kernels"


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, keeping the arithmetic exactly as written."""
    if numba.config.DISABLE_JIT:
        return _interpreted(function)
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    cache = _cache_folder(Path(function.__code__.co_filename).parent)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, cache
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = usual
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, which makes it quick to compile and to call."""
    return cast(Function, register_jitable(_nrt=False, error_model="numpy")(function))


def _interpreted(function: Function) -> Function:
    """Compiled code is silent when it overflows or divides by zero, and kernels rely on that."""

    @functools.wraps(function)
    def quiet(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*arguments)

    return cast(Function, quiet)


@functools.cache
def _cache_folder(folder: Path) -> str:
    """numba misses an edit to a callee in another file, so the key covers all possible callees.

    A kernel may call those of its own folder, and the engine's.
    """
    files = [*sorted(folder.glob("*.py")), *sorted(_SHARED.glob("*.py"))]
    sources = b"".join(path.read_bytes() for path in files)
    root = Path(numba.config.CACHE_DIR or folder / "__pycache__")
    return str(root / hashlib.sha256(sources).hexdigest()[:16])


class _Cache(caching.FunctionCache):
    """numba's cache, except that a damaged file or a full disk only costs another compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):  # it reads the index too
            super().save_overload(signature, compiled)


class _CompileNotice(event.Listener):
    """Explains the wait, once in a process, when a kernel is not in the cache."""

    given = False

    def on_start(self, started: event.Event) -> None:
        compiled = started.data["dispatcher"]
        if self.given or not compiled.__module__.startswith("pcakm."):
            return
        self.given = True
        fate = (
            "it is kept for later runs"
            if isinstance(compiled._cache, _Cache)
            else "set NUMBA_CACHE_DIR to a writable folder to keep it"
        )
        print(f"pcakm: compiling code that no run here has needed yet; {fate}.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        """numba's interface requires this method."""


event.register("numba:compile", _CompileNotice())
