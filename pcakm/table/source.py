"""A user's table, read a part at a time."""

import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.engine.rows import stretches
from pcakm.engine.sample import held_rows
from pcakm.engine.threads import run_all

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
        parts = split(self.frame, self._weights)
        # Each task gets a memo of its own, so that its conversions are freed as soon as it ends.
        return run_all(lambda part: task(replace(part, memo={})), parts, "Reading rows")

    def per_row(self, task: Callable[[Part], Any]) -> Any:
        pieces = self.map(task)
        return pieces[0] if len(pieces) == 1 else pd.concat(pieces).set_axis(self.frame.index)

    def narrow(self, names: list[Hashable]) -> "MemorySource":
        return self


def by_column(rows: np.ndarray, copy: bool = False) -> Floats:
    """A table of rows as C-contiguous columns of doubles."""
    if rows.T.flags.c_contiguous:
        return rows.T.astype(np.float64, copy=copy)
    columns = np.empty(rows.shape[::-1])
    step = max(128, 2**15 // len(columns))  # rows that stay in the cache while they are turned

    def fill(stretch: range) -> None:
        for start in stretch[::step]:
            few = slice(start, min(start + step, stretch.stop))
            columns[:, few] = rows[few].T

    run_all(fill, stretches(len(rows), 8 * len(columns)))
    return columns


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
