"""The result of `pcakm.pca`."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pcakm.components.pca import Components
from pcakm.components.retention import chance_eigenvalues
from pcakm.engine.arrays import Floats
from pcakm.io.writing import PathLike, write_text
from pcakm.k_means.centres import Centres
from pcakm.report.document import Exhibit, Summary
from pcakm.report.intake import describe_intake
from pcakm.results.model import Model, row_table
from pcakm.results.r_export import pca_script
from pcakm.table import limits
from pcakm.table.prepared import Prepared
from pcakm.table.reading import open_new
from pcakm.table.source import Source

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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

    _prepared: Prepared
    _components: Components
    scaled: bool
    """Whether the columns were scaled to unit variance."""
    _seed: int = 0

    @property
    def singular_values(self) -> pd.Series:
        """D, as R's `svd(scale(x))$d`."""
        values = self._components.singular_values
        return pd.Series(values, component_names(len(values)), name="singular_value", copy=True)

    @property
    def eigenvalues(self) -> pd.Series:
        """Each component's variance, as R's `prcomp(x)$sdev^2`."""
        divisor = self._mass - (not self._prepared.table.encoding.levels)  # FAMD's is n
        return (self.singular_values**2 / divisor).rename("eigenvalue")

    @property
    def explained(self) -> pd.Series:
        """Each component's share of the sum of squares."""
        return component_table(self._components.singular_values)["explained"]

    @property
    def cumulative(self) -> pd.Series:
        """The running total of `explained`: the paper's CEV."""
        return component_table(self._components.singular_values)["cumulative"]

    @property
    def loadings(self) -> pd.DataFrame:
        """V, a row per variable, as R's `prcomp(x)$rotation`."""
        variables = pd.Index(self._prepared.table.encoding.feature_names, tupleize_cols=False)
        return pd.DataFrame(self._components.space.basis, variables, self._names, copy=True)

    @property
    def scores(self) -> Any:
        """Z V on the user's index, as R's `prcomp(x)$x`. Rows with gaps are NaN."""
        return self._scores.copy()

    def transform(self, new: Any) -> Any:
        """The scores of other rows, as R's `predict(p, new)`. Columns are matched by name."""
        return self._project(open_new(new, self._prepared.table.encoding))

    def n_components(self, rule: float | str = 0.8) -> int:
        """How many components to keep.

        A number gives the fewest whose cumulative share reaches it. "kaiser" counts those with
        more than the average variance, and "parallel" the leading ones that beat chance.
        """
        if not isinstance(rule, str):
            return self._components.needed_for(limits.share("threshold", rule))
        if limits.one_of("rule", rule, ("kaiser", "parallel")) == "kaiser":
            average = self.eigenvalues.sum() / len(self.loadings)
            return int((self.eigenvalues > average * (1 + 1e-12)).sum())
        table = self.parallel_analysis()
        return int((table["eigenvalue"] > table["chance"] * (1 + 1e-12)).cumprod().sum())

    def parallel_analysis(self) -> pd.DataFrame:
        """Horn's test: each eigenvalue beside its 95th percentile for independent columns."""
        variances = self._prepared.moments.deviations[0] ** 2
        chance = chance_eigenvalues(variances, self._mass, self.scaled, self._seed)
        return self.eigenvalues.iloc[: len(chance)].to_frame().assign(chance=chance)

    def split(self) -> Any:
        """Ding and He's two clusters: 1 where the first score is zero or less, else 2."""
        table, space = self._prepared.table, self._components.space.leading(1)
        sides = Model(table.encoding.into(space), Centres(np.array([[-1.0], [1.0]])), np.arange(2))
        return table.source.per_row(sides.labels)

    def tidy(self) -> pd.DataFrame:
        """A row per component."""
        columns = [self.singular_values, self.eigenvalues, self.explained, self.cumulative]
        return pd.concat(columns, axis=1).reset_index()

    def summary(self) -> Summary:
        """The components, the leading loadings, and how many components to keep."""
        table = self._prepared.table
        return Summary(
            "Principal components",
            [
                describe_intake(table.intake, table.encoding, self.scaled),
                Exhibit("Components", self.tidy().set_index("component")),
                Exhibit("Loadings of the leading components", self.loadings.iloc[:, :6]),
                f"Components to keep: {self.n_components(0.8)} for 80% of the variance, "
                f"{self.n_components(0.9)} for 90%, {self.n_components('kaiser')} by Kaiser's "
                "rule.",
            ],
        )

    def plot(self, kind: str = "scree", ax: "Axes | None" = None) -> Any:
        """Draw the "scree" plot or the "biplot", and return the figure."""
        from pcakm.report.plots import components, style

        if limits.one_of("kind", kind, ("scree", "biplot")) == "scree":
            return components.scree(self.explained, ax)
        return self._biplot(self._prepared.table.preview(style.MOST_POINTS)[0].columns, None, ax)

    def to_r(self, path: PathLike) -> None:
        """Write a standalone R script, with the data, that stops unless R gets the same result."""
        write_text(path, pca_script(self).text())

    def _biplot(self, columns: Floats, labels: pd.Series | None, ax: "Axes | None") -> Any:
        from pcakm.report.plots import components

        return components.biplot(self._leading_scores(columns), self.loadings, labels, ax)

    def _leading_scores(self, columns: Floats) -> pd.DataFrame:
        """Up to two scores, with their shares in their names."""
        count = min(2, self._components.rank)
        names = [f"{name} ({share:.0%})" for name, share in self.explained.iloc[:count].items()]
        encoding = self._prepared.table.encoding.into(self._components.space.leading(count))
        return pd.DataFrame(encoding.points(columns).T, columns=names)

    @cached_property
    def _scores(self) -> Any:
        return self._project(self._prepared.table.source)

    def _project(self, source: Source) -> Any:
        encoding = self._prepared.table.encoding.into(self._components.space)
        return source.per_row(partial(row_table, encoding, np.asarray, self._names))

    @property
    def _names(self) -> pd.Index:
        return component_names(len(self._components.singular_values))

    @property
    def _mass(self) -> float:
        return float(self._prepared.moments.masses[0])

    def __repr__(self) -> str:
        first = self.explained.iloc[0]
        return f"<{len(self._names)} principal components, the first explaining {first:.1%}>"
