"""A Dask DataFrame as a source. Dask only maps the engine's tasks over the partitions."""

from collections.abc import Callable, Hashable
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import dask
import pandas as pd
from dask.dataframe.utils import make_meta
from tqdm.dask import TqdmCallback

from pcakm.engine.threads import BAR, is_watched, on_this_thread
from pcakm.table.alongside import checked_weights
from pcakm.table.source import Outcome, Part, split


class DaskSource:
    """Reads the partitions afresh in each pass, on whichever scheduler is active."""

    lazy = True

    def __init__(self, frame: Any, weights: Hashable | None, what: str) -> None:
        self.frame, self._weights, self._what = frame, weights, what
        self.head: pd.DataFrame = make_meta(frame)

    @cached_property
    def _partitions(self) -> list[Any]:
        return self.frame.to_delayed()

    def map(self, task: Callable[[Part], Outcome]) -> list[Outcome]:
        shared = dask.delayed(_Task(task, self._weights, self._what), pure=False, traverse=False)
        run = dask.delayed(_Task.run, pure=False)
        jobs = [run(shared, partition, place) for place, partition in enumerate(self._partitions)]
        # Only Dask's local schedulers call back; a cluster has its dashboard.
        with TqdmCallback(desc="Reading rows", **BAR) if is_watched() else nullcontext():
            return [outcome for outcomes in dask.compute(*jobs) for outcome in outcomes]

    def per_row(self, task: Callable[[Part], Any]) -> Any:
        joined = _Task(task, None, self._what).joined
        return self.frame.map_partitions(joined, meta=joined(self.head))

    def narrow(self, names: list[Hashable]) -> "DaskSource":
        needed = [name for name in self.head.columns if name in names or name == self._weights]
        return DaskSource(self.frame[needed], self._weights, self._what)


class _Task:
    """Hides a task's arrays from Dask, which would otherwise search them for collections."""

    def __init__(self, task: Callable[[Part], Any], weights: Hashable | None, what: str) -> None:
        self._task, self._weights, self._what = task, weights, what

    def run(self, partition: pd.DataFrame, place: int) -> list[Any]:
        named = self._weights is not None
        weights = checked_weights(partition[self._weights], self._what) if named else None
        with on_this_thread():
            return [self._task(part) for part in split(partition, weights, place)]

    def joined(self, partition: pd.DataFrame) -> Any:
        return pd.concat(self.run(partition, 0)).set_axis(partition.index)
