"""The one way in which kernels are compiled and cached."""

import contextlib
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

_FOLDER = Path(__file__).parent
# numba misses an edit to a callee in another file, so the cache is keyed on all the kernels.
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_FOLDER.glob("*.py"))))
_CACHE = Path(numba.config.CACHE_DIR or _FOLDER / "__pycache__") / _SOURCES.hexdigest()[:16]


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, keeping the arithmetic exactly as written."""
    return _compile(function, fastmath=False)


def reordered_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered and fused, so that reductions vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", fastmath=fastmath, no_cfunc_wrapper=True
    )
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled.enable_caching()
    numba.config.CACHE_DIR = usual
    return cast(Function, compiled)


class _CompileNotice(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith(__package__):
            self.given = True
            print("pcakm: compiling for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        """numba's interface requires this method."""


event.register("numba:compile", _CompileNotice())
