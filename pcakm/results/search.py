"""The result of `pcakm.search` and `pcakm.paper.search`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from pcakm.choose.criteria import calinski_harabasz, gap_statistic, mean_silhouettes
from pcakm.choose.curve import Curve
from pcakm.choose.decision import Decision
from pcakm.choose.elbow import curvature, peak_k
from pcakm.engine.arrays import Floats
from pcakm.engine.assigner import Record
from pcakm.report.clusters import Wording
from pcakm.report.document import Exhibit, Piece, plural
from pcakm.report.kmeans import ENGINE
from pcakm.report.r_script import RScript
from pcakm.results.clustering import Clustering
from pcakm.results.drawings import Drawing
from pcakm.results.pca import component_table
from pcakm.results.r_export import claimed, clustering_script, model_centres
from pcakm.table import limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DECIDED = "space", "k", "met", "reason", "widen"
_RULES = {
    "auto": "the density between neighbouring clusters",
    "curvature": "the greatest curvature of the explained variance",
    "gap": "the gap statistic",
    "silhouette": "the mean silhouette width",
    "calinski-harabasz": "the Calinski-Harabasz index",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SearchResult(Clustering):
    """The chosen clustering, and the curves from which it was chosen."""

    kind: ClassVar[str] = "search"

    _decision: Decision
    _local: dict[str, Floats]
    _shares: dict[str, float]
    _singular_values: Floats
    _curves: dict[str, Curve] = field(default_factory=dict)
    _evidence: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def space(self) -> str:
        """The chosen space: "SO" for the whole table, or "PC1:j" for the first j components."""
        return self._decision.space

    @property
    def met(self) -> bool:
        """Whether the chosen measure reaches the threshold at the chosen k."""
        return self._decision.met

    @property
    def widen(self) -> bool:
        """Whether there may be more clusters than `k_max` allows."""
        return self._decision.widen and len(self._local["SO"]) == self.settings["k_max"]

    @property
    def elbows(self) -> pd.Series:
        """The k that the rule picks in each space."""
        return pd.Series(self._decision.elbows, name="k").rename_axis("space")

    @property
    def local_ev(self) -> pd.DataFrame:
        """BCSS / TSS inside each space, for each k: the paper's Table 3."""
        return pd.DataFrame(self._local, pd.RangeIndex(1, len(self._local["SO"]) + 1, name="k"))

    @property
    def global_ev(self) -> pd.DataFrame:
        """The local measure times the space's share of the table: the paper's Table 4."""
        return self.local_ev * pd.Series(self._shares)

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
        """The least k that reaches the threshold in the chosen space, if one up to `k_max` does."""
        reached = self._measure[self.space] >= self.settings["threshold"] - 1e-12
        return int(reached.idxmax()) if reached.any() else None

    def evidence(self, space: str | None = None) -> pd.DataFrame:
        """For each k in the chosen space, or another, what the classical rules see.

        The columns are the explained variance, its curvature, the gap statistic with its standard
        error, the mean silhouette width, and the Calinski-Harabasz index.
        """
        space = limits.one_of("space", space or self.space, self._local)
        self._rows("evidence()")
        if space not in self._evidence:
            curve, seed = self._curves[space], self.settings["seed"]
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

    @property
    def _measure(self) -> pd.DataFrame:
        return self.local_ev if self.settings["measure"] == "local" else self.global_ev

    def _title(self) -> str:
        what = (
            "Subspace search, as the paper computed it"
            if self.settings["paper"]
            else "Subspace search"
        )
        if self.k == 1:
            return f"{what}: no evidence of clusters (k = 1)"
        return f"{what}: {self.k} clusters in {self.space}"

    def _particulars(self) -> dict[str, Any]:
        whole = float(self.global_ev.loc[self.k, self.space])
        return {"space": self.space, "global_explained": whole, "met": self.met}

    def _account(self) -> list[Piece]:
        elbows = self._decision.elbows

        def marked(measure: pd.DataFrame) -> pd.DataFrame:
            return measure.apply(
                lambda curve: [
                    f"{'*' if k == elbows[curve.name] else ''}{value:z.4f}"
                    for k, value in curve.items()
                ]
            )

        bends = ", ".join(
            f"{peak_k(curvature(local))} in {name}" for name, local in self._local.items()
        )
        shown = max(6, *(int(name[4:]) for name in self._local if name != "SO"))
        return [
            Exhibit(
                "Components: share of the variance",
                self.components.iloc[:shown].map("{:.4f}".format),
            ),
            Exhibit(
                "Local measure: share of a space that k clusters explain (* elbow)",
                marked(self.local_ev),
            ),
            Exhibit("Global measure: share of the whole table (* elbow)", marked(self.global_ev)),
            f"The paper's curvature elbow is {bends}.",
            f"Decision: k = {self.k} in {self.space}. {self._decision.reason}",
            self._cautions(),
        ]

    def _cautions(self) -> str:
        threshold, k_max = self.settings["threshold"], len(self._local["SO"])
        notes = []
        if not self.met and self.k > 1:
            least = f"k = {self.k_needed}" if self.k_needed else f"more than {k_max} clusters"
            notes.append(
                f"The threshold of {threshold:g} is not met; in {self.space} that takes {least}."
            )
        if k_max < self.settings["k_max"]:
            notes.append(f"k was capped at {k_max}, as the table has only {k_max} distinct rows.")
        if self.widen and "k_max" not in self._decision.reason:
            notes.append(f"The range looks too short: widen it with a k_max above {k_max}.")
        if self.settings["paper"]:
            notes.append(
                "As in the paper, the subspaces project the unscaled table, so their measures "
                "are not comparable with SO's; pcakm.search gives consistent ones."
            )
        return " ".join(notes)

    def _methods(self) -> str:
        settings, local = self.settings, self.local_ev
        return (
            f"Following Yoo (2022), k-means was run for k from 1 to {len(local)} in the whole "
            f"table (SO) and in the principal subspaces {', '.join(local.columns[1:])}, using "
            f"{ENGINE}. "
            f"The number of clusters was judged by {_RULES[settings['elbow']]}, and the space by "
            f"the {settings['measure']} explained variance against a threshold of "
            f"{settings['threshold']:g}. This gave {plural(self.k, 'cluster')} in {self.space}, "
            f"explaining {self.explained:.1%} of that space and "
            f"{self.global_ev.loc[self.k, self.space]:.1%} of the whole table."
        )

    def _usual_plot(self) -> str:
        return "curves"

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
            **{space: alone(space) for space in self._local},
            "residual": alone("SO", residual=True),
            "local": together("local"),
            "global": together("global"),
            "evidence": lambda ax: curves.evidence(self.evidence(), self.space, self.k, ax),
        }

    def _r_script(self) -> RScript:
        def width(space: str) -> int:
            return 0 if space == "SO" else int(space.removeprefix("PC1:"))

        names = "threshold", "k_max", "measure", "elbow", "paper"
        curves = "components", "local_ev", "global_ev", "curvature"
        ours = claimed(self, "elbows", "met", "widen", "k_needed", *curves) | {
            "space": width(self.space),
            "spaces": np.array([width(space) for space in self.local_ev.columns]),
            "global_explained": self.glance()["global_explained"],
            "loadings": self.pca.loadings,
            "model": model_centres(self),
            "grid": [list(curve.centres) for curve in self._curves.values()],
        }
        given = {name: self.settings[name] for name in names}
        return clustering_script(self, "search", given, ours)

    def _wording(self) -> Wording:
        return Wording(self._title(), self._account(), self._methods())

    def _details(self) -> Record:
        decision = self._decision
        spaces = [
            {"name": name, "share": self._shares[name], "local": self._local[name], "elbow": k}
            for name, k in decision.elbows.items()
        ]
        chosen = {name: getattr(decision, name) for name in _DECIDED}
        return {"spaces": spaces, "singular_values": self._singular_values} | chosen

    @classmethod
    def _from_details(cls, details: Record) -> dict[str, Any]:
        spaces = {space["name"]: space for space in details["spaces"]}
        elbows = {name: space["elbow"] for name, space in spaces.items()}
        return {
            "_decision": Decision(elbows=elbows, **{name: details[name] for name in _DECIDED}),
            "_local": {name: np.array(space["local"], float) for name, space in spaces.items()},
            "_shares": {name: space["share"] for name, space in spaces.items()},
            "_singular_values": np.array(details["singular_values"], float),
        }
