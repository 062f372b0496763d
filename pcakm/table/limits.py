"""Checks the arguments of a request, and refuses one that is too large before work starts."""

import numbers
from collections.abc import Collection
from typing import Any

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

_SMALL = 2**28  # bytes that are not worth asking the system about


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
    if 8 * doubles > _SMALL:
        import psutil

        if 8 * doubles > (free := psutil.virtual_memory().available):
            raise InputError(
                f"{what} needs about {8 * doubles / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} "
                f"GB is free. {remedy}"
            )
