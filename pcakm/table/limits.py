"""Checks the arguments of a request, and refuses one that is too large before work starts."""

import contextlib
import errno
import functools
import numbers
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from pcakm.errors import InputError

MAX_K = 2_000
MAX_SEARCH_K = 100
MAX_MIXTURE_K = 200
MAX_MIXTURE_COLUMNS = 1_000
MAX_COMPONENTS = 10_000  # the lesser of rows and columns, for PCA
MAX_PAPER_SPACES = 100
MAX_LEVELS = 1_000  # of one category
MAX_COUNT = 1e15  # the sum of the counts, which a double must hold exactly
MAX_RUNS = 100_000  # starts, runs or resamples

_SMALL = 2**26  # bytes that are not worth asking the system about
_CONTAINER_CAPS = [
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def whole_number(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """`value` as an int within its limits."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0:
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    number = int(value)  # type: ignore[call-overload]
    if number < least:
        raise InputError(f"{name} must be {least} or more, not {number}.")
    if most is not None and number > most:
        raise InputError(
            f"{name} is {number:,}, above the limit of {most:,}. Give a smaller number."
        )
    return number


def flag(name: str, value: Any) -> bool:
    """`value` as True or False. The text "False" would otherwise count as true."""
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def share(name: str, value: Any) -> float:
    """`value` as a share above 0 and up to 1."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) <= 1:
        raise InputError(f"{name} must be between 0 and 1, such as 0.8, not {value!r}.")
    return float(value)


def one_of(name: str, value: Any, options: Collection[str]) -> str:
    """The option that `value` names, in any letter case."""
    for option in options:
        if isinstance(value, str) and value.casefold() == option.casefold():
            return option
    raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")


def enough_rows(k: int, distinct: int) -> None:
    """Refuse more clusters than there are distinct rows."""
    if k > distinct:
        raise InputError(
            f"k is {k}, but the table has only {distinct} distinct rows. Use a smaller k."
        )


def fits_in_memory(doubles: float, what: str, remedy: str) -> None:
    """Refuse work that needs more memory than is free."""
    if 8 * doubles > _SMALL and 8 * doubles > (free := _free_bytes()):
        raise InputError(
            f"{what} needs about {8 * doubles / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB "
            f"is free. {remedy}"
        )


def within_memory(verb: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Give the usual refusal where memory runs out in spite of `fits_in_memory`."""

    @functools.wraps(verb)
    def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return verb(*arguments, **options)
        except (MemoryError, OSError) as error:
            if isinstance(error, OSError) and error.errno != errno.ENOMEM:
                raise
            raise InputError(
                f"{verb.__name__} needs more memory than is free. Choose fewer columns or rows, or "
                "give the table as a Dask DataFrame."
            ) from error

    return guarded


def _free_bytes() -> float:
    """The least that the machine, the process's own limit and its container's leave."""
    import psutil

    room, process = [psutil.virtual_memory().available], psutil.Process()
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(cap - process.memory_info().vms)
    for path in _CONTAINER_CAPS:
        with contextlib.suppress(OSError, ValueError):  # no such file, or no cap in it
            room.append(int(path.read_text()) - process.memory_info().rss)
    return max(0, min(room))
