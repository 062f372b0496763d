"""A user's table, read a part at a time."""

import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd

from pcakm.core.sample import held_rows
from pcakm.core.threads import run_all
from pcakm.kernels.jit import Floats

Outcome = TypeVar("Outcome")

_PART_CELLS = 2**19


@dataclass(frozen=True)
class Part:
    """Consecutive rows of the user's table."""

    frame: pd.DataFrame
    weights: Floats | None
    key: tuple[int, int]  # the partition, and the first row's place in it
    memo: dict[Any, Any] = field(default_factory=dict)  # conversions, for a part that is kept


class Source(Protocol):
    """A pandas or Dask DataFrame, with its weights."""

    @property
    def frame(self) -> Any: ...

    @property
    def head(self) -> pd.DataFrame:
        """The columns and their types, with whatever rows are at hand."""

    @property
    def lazy(self) -> bool: ...

    def map(self, task: Callable[[Part], Outcome]) -> list[Outcome]:
        """`task` of each part, in row order: one pass."""

    def per_row(self, task: Callable[[Part], Any]) -> Any:
        """Join what `task` gives for each row, lazily if the table is lazy."""

    def narrow(self, names: list[Hashable]) -> "Source":
        """A source that need only read `names`."""


def split(frame: pd.DataFrame, weights: Floats | None, partition: int = 0) -> Iterator[Part]:
    """Cut a frame into parts small enough to convert on the fly."""
    width = max(frame.shape[1], 1)
    size = min(max(_PART_CELLS // width, 8 * width), 2**16)
    for start in range(0, max(len(frame), 1), size):
        rows = slice(start, start + size)
        yield Part(frame.iloc[rows], None if weights is None else weights[rows], (partition, start))


class MemorySource:
    """A pandas DataFrame. One that the engine will hold whole is a single part, converted once."""

    lazy = False

    def __init__(self, frame: pd.DataFrame, weights: Floats | None = None) -> None:
        self.frame = self.head = frame
        self._weights = weights
        short = len(frame) <= held_rows(max(frame.shape[1], 1))
        self._whole = Part(frame, weights, (0, 0)) if short else None

    def map(self, task: Callable[[Part], Outcome]) -> list[Outcome]:
        if self._whole:
            return [task(self._whole)]
        return run_all(task, split(self.frame, self._weights), "Reading rows")

    def per_row(self, task: Callable[[Part], Any]) -> Any:
        pieces = self.map(task)
        return pieces[0] if len(pieces) == 1 else pd.concat(pieces).set_axis(self.frame.index)

    def narrow(self, names: list[Hashable]) -> "MemorySource":
        return self


def is_dask(data: object) -> bool:
    """Whether `data` is a Dask DataFrame or Series, without importing Dask."""
    dask = sys.modules.get("dask.dataframe")
    return dask is not None and isinstance(data, dask.DataFrame | dask.Series)


def floats(values: pd.DataFrame | pd.Series) -> Floats:
    """Any numeric, nullable or Arrow values as doubles, with NaN for gaps."""
    try:
        return values.to_numpy(np.float64)
    except (TypeError, ValueError):  # pandas will not turn NA into NaN unasked, and asking copies
        return values.astype("Float64").to_numpy(np.float64, na_value=np.nan)
