"""What every clustering result can do. Each method hands its work to the file of that subject."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from pcakm.choose.stability import RESAMPLE_ROWS, bootstrap_jaccard
from pcakm.engine.assigner import Record
from pcakm.io.writing import PathLike, write_text
from pcakm.report import clusters
from pcakm.report.document import Exhibit, Piece, Summary
from pcakm.report.intake import describe_intake
from pcakm.report.r_script import RScript
from pcakm.results import saving
from pcakm.results.clusters import Clusters
from pcakm.results.description.census import Census
from pcakm.results.drawings import Drawing, drawings, row_drawings
from pcakm.results.fitted import Fitted, Labeller
from pcakm.results.profile import Profile
from pcakm.results.record import shared_record
from pcakm.results.shown_rows import View
from pcakm.table import limits
from pcakm.table.reading import read_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clustering(Clusters, ABC):
    """The result of `search`, `kmeans`, `gmm`, `paper.search` or `r.kmeans`."""

    kind: ClassVar[str]

    def profile(self, new: Any = None, weights: Any = None, counts: Any = None) -> Profile:
        """Describe the clusters in the fitted table, or a `new` one with its weights or counts."""
        if new is None:
            return Profile(self._census, self._fitted)
        fitted = Fitted(read_new(new, self._model.encoding, weights, counts), Labeller(self._model))
        return Profile(Census.of_rows(fitted, dict(self._intake.set_aside)), fitted)

    def stability(self, resamples: int = 100, seed: int = 0) -> pd.Series:
        """Each cluster's mean Jaccard similarity with its match in refitted bootstrap samples.

        Hennig reads 0.85 and over as highly stable, and under 0.6 as not to be trusted. The
        space is kept as fitted. Like `fpc::clusterboot` in R.
        """
        resamples = limits.whole_number("resamples", resamples, most=limits.MAX_RUNS)
        points, labels = self._rows("stability()").points(RESAMPLE_ROWS)
        seed = limits.whole_number("seed", seed, 0)
        similarities = bootstrap_jaccard(points, labels, self._model.assigner, resamples, seed)
        return pd.DataFrame(similarities, columns=self._model.index).mean().rename("jaccard")

    def summary(self) -> Summary:
        """The fit as a statistician would report it. It prints, and renders in a notebook."""
        wording = self._wording()
        shares = pd.DataFrame() if wording.has_levels else self.shares
        return Summary(
            wording.title,
            [
                *wording.answer,
                self._data(),
                *wording.alternatives,
                *wording.account,
                *self._warnings(wording),
                self._size_exhibit(),
                *clusters.centre_exhibits(self._means, self._answers, shares),
            ],
        )

    def plot(
        self,
        kind: str | None = None,
        ax: "Axes | None" = None,
        *,
        components: Any = None,
        color: Any = None,
        labels: Any = None,
        ellipses: bool = False,
    ) -> Any:
        """Draw the result, on `ax` if given, and return the figure.

        Every result draws "clusters", "profile", "silhouette", "scree" and "biplot". A search
        adds "curves", "flow", "local", "global", "residual", "evidence" and the name of any of its
        spaces. A mixture adds "criteria". The other arguments are those of a PCA's `plot`, and
        serve "clusters" and "biplot".
        """
        view = View.of(components, color, labels, ellipses)
        of_rows = row_drawings(self, view)
        kinds = self._drawings() | of_rows
        usual = "clusters" if view.of_rows or view.components else self._usual_plot()
        kind = limits.one_of("kind", kind or usual, kinds)
        view.check(kind, of_rows, of_rows)
        return kinds[kind](ax)

    def to_html(self, path: PathLike) -> None:
        """Write a self-contained report: the answer, stability, Table 1, figures and methods."""
        from pcakm.results.reporting import html_report

        write_text(path, html_report(self))

    def to_r(self, path: PathLike) -> None:
        """Write a standalone R script, with the data, that stops unless R gets the same result."""
        write_text(path, self._r_script().text())

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, without the user's rows. `pcakm.load` reads it."""
        saving.save(shared_record(self) | {"kind": self.kind, "details": self._details()}, path)

    def __repr__(self) -> str:
        share = f", explaining {self.explained:.1%}" if self.k > 1 else ""
        return f"<{self._wording().title}{share}; see .summary()>"

    @abstractmethod
    def _wording(self) -> clusters.Wording:
        """What this kind of result says for itself."""

    @abstractmethod
    def _r_script(self) -> RScript:
        """The script that checks it."""

    @abstractmethod
    def _details(self) -> Record:
        """This kind's own part of the saved record."""

    @classmethod
    @abstractmethod
    def _from_details(cls, details: Record) -> dict[str, Any]:
        """The fields that `_details` wrote."""

    def _data(self) -> str:
        return describe_intake(self._intake, self._model.encoding, self.settings["scale"])

    def _size_exhibit(self) -> Exhibit:
        return clusters.size_exhibit(self._cluster_table(), self.wcss, self.tss, self.explained)

    def _warnings(self, wording: clusters.Wording) -> list[str]:
        warnings, encoding = [clusters.convergence(self.converged)], self._model.encoding
        if not (self.settings["scale"] or wording.unit_free or encoding.transforms):
            whole, count = self._clusters.pooled(), len(encoding.numeric)
            # A category's coding gives it a variance of one less than its number of levels.
            variances = [*whole.deviations[0, :count] ** 2, *(n - 1 for n in encoding.level_counts)]
            dominance = clusters.dominance(pd.Series(variances, self._variables, float))
            warnings.append(dominance if count else "")
        return warnings

    def _usual_plot(self) -> str:
        return "clusters" if self._fitted else "profile"

    def _report_plots(self) -> dict[str, str]:
        """The kinds of plot that the report shows, in order, with their captions."""
        kinds = [self._usual_plot(), *(["clusters"] if self._fitted else [])]
        if self.k > 1:
            kinds += ["profile", *(["silhouette"] if self._fitted else [])]
        return {kind: clusters.PLOT_CAPTIONS.get(kind, "") for kind in kinds}

    def _report_alternatives(self) -> list[Piece]:
        """A report has time for a fuller comparison than a summary has."""
        return list(self._wording().alternatives)

    def _drawings(self) -> dict[str, Drawing]:
        return drawings(self, self.profile)

    @cached_property
    def _census(self) -> Census:
        if self._fitted:
            return Census.of_rows(self._fitted, {})
        return Census.of_moments(self._model, self._intake, self._clusters)
