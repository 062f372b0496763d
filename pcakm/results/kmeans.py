"""The results of `pcakm.kmeans` and `pcakm.r.kmeans`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from pcakm.engine.arrays import Floats
from pcakm.engine.assigner import Record
from pcakm.report import kmeans as words
from pcakm.report.clusters import Wording
from pcakm.report.r_script import RScript
from pcakm.results.clustering import Clustering
from pcakm.results.r_export import claimed, clustering_script, model_centres

_BOUND = "exact", "lower_bound", "excess"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KMeansResult(Clustering):
    """A k-means clustering."""

    kind: ClassVar[str] = "kmeans"

    exact: bool = False
    """Whether the partition is proven optimal, as it is for one column."""
    repairs: int = 0
    """How often an empty cluster was given a row."""
    _saved_bound: float | None = None
    _start: Floats | None = None  # not saved, since it is often the user's rows

    @cached_property
    def lower_bound(self) -> float:
        """Ding and He's bound: no WCSS is less than what k - 1 components leave unexplained."""
        if self._saved_bound is not None:
            return self._saved_bound
        if not self.tss:
            return 0.0
        left = self.pca.singular_values.iloc[self.k - 1 : self.pca._components.rank]
        return min(float((left**2).sum()) * self._intake.weight_unit, self.wcss)

    @property
    def excess(self) -> float:
        """The most by which the WCSS can exceed the optimum, as a share of the optimum."""
        if self.exact or not self.wcss:
            return 0.0
        return self.wcss / self.lower_bound - 1 if self.lower_bound else float("inf")

    def _wording(self) -> Wording:
        method = words.own_method(self.settings, self.exact)
        return words.wording("k-means", self.k, method, self._quality())

    def _quality(self) -> str:
        return words.quality(self.exact, self.excess, self.lower_bound, self.repairs)

    def _r_script(self) -> RScript:
        given = {"as_in_r": False, "textbook": self.settings["init"] is not None}
        ours = claimed(self, *_BOUND) | {"model": model_centres(self)}
        return clustering_script(self, "kmeans", given, ours)

    def _details(self) -> Record:
        return {"exact": self.exact, "repairs": self.repairs, "lower_bound": self.lower_bound}

    @classmethod
    def _from_details(cls, details: Record) -> dict[str, Any]:
        bound = float(details["lower_bound"])
        return {"exact": details["exact"], "repairs": details["repairs"], "_saved_bound": bound}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RKMeansResult(KMeansResult):
    """What R's `kmeans` returns, with R's numbering of the clusters."""

    kind: ClassVar[str] = "r-kmeans"

    iterations: int
    """R's `iter`."""
    ifault: int | None
    """R's `ifault`: 2 at the iteration limit, 4 at the quick-transfer limit."""

    def _wording(self) -> Wording:
        method = words.r_method(self.settings, self.iterations)
        return words.wording("k-means as in R", self.k, method, self._quality())

    def _r_script(self) -> RScript:
        given = {name: self.settings[name] for name in ("seed", "nstart", "iter_max", "algorithm")}
        given |= {"as_in_r": True, "start": self.k if self._start is None else self._start}
        ours = claimed(self, *_BOUND, "iterations", "ifault")
        return clustering_script(self, "kmeans", given, ours)

    def _details(self) -> Record:
        return super()._details() | {"iterations": self.iterations, "ifault": self.ifault}

    @classmethod
    def _from_details(cls, details: Record) -> dict[str, Any]:
        own = {name: details[name] for name in ("iterations", "ifault")}
        return super()._from_details(details) | own

    def _particulars(self) -> dict[str, Any]:
        return {"iterations": self.iterations}
