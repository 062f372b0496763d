"""The results of `pcakm.kmeans` and `pcakm.r.kmeans`."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from pcakm.engine.arrays import Floats
from pcakm.io.writing import PathLike
from pcakm.report.document import Piece, number, plural
from pcakm.results import saving
from pcakm.results.clustering import Clustering

_STARTS = {
    "random": "random rows",
    "k-means++": "k-means++ seeds",
    "kkz": "KKZ seeds",
    "gmm": "the means of a Gaussian mixture",
}
ENGINE = "a genetic search over starting centres, finished by Hartigan's single-row moves"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KMeansResult(Clustering):
    """A k-means clustering."""

    kind: ClassVar[str] = "kmeans"

    exact: bool = False
    """Whether the partition is proven optimal, as it is for one column."""
    repairs: int = 0
    """How often an empty cluster was given a row."""
    _saved_bound: float | None = None
    _start: Floats | None = field(default=None, metadata=saving.NOT_SAVED)  # often the user's rows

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

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, without the user's rows. `pcakm.load` reads it."""
        Clustering.save(replace(self, _saved_bound=self.lower_bound), path)

    def _title(self) -> str:
        return f"k-means: {plural(self.k, 'cluster')}"

    def _how(self) -> str:
        settings = self.settings
        if settings["init"] is None:
            return "dynamic programming" if self.exact else ENGINE
        moves = "Lloyd's iteration" if settings["algorithm"] == "lloyd" else "Hartigan's moves"
        if settings["init"] == "given":
            return f"{moves} from the given centres"
        guided = " in the leading principal components" if settings["guided"] else ""
        starts = plural(settings["nstart"], "start")
        return f"{moves}, with {starts} from {_STARTS[settings['init']]}{guided}"

    def _account(self) -> list[Piece]:
        if self.exact:
            quality = "The partition is optimal."
        elif self.excess < float("inf"):
            quality = (
                f"Its WCSS is at most {self.excess:.1%} above the optimum, by Ding and He's lower "
                f"bound of {number(self.lower_bound)}."
            )
        else:
            quality = "Ding and He's lower bound is zero for this k, so it says nothing here."
        repaired = f" Repaired: {plural(self.repairs, 'empty cluster')}." if self.repairs else ""
        return [f"Found by {self._how()}. {quality}{repaired}"]

    def _methods(self) -> str:
        clusters = plural(self.k, "cluster")
        return f"The rows were divided into {clusters} by k-means, using {self._how()}."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RKMeansResult(KMeansResult):
    """What R's `kmeans` returns, with R's numbering of the clusters."""

    kind: ClassVar[str] = "r-kmeans"

    iterations: int
    """R's `iter`."""
    ifault: int | None
    """R's `ifault`: 2 at the iteration limit, 4 at the quick-transfer limit."""

    def _title(self) -> str:
        return f"k-means as in R: {plural(self.k, 'cluster')}"

    def _how(self) -> str:
        settings = self.settings
        start = (
            f"{plural(settings['nstart'], 'random start')} after set.seed({settings['seed']})"
            if settings["init"] is None
            else "the given centres"
        )
        steps = plural(self.iterations, "iteration")
        return f"R's {settings['algorithm']} algorithm from {start}, in {steps}"

    def _particulars(self) -> dict[str, Any]:
        return {"iterations": self.iterations}
