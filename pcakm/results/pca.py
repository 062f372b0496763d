"""The result of `pcakm.pca`."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from pcakm.components.pca import Components
from pcakm.components.retention import Independence
from pcakm.components.rotation import varimax
from pcakm.engine.arrays import Floats
from pcakm.engine.assigner import Record
from pcakm.engine.moments import Moments
from pcakm.errors import InputError
from pcakm.io.writing import PathLike, write_text
from pcakm.k_means.centres import Centres
from pcakm.report import pca as words
from pcakm.report.document import Summary
from pcakm.results import saving
from pcakm.results.model import Model, row_table
from pcakm.results.pca_chance import independence
from pcakm.results.pca_drawings import pca_drawings
from pcakm.results.pca_supplementary import Supplement, by_variable, summed_by_variable
from pcakm.results.r_export import pca_script
from pcakm.results.shown_rows import View
from pcakm.table import limits
from pcakm.table.encoding import Encoding
from pcakm.table.intake import Intake
from pcakm.table.prepared import Prepared
from pcakm.table.reading import open_new
from pcakm.table.source import Source
from pcakm.table.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_QUICK_CHANCE = 200**3  # a summary runs a parallel analysis of up to this work, about a second


def component_names(count: int) -> pd.Index:
    return pd.Index([f"PC{number}" for number in range(1, count + 1)], name="component")


def component_table(singular_values: Floats) -> pd.DataFrame:
    """The paper's Table 2: each component's share of the sum of squares, and the running total."""
    running = np.cumsum(singular_values**2)
    shares = {"explained": singular_values**2 / running[-1], "cumulative": running / running[-1]}
    return pd.DataFrame(shares, component_names(len(running)))


@dataclass(frozen=True, eq=False)
class PCAResult:
    """Principal components: Z = U D V', where Z is the centred and perhaps scaled table.

    In each component the loading of greatest magnitude is positive; on a tie, the first of them.
    """

    kind: ClassVar[str] = "pca"

    scaled: bool
    """Whether the columns were scaled to unit variance."""
    _encoding: Encoding  # it ends in the scores
    _singular_values: Floats
    _moments: Moments  # of the numbers and indicators
    _intake: Intake
    _fitted: Table | Independence  # the rows or, once saved, what parallel analysis needs of them
    _seed: int = 0
    _supplement: Supplement | None = None

    @classmethod
    def _of(cls, prepared: Prepared, scale: bool, seed: int = 0) -> Self:
        table, found = prepared.table, prepared.components(scale)
        encoding = table.encoding.into(found.space)
        return cls(
            scale, encoding, found.singular_values, prepared.moments, table.intake, table, seed
        )

    @property
    def singular_values(self) -> pd.Series:
        """D, as R's `svd(scale(x))$d`."""
        return pd.Series(self._singular_values, self._names, name="singular_value", copy=True)

    @property
    def eigenvalues(self) -> pd.Series:
        """Each component's variance, as R's `prcomp(x)$sdev^2`."""
        divisor = self._mass - (not self._encoding.levels)  # FAMD's is n
        return (self.singular_values**2 / divisor).rename("eigenvalue")

    @property
    def explained(self) -> pd.Series:
        """Each component's share of the sum of squares."""
        return component_table(self._singular_values)["explained"]

    @property
    def cumulative(self) -> pd.Series:
        """The running total of `explained`: the paper's CEV."""
        return component_table(self._singular_values)["cumulative"]

    @property
    def loadings(self) -> pd.DataFrame:
        """V, a row per numeric variable and per level, as R's `prcomp(x)$rotation`."""
        return self._labelled(self._encoding.space.basis, self._encoding.feature_names)

    @property
    def correlations(self) -> pd.DataFrame:
        """Each variable's correlation, or a category's correlation ratio, with each component."""
        count, moments = len(self._encoding.numeric), self._moments
        squares = np.append(moments.squares[0, :count], self._mass * moments.means[0, count:])
        lengths = np.sqrt(np.where(squares > 0, squares, np.nan)) / self._encoding.space.scale
        parts = by_variable(self._encoding, self._stretched / lengths[:, None])
        return self._labelled(parts, self._encoding.variables)

    @property
    def contributions(self) -> pd.DataFrame:
        """Each variable's share of each component's variance. A column adds up to 1."""
        shares = summed_by_variable(self._encoding, self.loadings.to_numpy() ** 2)
        return self._labelled(shares, self._encoding.variables)

    @property
    def cos2(self) -> pd.DataFrame:
        """Each component's share of each variable's variance. A row adds up to 1."""
        encoding = self._encoding
        totals = summed_by_variable(encoding, self._moments.squares[0] / encoding.space.scale**2)
        held = summed_by_variable(encoding, self._stretched**2)
        shares = held / np.where(totals > 0, totals, np.nan)[:, None]
        return self._labelled(shares, encoding.variables)

    @property
    def supplementary(self) -> pd.DataFrame:
        """As `correlations`, for the supplementary columns, each on the rows that have it."""
        if not (own := self._supplement):
            return self._labelled(np.empty((0, len(self._names))), [])
        return self._labelled(own.correlations, own.encoding.variables)

    @property
    def level_coordinates(self) -> pd.DataFrame:
        """The mean scores of each level's rows, supplementary levels last.

        In MCA they are divided by the component's standard deviation, as is the custom.
        """
        encoding, own = self._encoding, self._supplement
        factors = encoding.space.scale, self._mass * self._moments.means[0]
        scales, masses = (each[len(encoding.numeric) :, None] for each in factors)
        means = self._stretched[len(encoding.numeric) :] * self._singular_values * scales / masses
        names = encoding.level_names + (own.encoding.level_names if own else [])
        means = np.vstack([means, own.level_means]) if own else means
        if not encoding.numeric:
            deviations = np.sqrt(self.eigenvalues.to_numpy())
            means /= np.where(deviations > 0, deviations, 1)
        index = pd.MultiIndex.from_tuples(names, names=["variable", "level"])
        return pd.DataFrame(means, index, self._names)

    @property
    def scores(self) -> Any:
        """Z V on the user's index, as R's `prcomp(x)$x`. Rows that were left out are NaN."""
        return self._scores.copy()

    def transform(self, new: Any) -> Any:
        """The scores of other rows, as R's `predict(p, new)`. Columns are matched by name."""
        return self._project(open_new(new, self._encoding))

    def rotate(self, n_components: int) -> pd.DataFrame:
        """The leading loadings, times their components' standard deviations, after varimax.

        As R's `varimax(p$rotation[, 1:n] %*% diag(p$sdev[1:n]))`, with Kaiser's normalisation.
        The order and the signs of the columns mean nothing.
        """
        count = limits.whole_number("n_components", n_components, most=self._components.rank)
        unrotated = (self.loadings * np.sqrt(self.eigenvalues)).iloc[:, :count]
        names = pd.Index([f"RC{number}" for number in range(1, count + 1)], name="component")
        return pd.DataFrame(varimax(unrotated.to_numpy()), unrotated.index, names)

    def n_components(self, rule: float | str = 0.8) -> int:
        """How many components to keep.

        A number gives the fewest whose cumulative share reaches it. "kaiser" counts those with
        more than the average variance, and "parallel" the leading ones that beat chance.
        """
        if not isinstance(rule, str):
            return self._components.needed_for(limits.share("threshold", rule))
        if limits.one_of("rule", rule, ("kaiser", "parallel")) == "kaiser":
            return int((self.explained * self._encoding.rank > 1 + 1e-12).sum())
        table = self.parallel_analysis()
        return int((table["eigenvalue"] > table["chance"] * (1 + 1e-12)).cumprod().sum())

    def parallel_analysis(self) -> pd.DataFrame:
        """Horn's test: each eigenvalue beside its 95th percentile for independent variables."""
        return self.eigenvalues.iloc[: len(self._chance)].to_frame().assign(chance=self._chance)

    def split(self) -> Any:
        """Ding and He's two clusters: 1 where the first score is zero or less, else 2."""
        first = self._encoding.into(self._encoding.space.leading(1))
        sides = Model(first, Centres(np.array([[-1.0], [1.0]])), np.arange(2))
        return self._rows("split()").source.per_row(sides.labels)

    def tidy(self) -> pd.DataFrame:
        """A row per component."""
        columns = [self.singular_values, self.eigenvalues, self.explained, self.cumulative]
        return pd.concat(columns, axis=1).reset_index()

    def summary(self) -> Summary:
        """The components, how many to keep, and what they measure."""
        return words.summary(self._findings(), self.loadings)

    def plot(
        self,
        kind: str = "scree",
        ax: "Axes | None" = None,
        *,
        components: Any = None,
        color: Any = None,
        labels: Any = None,
        ellipses: bool = False,
    ) -> Any:
        """Draw the result, on `ax` if given, and return the figure.

        The kinds are "scree", "correlations" (the circle), "contributions", "levels", "scores" and
        "biplot". `components` gives the numbers of those to draw. Rows take their `color` and
        `labels` from a column or from a value for each row; `labels=True` writes their index.
        `ellipses` outlines each colour's rows.
        """
        view = View.of(components, color, labels, ellipses)
        findings = self._findings(with_chance=str(kind).casefold() == "scree")
        kinds = pca_drawings(findings, partial(self._rows, "This plot"), view)
        kind = limits.one_of("kind", kind, kinds)
        view.check(kind, ("scores", "biplot"), [name for name in kinds if name != "scree"])
        return kinds[kind](ax)

    def to_html(self, path: PathLike, *, color: Any = None, labels: Any = False) -> None:
        """Write a self-contained report: tables, figures and methods.

        It names no row unless `labels` asks for that. `color` and `labels` are as in `plot`.
        """
        from pcakm.report.page import Illustration, numbered, report_page

        view = replace(View.of(None, color, labels, color is not None), published=True)
        findings = self._findings()
        drawn = pca_drawings(findings, partial(self._rows, "This plot"), view)
        captions = words.captions(findings, isinstance(self._fitted, Table))
        sections: dict[str, list[Any]] = {
            "Summary": words.overview(findings),
            "Tables": numbered(*words.tables(findings, self.loadings)),
            "Figures": [Illustration(text, drawn[kind]) for kind, text in captions.items()],
        }
        settings = {"scale": self.scaled, "seed": self._seed}
        write_text(
            path, report_page(findings.title, sections, *words.paragraph(findings), settings)
        )

    def to_r(self, path: PathLike) -> None:
        """Write a standalone R script, with the data, that stops unless R gets the same result."""
        write_text(path, pca_script(self).text())

    def save(self, path: PathLike) -> None:
        """Write the components as JSON, without the user's rows. `pcakm.load` reads it."""
        record = {
            "kind": self.kind,
            "settings": {"scale": self.scaled, "seed": self._seed},
            "encoding": self._encoding.record(),
            "intake": self._intake.record(),
            "singular_values": self._singular_values,
            "moments": vars(self._moments),
            "independence": self._independence.record(),
            "supplementary": self._supplement and self._supplement.record(),
        }
        saving.save(record, path)

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        return cls(
            record["settings"]["scale"],
            Encoding.from_record(record["encoding"]),
            np.array(record["singular_values"], float),
            Moments(**{name: np.array(each, float) for name, each in record["moments"].items()}),
            Intake.from_record(record["intake"]),
            Independence.from_record(record["independence"]),
            record["settings"]["seed"],
            record["supplementary"] and Supplement.from_record(record["supplementary"]),
        )

    def _findings(self, with_chance: bool = True) -> words.Findings:
        """The tables from which the summary, the report and the plots are made."""
        components = self.tidy().set_index("component")
        kept = {rule: self.n_components(rule) for rule in (0.8, 0.9, "kaiser")}
        if with_chance and len(components) ** 2 * self._encoding.rank <= _QUICK_CHANCE:
            components["chance"] = self.parallel_analysis()["chance"]
            kept["parallel"] = self.n_components("parallel")
        shown = replace(self, _supplement=self._supplement and self._supplement.shown())
        return words.Findings(
            self._intake,
            self._encoding,
            self.scaled,
            self._components.rank,
            components,
            kept,
            self.correlations,
            self.contributions,
            self.cos2,
            shown.supplementary,
            tuple(self._supplement.encoding.levels) if self._supplement else (),
            shown.level_coordinates,
        )

    def _rows(self, purpose: str) -> Table:
        if not isinstance(self._fitted, Table):
            raise InputError(
                f"{purpose} needs the fitted rows, which a saved PCA does not hold. Give a table "
                "to transform(), or fit again."
            )
        return self._fitted

    @cached_property
    def _independence(self) -> Independence:
        if isinstance(self._fitted, Independence):
            return self._fitted
        return independence(self._fitted, self._moments, self._components)

    @cached_property
    def _chance(self) -> Floats:
        return self._independence.chance_eigenvalues(self.scaled, self._seed)

    @cached_property
    def _scores(self) -> Any:
        return self._project(self._rows("scores").source)

    def _project(self, source: Source) -> Any:
        return source.per_row(partial(row_table, self._encoding, np.asarray, self._names))

    def _labelled(self, values: Any, rows: Any) -> pd.DataFrame:
        return pd.DataFrame(values, pd.Index(rows, tupleize_cols=False), self._names, copy=True)

    @property
    def _components(self) -> Components:
        return Components(self._encoding.space, self._singular_values)

    @property
    def _stretched(self) -> Floats:
        """V D."""
        return self._singular_values * self.loadings.to_numpy()

    @property
    def _names(self) -> pd.Index:
        return component_names(len(self._singular_values))

    @property
    def _mass(self) -> float:
        return float(self._moments.masses[0])

    def __repr__(self) -> str:
        first = self.explained.iloc[0]
        return f"<{len(self._names)} principal components, the first explaining {first:.1%}>"
