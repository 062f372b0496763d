"""The result of `pcakm.search` and `pcakm.paper.search`."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from pcakm.choose.criteria import calinski_harabasz, gap_statistic, mean_silhouettes
from pcakm.choose.curve import WHOLE, Curve, FittedCurve, space_name
from pcakm.choose.decision import Decision
from pcakm.choose.elbow import curvature
from pcakm.engine.arrays import Floats
from pcakm.engine.assigner import Record
from pcakm.errors import InputError
from pcakm.report import search as words
from pcakm.report.clusters import Wording
from pcakm.report.document import Exhibit, Piece
from pcakm.report.r_script import RScript
from pcakm.results import search_record
from pcakm.results.clustering import Clustering
from pcakm.results.drawings import Drawing, flow
from pcakm.results.pca import component_table
from pcakm.results.search_alternatives import compared
from pcakm.results.search_export import search_script
from pcakm.results.search_fit import SearchedTable
from pcakm.table import limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NEAR = 4


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SearchResult(Clustering):
    """The chosen clustering, and the curves from which it was chosen."""

    kind: ClassVar[str] = "search"

    _decision: Decision
    _curves: dict[str, Curve]  # by name, with SO first
    _share: float  # of the whole table, in the chosen space
    _singular_values: Floats
    _searched: SearchedTable | None = None  # a saved model does not hold it
    _evidence: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def space(self) -> str:
        """The chosen space: "SO" for the whole table, or "PC1:j" for the first j components."""
        return space_name(self._decision.space)

    @property
    def method(self) -> str:
        """What drew the borders between the clusters: "k-means" or "mixture"."""
        return self._decision.method.value

    @property
    def support(self) -> str | None:
        """How strong the evidence for these clusters is: "clear", "weak" or "none".

        With "none", k is 1 unless you asked for more. An explicit `elbow` gives None.
        """
        return self._decision.support and self._decision.support.value

    @property
    def transforms(self) -> pd.Series:
        """What was done to each variable that was changed, such as "log" or "log(x + 2)"."""
        changed = self._model.encoding.transforms
        names = pd.Index(list(changed), name="variable", tupleize_cols=False)
        kinds = [words.transform_name(each) for each in changed.values()]
        return pd.Series(kinds, names, dtype=str, name="transform")

    @property
    def global_explained(self) -> float:
        """The share of the whole table that the clusters explain: the paper's global measure."""
        return self.explained * self._share

    @property
    def met(self) -> bool:
        """Whether the chosen measure reaches the threshold at the chosen k."""
        value = self.explained if self.settings["measure"] == "local" else self.global_explained
        return self.k > 1 and round(value, 12) >= self.settings["threshold"]

    @property
    def widen(self) -> bool:
        """Whether there may be more clusters than `k_max` allows."""
        k_max = self.settings["k_max"]
        return self._decision.found >= k_max == len(self._curves["SO"].local)

    @property
    def elbows(self) -> pd.Series:
        """The k that an explicit `elbow` picks in each space. The default has one k for all."""
        elbows = {space_name(space): k for space, k in self._decision.elbows.items()}
        return pd.Series(elbows, name="k").rename_axis("space")

    @property
    def alternatives(self) -> pd.DataFrame:
        """A row for each k from `k_min` to `k_max`, which describes the result of `at(k)`.

        The columns are its `method`, the share of the whole table `explained`, the mean
        `silhouette` width, the `stability` of its least stable cluster, the share of the rows in
        its `smallest`, the rule's score for k as `evidence`, and the `support`.
        """
        return self._alternatives.copy()

    def at(self, k: int) -> "SearchResult":
        """The best `k` clusters as a full result, whether or not the rule would pick that k."""
        most = len(self._curves["SO"].local)
        if (k := limits.whole_number("k", k)) > most:
            raise InputError(f"k is {k}, but the search stopped at {most}. Raise k_max.")
        self._rows("at()")
        assert self._searched is not None
        return self if k == self.k else SearchResult(**self._searched.fields(k))

    @property
    def local_ev(self) -> pd.DataFrame:
        """BCSS / TSS of k-means inside each space, for each k: the paper's Table 3."""
        curves = {name: curve.local for name, curve in self._curves.items()}
        return pd.DataFrame(curves, pd.RangeIndex(1, len(curves["SO"]) + 1, name="k"))

    @property
    def global_ev(self) -> pd.DataFrame:
        """The local measure times the space's share of the table: the paper's Table 4."""
        return self.local_ev * [curve.share for curve in self._curves.values()]

    @property
    def curvature(self) -> pd.DataFrame:
        """The curvature of each curve, scaled to a maximum of one."""
        return self.local_ev.apply(lambda curve: curvature(curve.to_numpy()))

    @property
    def components(self) -> pd.DataFrame:
        """Each component's share of the variance, and the running total: the paper's Table 2."""
        return component_table(self._singular_values)

    @property
    def k_needed(self) -> int | None:
        """The least k at which k-means reaches the threshold, if one up to `k_max` does.

        That is in the chosen space or, if a mixture drew the borders, in the whole table.
        """
        measure = self._own_curve.measure(self.settings["measure"])
        reached = measure >= self.settings["threshold"] - 1e-12
        return int(reached.argmax()) + 1 if reached.any() else None

    def evidence(self, space: str | None = None) -> pd.DataFrame:
        """For each k in the chosen space, or another, what the classical rules see.

        The columns are the explained variance, its curvature, the gap statistic with its standard
        error, the mean silhouette width, and the Calinski-Harabasz index.
        """
        space = limits.one_of("space", space or self._own_curve.name, self._curves)
        self._rows("evidence()")
        if space not in self._evidence:
            curve, seed = self._curves[space], self.settings["seed"]
            assert isinstance(curve, FittedCurve)
            gap, error = gap_statistic(curve, seed)
            columns = {
                "explained": curve.local,
                "curvature": curvature(curve.local),
                "gap": gap,
                "gap_se": error,
                "silhouette": mean_silhouettes(curve, seed),
                "calinski_harabasz": calinski_harabasz(curve.local, self._clusters.masses.sum()),
            }
            self._evidence[space] = pd.DataFrame(columns, self.local_ev.index)
        return self._evidence[space].copy()

    def __repr__(self) -> str:
        share = f", explaining {self.global_explained:.1%} of the table" if self.k > 1 else ""
        return f"<{words.title(self._decision, self.settings)}{share}; see .summary()>"

    @property
    def _own_curve(self) -> Curve:
        """The curve on which the result lies. A mixture lies on none, and is compared with SO."""
        return self._curves[space_name(WHOLE) if self.method == "mixture" else self.space]

    @cached_property
    def _alternatives(self) -> pd.DataFrame:
        return self._compared(range(self.settings["k_min"], len(self._curves["SO"].local) + 1))

    @property
    def _neighbours(self) -> range:
        """The k in the range that lie near this one, which are few enough for a figure."""
        least = min(self.k, max(self.settings.get("k_min", 1), self.k - _NEAR))
        return range(least, min(len(self._curves["SO"].local), self.k + _NEAR) + 1)

    def _compared(self, ks: range) -> pd.DataFrame:
        self._rows("alternatives")
        return compared([self.at(k) for k in ks], self._decision.scores)

    def _particulars(self) -> dict[str, Any]:
        names = "space", "global_explained", "met", "method", "support"
        return {name: getattr(self, name) for name in names}

    def _size_exhibit(self) -> Exhibit:
        return words.in_subspace(super()._size_exhibit(), self._decision.space)

    def _usual_plot(self) -> str:
        return "curves"

    def _report_plots(self) -> dict[str, str]:
        flows = self._fitted and len(self._neighbours) > 1
        plots = super()._report_plots() | ({"flow": words.FLOW_CAPTION} if flows else {})
        if self.support:  # the curves did not choose k, so they come last
            plots["curves"] = plots.pop("curves")
        return plots

    def _report_alternatives(self) -> list[Piece]:
        if not self._fitted:
            return super()._report_alternatives()
        return [words.alternatives(self._compared(self._neighbours), self.k)]

    def _drawings(self) -> dict[str, Drawing]:
        from pcakm.report.plots import curves

        threshold, elbows = self.settings["threshold"], self.elbows
        measures = {"local": self.local_ev, "global": self.global_ev}

        def together(kind: str) -> Drawing:
            return lambda ax: curves.measure(measures[kind], elbows, kind, threshold, ax)

        def alone(space: str, residual: bool = False) -> Drawing:
            local, bend = self.local_ev[space], self.curvature[space]
            return lambda ax: curves.curvature(local, bend, elbows[space], ax, residual)

        def overview(ax: "Axes | None") -> Any:
            if ax:  # there is room only for the measure that decided
                return together(self.settings["measure"])(ax)
            return curves.overview(measures, self.curvature, elbows, threshold)

        return super()._drawings() | {
            "curves": overview,
            **{space: alone(space) for space in self._curves},
            "residual": alone("SO", residual=True),
            "local": together("local"),
            "global": together("global"),
            "flow": lambda ax: flow([self.at(k) for k in self._neighbours], self, ax),
            "evidence": lambda ax: curves.evidence(
                self.evidence(), self._own_curve.name, self.k, ax
            ),
        }

    def _r_script(self) -> RScript:
        return search_script(self)

    def _wording(self) -> Wording:
        return words.wording(
            words.Findings(
                self._decision,
                self.settings,
                list(self._curves.values()),
                self.components,
                self._model.encoding,
                self._model.assigner,
                self._clusters,
                self.explained,
                self.global_explained,
                self.met,
                self.widen,
                self.k_needed,
            )
        )

    def _details(self) -> Record:
        curves = list(self._curves.values())
        return search_record.details(self._decision, curves, self._share, self._singular_values)

    @classmethod
    def _from_details(cls, details: Record) -> dict[str, Any]:
        return search_record.restored(details)
