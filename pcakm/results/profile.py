"""A description of each cluster in the user's own units and categories."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.errors import InputError
from pcakm.report import profile as words
from pcakm.report.document import Piece, Summary
from pcakm.report.table_one import TableOne
from pcakm.results.description.census import Census
from pcakm.results.description.columns import Columns
from pcakm.results.description.shapes import Shapes
from pcakm.results.description.short_form import short_form
from pcakm.results.fitted import Fitted
from pcakm.results.membership import typical_rows
from pcakm.table import limits


class Profile:
    """Means, spreads, cross-tables and tests by cluster, all weighted and of observed values.

    The sizes, means and traits take one pass over the rows. The rest is computed on first use.
    """

    def __init__(self, census: Census, fitted: Fitted | None) -> None:
        self._census, self._fitted, self._index = census, fitted, census.model.index

    @property
    def sizes(self) -> pd.Series:
        """The rows, or the total weight, in each cluster."""
        sizes = self._census.intake.sizes(self._census.numbers.moments.masses)
        return pd.Series(sizes, self._index, name="size")

    @property
    def clustered(self) -> tuple[Hashable, ...]:
        """The variables that formed the clusters: the numbers, then the categories."""
        return self._census.model.encoding.variables

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row per cluster. The clustered numbers come first, then the other numeric columns."""
        return self._by_number(self._census.numbers.means)

    @cached_property
    def deviations(self) -> pd.DataFrame:
        """Standard deviations, laid out as `means`."""
        return self._by_number(self._census.numbers.deviations)

    @cached_property
    def observed(self) -> pd.DataFrame:
        """The n behind each mean: the rows that have a value, laid out as `means`."""
        return self._by_number(np.round(self._census.numbers.rows)).astype(np.int64)

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Each mean less the overall mean, in overall standard deviations."""
        numbers, overall = self._census.numbers, self._census.numbers.pooled()
        spreads = np.where(overall.deviations > 0, overall.deviations, np.nan)
        return self._by_number((numbers.means - overall.means) / spreads)

    @cached_property
    def crosstabs(self) -> dict[Hashable, pd.DataFrame]:
        """The rows or total weight by cluster and level, for each category column.

        A column of at most seven distinct numbers has one too, unless it was clustered.
        """
        census, crosstabs = self._census, {}
        shapes = self._columns.shapes if census.others else None
        coded = {n: shapes.tallies[n] for n in census.others if shapes and n in shapes.tallies}
        for name, tally in (census.tallies | coded).items():
            gaps = [tally.gaps] * bool(tally.gaps.any())
            levels = [*tally.levels, *[words.MISSING] * len(gaps)]
            columns = pd.Index(levels, dtype=object, name=name, tupleize_cols=False)
            sizes = census.intake.sizes(np.column_stack([tally.masses, *gaps]))
            crosstabs[name] = pd.DataFrame(sizes, self._index, columns)
        return crosstabs

    @property
    def traits(self) -> pd.Series:
        """What sets each cluster apart: its largest contrasts on the clustered variables."""
        encoding, (means, contrasts, overall) = self._census.model.encoding, self._features
        phrases = [
            words.traits(encoding, own, strengths, overall)
            for own, strengths in zip(means, contrasts, strict=True)
        ]
        return pd.Series(phrases, self._index, name="traits")

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Whether the clusters differ on each column that did not form them.

        The columns are `test`, `n`, `statistic`, `effect` (eta squared, or Cramér's V), `p`, and
        `p_adjusted` by Holm's method. Relative weights get design-based tests.
        """
        self._rows("tests")
        return self._columns.tests()

    @cached_property
    def typical(self) -> pd.DataFrame:
        """The five rows nearest to each cluster's centre, on the user's index."""
        return typical_rows(self._rows("typical"))

    @cached_property
    def short_form(self) -> pd.DataFrame:
        """The best variable for telling the clusters apart, the best to add to it, up to ten.

        `accuracy` is the share of rows that so many variables put in their own cluster, by linear
        discriminant analysis in ten-fold cross-validation on at most about 5,000 rows.
        """
        return short_form(self._rows("short_form"))

    def table(self, fewest: int = words.FEWEST_ROWS) -> pd.DataFrame:
        """A paper's Table 1, as text: mean (SD), median [quartiles] or n (%), as a column suits.

        A column that did not form the clusters is shown only for `fewest` rows or more. Beyond
        100,000 rows, the medians and quartiles are those of a sample.
        """
        fewest = limits.whole_number("fewest", fewest)
        return self._table(fewest).frame(self._adjusted)

    def summary(self) -> Summary:
        """The traits, and Table 1 without its tests."""
        pieces: list[Piece] = [
            *words.trait_lines(self._census.model.encoding, self.sizes, self.traits),
            self._table().exhibit({}),
        ]
        return Summary("Cluster profiles", pieces)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _table(self, fewest: int = words.FEWEST_ROWS) -> TableOne:
        census, shapes = self._census, self._columns.shapes
        identifiers = [name for name in census.numeric if shapes and name in shapes.identifiers]
        return TableOne(
            sizes=self.sizes,
            rows=census.numbers.powers[0].masses if census.intake.counts or shapes else None,
            entries=self._columns.entries(fewest),
            clustered=len(self.clustered),
            fewest=fewest,
            weighted=not census.intake.counts,
            sampled=bool(shapes and not shapes.whole),
            omitted=[*census.omitted, *identifiers],
        )

    @property
    def _adjusted(self) -> dict[Hashable, float]:
        return dict(self.tests["p_adjusted"].items()) if self._fitted else {}

    @cached_property
    def _columns(self) -> Columns:
        shapes = Shapes.of(self._fitted, self._census) if self._fitted else None
        return Columns(self._census, shapes)

    @cached_property
    def _features(self) -> tuple[Floats, Floats, Floats]:
        """The clustered numbers, then levels: the means or shares, contrasts, and overall ones."""
        census, count = self._census, len(self._census.model.encoding.numeric)
        numbers = census.numbers.part(slice(None), slice(count))
        means, overall = [numbers.means], [numbers.pooled().means[0]]
        spreads = [numbers.pooled().deviations[0]]
        with np.errstate(invalid="ignore", divide="ignore"):
            for name in census.model.encoding.levels:
                masses = census.tallies[name].masses
                means.append(masses / masses.sum(axis=1, keepdims=True))
                overall.append(masses.sum(axis=0) / masses.sum())
                spreads.append(np.sqrt(overall[-1] * (1 - overall[-1])))
            own, whole, spread = np.hstack(means), np.hstack(overall), np.hstack(spreads)
            return own, (own - whole) / np.where(spread > 0, spread, np.nan), whole

    @property
    def _clustered_means(self) -> pd.DataFrame:
        return self._by_feature(self._features[0])

    @property
    def _clustered_contrasts(self) -> pd.DataFrame:
        return self._by_feature(self._features[1])

    def _by_feature(self, values: Floats) -> pd.DataFrame:
        names = pd.Index(self._census.model.encoding.feature_names, tupleize_cols=False)
        return pd.DataFrame(values, self._index, names)

    def _by_number(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(
            values, self._index, pd.Index(self._census.numeric, tupleize_cols=False)
        )

    def _rows(self, purpose: str) -> Fitted:
        if self._fitted is None:
            raise InputError(
                f"{purpose} needs rows, which a saved model does not hold. Give a table to "
                "profile()."
            )
        return self._fitted
