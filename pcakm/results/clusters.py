"""The clusters of a result as tables and labels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.engine.moments import Moments
from pcakm.errors import InputError
from pcakm.results.fitted import Fitted
from pcakm.results.membership import Bounds, membership
from pcakm.results.model import Model, with_columns
from pcakm.results.pca import PCAResult
from pcakm.results.sums import SumsOfSquares
from pcakm.table.intake import Intake
from pcakm.table.names import listed
from pcakm.table.reading import open_new


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clusters(SumsOfSquares):
    """The clusters themselves: their labels, sizes and centres.

    The sums of squares are those of the space in which the rows were clustered. For a Dask
    table, whatever has a value for each row is a lazy Dask object.
    """

    settings: dict[str, Any]
    """The arguments of the fit."""
    converged: bool
    """Whether the iteration ended because nothing was left to gain."""
    _model: Model
    _intake: Intake
    _clusters: Moments  # of the numbers in the user's units, then of the levels' indicators
    _fitted: Fitted | None = None  # a saved model does not hold the rows
    _saved_bounds: Bounds | None = None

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
        """A row per cluster: its means in the user's units, and each category's commonest level.

        They are of the values observed, never of filled gaps. Those of `gmm` are its estimates.
        """
        means, shares = self._means, self._described[:, len(self._model.encoding.numeric) :]
        commonest, levels = {}, self._model.encoding.levels
        for name, own in levels.items():
            mine, shares = np.split(shares, [len(own)], axis=1)
            codes = np.where(np.isnan(mine[:, 0]), -1, mine.argmax(axis=1))
            commonest[name] = pd.Categorical.from_codes(codes, own)
        if not levels:
            return means
        centers = pd.concat([means, pd.DataFrame(commonest, means.index)], axis=1)
        return centers.set_axis(self._variables, axis=1)

    @property
    def shares(self) -> pd.DataFrame:
        """A row per cluster, and a column per level of a category: its share of the cluster."""
        encoding = self._model.encoding
        columns = pd.MultiIndex.from_tuples(encoding.level_names, names=["variable", "level"])
        return pd.DataFrame(self._described[:, len(encoding.numeric) :], self._model.index, columns)

    @cached_property
    def pca(self) -> PCAResult:
        """The principal components of the fitted rows, scaled if the fit was."""
        return PCAResult._of(self._rows("pca").prepared, self.settings["scale"])

    def predict(self, new: Any) -> Any:
        """The cluster of each row of another table. Columns are matched by name."""
        return open_new(new, self._model.encoding).per_row(self._model.labels)

    def membership(self, new: Any = None) -> Any:
        """How each fitted row, or each row of a `new` table, sits among the clusters.

        The columns are its `cluster` and `runner_up`, a `certainty` from 0 to 1, its `distance`
        from its cluster's centre, whether it is an `outlier` from every cluster, and the share of
        the variables that it `answered`.
        """
        encoding = self._model.encoding
        source = self._rows("membership()").table.source if new is None else open_new(new, encoding)
        return source.per_row(partial(membership, self._model, self._bounds))

    def tidy(self) -> pd.DataFrame:
        """A row per cluster: its size, its share of the rows, its WCSS and its centre."""
        table = self._cluster_table().reset_index()
        centers = self.centers.reset_index(drop=True)
        clash = {name: f"{name} (mean)" for name in table.columns if name in centers.columns}
        return pd.concat([table, centers.rename(columns=clash)], axis=1)

    def glance(self) -> pd.DataFrame:
        """The whole fit in one row."""
        sums = {name: getattr(self, name) for name in ("tss", "wcss", "bcss", "explained")}
        rows = {"k": self.k, "rows": self._intake.used, "left_out": self._intake.left_out}
        return pd.DataFrame([rows | sums | self._particulars() | {"converged": self.converged}])

    def augment(self, new: Any = None) -> Any:
        """The user's table, or a `new` one, with a `cluster` column added."""
        if new is not None:
            return open_new(new, self._model.encoding).per_row(self._model.augmented)
        fitted = self._rows("augment()")
        if fitted.labeller.given is None:
            return fitted.table.source.per_row(self._model.augmented)
        return with_columns(fitted.table.source.frame, {"cluster": self._labels.array})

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

    def _particulars(self) -> dict[str, Any]:
        """This kind's own columns of `glance`."""
        return {}

    def _cluster_table(self) -> pd.DataFrame:
        sizes = self.sizes
        return pd.DataFrame({"size": sizes, "share": sizes / sizes.sum(), "wcss": self._within})

    def _rows(self, purpose: str) -> Fitted:
        if self._fitted is None:
            raise InputError(
                f"{purpose} needs the fitted rows, which a saved model does not hold. Give a "
                "table to predict(), membership(), augment() or profile(), or fit again."
            )
        return self._fitted

    @cached_property
    def _labels(self) -> Any:
        return self._rows("labels").labels()

    @cached_property
    def _bounds(self) -> Bounds:
        if self._fitted:
            return Bounds.of_rows(self._fitted)
        count = len(self._model.encoding.numeric)
        return self._saved_bounds or Bounds.of_moments(self._clusters, count)

    @property
    def _described(self) -> Floats:
        return np.where(self._clusters.present > 0, self._clusters.means, np.nan)

    @property
    def _means(self) -> pd.DataFrame:
        count = len(self._model.encoding.numeric)
        return pd.DataFrame(self._described[:, :count], self._model.index, self._variables[:count])

    @property
    def _answers(self) -> pd.Series | None:
        """The rows that have each numeric variable, unless all have all."""
        present = self._clusters.present[:, : len(self._model.encoding.numeric)]
        if (present == self._clusters.masses[:, None]).all():
            return None
        return pd.Series(np.round(present.sum(axis=0)))

    @property
    def _variables(self) -> pd.Index:
        return pd.Index(self._model.encoding.variables, tupleize_cols=False)
