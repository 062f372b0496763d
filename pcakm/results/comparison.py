"""The result of `pcakm.compare_inits`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from pcakm.report.document import Exhibit, Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SAME = 1 + 1e-9  # runs that end in one partition differ only by rounding


@dataclass(frozen=True, eq=False)
class InitComparison:
    """Many single runs of k-means from each of the poster's starts."""

    runs: pd.DataFrame
    """A row per run: its `start`, `run` number, `wcss` (the inertia) and processor `seconds`."""
    k: int
    """The number of clusters."""
    _data: str

    @property
    def table(self) -> pd.DataFrame:
        """The poster's table: by start, the best and mean WCSS and the mean seconds of a run.

        `reached_best` is the share of runs that found the best WCSS of any start.
        """
        runs = self.runs.assign(hit=self.runs["wcss"] <= self.runs["wcss"].min() * _SAME)
        return runs.groupby("start", sort=False).agg(
            best=("wcss", "min"),
            mean=("wcss", "mean"),
            seconds=("seconds", "mean"),
            reached_best=("hit", "mean"),
        )

    def tidy(self) -> pd.DataFrame:
        """A row per run."""
        return self.runs.copy()

    def summary(self) -> Summary:
        """The poster's table, with the data that it describes."""
        caption = f"Inertia (WCSS) over {self.runs['run'].max():,} runs of each start"
        return Summary(
            f"Starts of k-means, k = {self.k}", [self._data, Exhibit(caption, self.table)]
        )

    def plot(self, ax: "Axes | None" = None) -> Any:
        """Draw each start's inertias in sorted order, and return the figure."""
        from pcakm.report.plots import curves

        return curves.sorted_inertias(self.runs, ax)

    def __repr__(self) -> str:
        return self.summary()
