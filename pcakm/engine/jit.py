"""The one way in which kernels are compiled and cached."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED = Path(__file__).parent / "kernels"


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
    cache = _cache_folder(Path(function.__code__.co_filename).parent)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, cache
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled.enable_caching()
    numba.config.CACHE_DIR = usual
    return cast(Function, compiled)


@functools.cache
def _cache_folder(folder: Path) -> str:
    """numba misses an edit to a callee in another file, so the key covers all possible callees.

    A kernel may call those of its own folder, and the engine's.
    """
    files = [*sorted(folder.glob("*.py")), *sorted(_SHARED.glob("*.py"))]
    sources = b"".join(path.read_bytes() for path in files)
    root = Path(numba.config.CACHE_DIR or folder / "__pycache__")
    return str(root / hashlib.sha256(sources).hexdigest()[:16])


class _CompileNotice(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("pcakm."):
            self.given = True
            print("pcakm: compiling for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        """numba's interface requires this method."""


event.register("numba:compile", _CompileNotice())
