"""What every clustering result can do, written once."""

import copy
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from pcakm.choose.criteria import SILHOUETTE_ROWS, silhouette_widths
from pcakm.choose.stability import RESAMPLE_ROWS, bootstrap_jaccard
from pcakm.engine.moments import Moments
from pcakm.engine.rows import Block
from pcakm.errors import InputError
from pcakm.io.writing import PathLike, write_text
from pcakm.report.document import Exhibit, Piece, Summary, figures, number
from pcakm.report.intake import describe_intake
from pcakm.results import saving
from pcakm.results.fitted import Fitted, Labeller
from pcakm.results.model import Model
from pcakm.results.pca import PCAResult
from pcakm.results.profile import Profile, profile_of_moments, profile_of_rows
from pcakm.results.r_export import clustering_script
from pcakm.results.sums import SumsOfSquares
from pcakm.table import limits
from pcakm.table.names import listed, unused_name
from pcakm.table.source import Part
from pcakm.table.table import Intake, open_new, read_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Drawing = Callable[["Axes | None"], Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clustering(SumsOfSquares):
    """The result of `search`, `kmeans`, `gmm`, `paper.search` or `r.kmeans`.

    Its sums of squares are those of the space in which the rows were clustered. For a Dask
    table, whatever has a value for each row is a lazy Dask object.
    """

    kind: ClassVar[str]

    settings: dict[str, Any]
    """The arguments of the fit."""
    converged: bool
    """Whether the iteration ended because nothing was left to gain."""
    _model: Model
    _intake: Intake
    _clusters: Moments  # in the user's units
    _fitted: Fitted | None = field(default=None, metadata=saving.NOT_SAVED)

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self._model.order)

    @property
    def labels(self) -> Any:
        """Each row's cluster, from 1 for the largest, on the user's index; missing for gaps."""
        return self._labels.copy()

    @property
    def sizes(self) -> pd.Series:
        """The rows, or the total weight, in each cluster."""
        return pd.Series(self._intake.sizes(self._clusters.masses), self._model.index, name="size")

    @property
    def centers(self) -> pd.DataFrame:
        """A row per cluster: its mean, in the user's units."""
        means = np.where(self._clusters.masses[:, None] > 0, self._clusters.means, np.nan)
        return pd.DataFrame(means, self._model.index, self._variables)

    @cached_property
    def pca(self) -> PCAResult:
        """The principal components of the fitted rows, scaled if the fit was."""
        prepared, scale = self._rows("pca").prepared, self.settings["scale"]
        return PCAResult(prepared, prepared.components(scale), scale)

    def predict(self, new: Any) -> Any:
        """The cluster of each row of another table. Columns are matched by name."""
        return open_new(new, self._model.recipe).per_row(self._model.labels)

    def tidy(self) -> pd.DataFrame:
        """A row per cluster: its size, its share of the rows, its WCSS and its centre."""
        table = self._cluster_table().reset_index()
        centers = self.centers.reset_index(drop=True)
        clash = {name: f"{name} (mean)" for name in table.columns if name in centers.columns}
        return pd.concat([table, centers.rename(columns=clash)], axis=1)

    def glance(self) -> pd.DataFrame:
        """The whole fit in one row."""
        sums = {name: getattr(self, name) for name in ("tss", "wcss", "bcss", "explained")}
        rows = {"k": self.k, "rows": self._intake.used, "left_out": self._intake.incomplete}
        return pd.DataFrame([rows | sums | self._particulars() | {"converged": self.converged}])

    def augment(self, new: Any = None) -> Any:
        """The user's table, or a `new` one, with a `cluster` column added."""
        if new is not None:
            return open_new(new, self._model.recipe).per_row(partial(_augmented, self._model))
        fitted = self._rows("augment()")
        if fitted.labeller.given is None:
            return fitted.table.source.per_row(partial(_augmented, self._model))
        return _with_columns(fitted.table.source.frame, [self._labels])

    def profile(self, new: Any = None, weights: Any = None) -> Profile:
        """Describe the clusters in the fitted table, or in a `new` one with its `weights`."""
        model = self._model
        if new is not None:
            return profile_of_rows(Fitted(read_new(new, model.recipe, weights), Labeller(model)))
        return copy.deepcopy(self._own_profile)

    def rename(self, names: Sequence[Hashable] | Mapping[Any, Hashable]) -> Self:
        """The same result with named clusters: a name for each, or a mapping for some."""
        old = self._model.index.tolist()
        if isinstance(names, Mapping):
            if unknown := [key for key in names if key not in old]:
                raise InputError(f"There is no cluster {listed(unknown)}; they are {listed(old)}.")
            names = [names.get(key, str(key)) for key in old]
        if isinstance(names, str) or len(names) != self.k or len(set(names)) != self.k:
            raise InputError(f"Give {self.k} different names, one for each cluster, not {names!r}.")
        model = replace(self._model, names=tuple(names))
        return replace(self, _model=model, _fitted=self._fitted and self._fitted.with_model(model))

    def stability(self, resamples: int = 100, seed: int = 0) -> pd.Series:
        """Each cluster's mean Jaccard similarity with its match in refitted bootstrap samples.

        Hennig reads 0.85 and over as highly stable, and under 0.6 as not to be trusted. The
        space is kept as fitted. Like `fpc::clusterboot` in R.
        """
        resamples = limits.whole_number("resamples", resamples, most=limits.MAX_RUNS)
        points, labels = self._points("stability()", RESAMPLE_ROWS)
        covariance = self._model.mixture.covariance if self._model.mixture else None
        seed = limits.whole_number("seed", seed, 0)
        similarities = bootstrap_jaccard(points, labels, self.k, covariance, resamples, seed)
        return pd.DataFrame(similarities, columns=self._model.index).mean().rename("jaccard")

    def summary(self) -> Summary:
        """The fit as a statistician would report it. It prints, and renders in a notebook."""
        centers = self.centers
        cells = pd.DataFrame(
            [figures(row) for row in centers.to_numpy().T[:100]], columns=centers.index
        )
        return Summary(
            self._title(),
            [
                describe_intake(self._intake, self._model.recipe.variables, self.settings["scale"]),
                *self._account(),
                "" if self.converged else "The fit stopped at its limit before it converged.",
                Exhibit(
                    f"Clusters: WCSS {number(self.wcss)} of TSS {number(self.tss)}, so they "
                    f"explain {self.explained:.2%}",
                    self._cluster_table(),
                ),
                Exhibit(
                    "Cluster means, in the original units",
                    cells.reindex(range(centers.shape[1])).set_axis(centers.columns),
                ),
            ],
        )

    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> Any:
        """Draw the result, on `ax` if given, and return the figure.

        Every result draws "clusters", "profile", "silhouette", "scree" and "biplot". A search
        adds "curves" (its default), "local", "global", "residual", "evidence" and the name of any
        of its spaces. A mixture adds "criteria".
        """
        drawings = self._drawings()
        return drawings[limits.one_of("kind", kind or self._usual_plot(), drawings)](ax)

    def to_html(self, path: PathLike) -> None:
        """Write a self-contained report: summary, profiles, plots, methods and versions."""
        from pcakm.report.page import report_page

        kinds = [self._usual_plot(), *(["clusters"] if self._fitted else [])]
        if self.k > 1:
            kinds += ["profile", *(["silhouette"] if self._fitted else [])]
        plots = {kind: self._drawings()[kind] for kind in kinds}
        summary = self.summary()
        methods = f"{self._methods()} {summary.pieces[0]}"
        page = report_page(summary, self.profile().summary(), plots, methods, self.settings)
        write_text(path, page)

    def to_r(self, path: PathLike) -> None:
        """Write a standalone R script, with the data, that stops unless R gets the same result."""
        write_text(path, clustering_script(self).text())

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, without the user's rows. `pcakm.load` reads it."""
        saving.save(self, self.kind, path)

    def __repr__(self) -> str:
        share = f", explaining {self.explained:.1%}" if self.k > 1 else ""
        return f"<{self._title()}{share}; see .summary()>"

    def _title(self) -> str:
        raise NotImplementedError

    def _account(self) -> list[Piece]:
        """The part of the summary that tells how this kind of result was reached."""
        raise NotImplementedError

    def _methods(self) -> str:
        """A paragraph for a paper's methods section."""
        raise NotImplementedError

    def _particulars(self) -> dict[str, Any]:
        """This kind's own columns of `glance`."""
        return {}

    def _usual_plot(self) -> str:
        return "clusters" if self._fitted else "profile"

    def _drawings(self) -> dict[str, Drawing]:
        from pcakm.report.plots import clusters, style

        def points(ax: "Axes | None") -> Any:
            rows, codes = self._rows("This plot").preview(style.MOST_POINTS)
            return clusters.scatter(self._coordinates(rows), self._named(codes), ax)

        def biplot(ax: "Axes | None") -> Any:
            rows, codes = self._rows("This plot").preview(style.MOST_POINTS)
            return self.pca._biplot(rows.columns, self._named(codes), ax)

        def silhouette(ax: "Axes | None") -> Any:
            if self.k < 2:
                raise InputError("A silhouette compares clusters, and there is only one.")
            rows, codes = self._points("This plot", SILHOUETTE_ROWS // 2)
            widths = silhouette_widths(rows, [codes])[0]
            return clusters.silhouette(widths, rows.weights, self._named(codes), ax)

        def heat_map(ax: "Axes | None") -> Any:
            profile = self._own_profile
            count = len(profile.clustered)
            return clusters.heat_map(
                profile.contrasts.iloc[:, :count], profile.means.iloc[:, :count], ax
            )

        return {
            "clusters": points,
            "profile": heat_map,
            "silhouette": silhouette,
            "scree": lambda ax: self.pca.plot("scree", ax),
            "biplot": biplot,
        }

    def _coordinates(self, rows: Block) -> pd.DataFrame:
        """The one or two axes that best show the space in which the rows were clustered."""
        space = self._model.space
        if space.basis is not None:
            names = [f"PC{number}" for number in range(1, min(space.width, 2) + 1)]
            return pd.DataFrame(space.project(rows.columns)[:2].T, columns=names)
        if space.width <= 2:
            return pd.DataFrame(rows.columns.T, columns=self._variables)
        return self.pca._leading_scores(rows.columns)

    def _points(self, purpose: str, size: int) -> tuple[Block, np.ndarray]:
        """Up to about `size` fitted rows in the model's space, with their clusters."""
        rows, codes = self._rows(purpose).preview(size)
        return Block(self._model.space.project(rows.columns), rows.weights), codes

    def _named(self, codes: np.ndarray) -> pd.Series:
        return pd.Series(pd.Categorical.from_codes(codes, self._model.index))

    def _cluster_table(self) -> pd.DataFrame:
        sizes = self.sizes
        return pd.DataFrame({"size": sizes, "share": sizes / sizes.sum(), "wcss": self._within})

    def _rows(self, purpose: str) -> Fitted:
        if self._fitted is None:
            raise InputError(
                f"{purpose} needs the fitted rows, which a saved model does not hold. Give a "
                "table to predict(), augment() or profile(), or fit again."
            )
        return self._fitted

    @cached_property
    def _own_profile(self) -> Profile:
        if self._fitted:
            return profile_of_rows(self._fitted)
        model = self._model
        return profile_of_moments(self._clusters, model.index, model.recipe.variables, self._intake)

    @cached_property
    def _labels(self) -> Any:
        return self._rows("labels").labels()

    @property
    def _variables(self) -> pd.Index:
        return pd.Index(self._model.recipe.variables, tupleize_cols=False)


def _augmented(model: Model, part: Part) -> pd.DataFrame:
    columns = [model.labels(part)]
    if model.mixture:
        columns.append((1 - model.probabilities(part).max(axis=1)).rename("uncertainty"))
    return _with_columns(part.frame, columns)


def _with_columns(frame: pd.DataFrame, columns: list[pd.Series]) -> pd.DataFrame:
    frame = frame.copy()
    for column in columns:
        name, levels = unused_name(str(column.name), frame.columns), frame.columns.nlevels
        frame[(name, *[""] * (levels - 1)) if levels > 1 else name] = column.array
    return frame
