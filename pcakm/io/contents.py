"""What a reader returns, and how it fails."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pcakm.errors import InputError


@dataclass(frozen=True)
class Contents:
    """A file's table, and what it takes to write its cells again as they came."""

    values: pd.DataFrame  # its index says where each row is in the file
    typed: Callable[[], pd.DataFrame] | None = None  # the same cells as the file spells them
    formats: Callable[[], pd.DataFrame] | None = None  # how a workbook shows each of them
    stored: pd.DataFrame | None = None  # the values with their missing codes, if a file has types
    sep: str = ","
    decimal: str = "."
    byte_order_mark: bool = False


def set_aside(frame: pd.DataFrame, names: list[str], role: str) -> None:
    """Record that the file declares these columns to be no measurements, and what they are."""
    if names:
        frame.attrs["roles"] = frame.attrs.get("roles", {}) | dict.fromkeys(names, role)


@contextlib.contextmanager
def undamaged(path: Path) -> Iterator[None]:
    """Blame the file for whatever a library raises on reading it: each has its own errors."""
    try:
        yield
    except (InputError, MemoryError, PermissionError, Warning):
        raise
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not in the format that its name says ({error}). Save it "
            "again."
        ) from error
