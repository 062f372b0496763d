"""A description of each cluster in the user's own units and categories."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Mask
from pcakm.engine.moments import Moments, group_moments, merge
from pcakm.engine.rows import Block
from pcakm.report.document import Exhibit, Piece, Summary, figures
from pcakm.results.fitted import Fitted, Labeller
from pcakm.table.encoding import Encoding
from pcakm.table.intake import Intake
from pcakm.table.roles import is_identifier, kind_of
from pcakm.table.source import Part, floats

MOST_LEVELS = 30  # a column with more is not a category
_NOTABLE = 0.3  # standard deviations from the overall mean
_TRAITS = 3


@dataclass(frozen=True, eq=False)
class Profile:
    """Means, spreads and cross-tables by cluster. All of them use the weights.

    There are no p-values: the clusters were built to differ on the clustered columns.
    """

    sizes: pd.Series
    """The rows, or the total weight, in each cluster."""
    means: pd.DataFrame
    """A row per cluster. The clustered variables come first, then the other numeric columns."""
    deviations: pd.DataFrame
    """Standard deviations, laid out as `means`."""
    contrasts: pd.DataFrame
    """Each mean less the overall mean, in overall standard deviations."""
    crosstabs: dict[Hashable, pd.DataFrame]
    """For each category column, the rows or total weight by cluster and level."""
    clustered: tuple[Hashable, ...]
    """The variables that formed the clusters."""

    @property
    def traits(self) -> pd.Series:
        """What sets each cluster apart: its largest contrasts on the clustered variables."""
        contrasts = self.contrasts.iloc[:, : len(self.clustered)]

        def phrase(row: pd.Series) -> str:
            top = row.iloc[np.argsort(-row.abs().fillna(0).to_numpy(), kind="stable")[:_TRAITS]]
            notable = top[top.abs() >= _NOTABLE]
            phrases = [
                f"{'high' if z > 0 else 'low'} {name} ({z:+.1f})" for name, z in notable.items()
            ]
            return ", ".join(phrases) or "near the average throughout"

        return contrasts.apply(phrase, axis=1).rename("traits")

    def summary(self) -> Summary:
        """The profile as text and tables."""
        cells = list(map(_cells, self.means.to_numpy().T, self.deviations.to_numpy().T))
        table = pd.DataFrame(cells, self.means.columns.to_flat_index(), self.means.index)
        count = len(self.clustered)
        pieces: list[Piece] = [
            "What sets each cluster apart, in standard deviations from the overall mean:",
            *(
                f"Cluster {name} ({share:.0%}): {traits}."
                for name, share, traits in zip(
                    self.sizes.index, self.sizes / self.sizes.sum(), self.traits, strict=True
                )
            ),
            Exhibit(
                "Clustered variables: mean (standard deviation) by cluster", table.iloc[:count]
            ),
        ]
        if len(table) > count:
            pieces.append(Exhibit("Other numeric columns", table.iloc[count:]))
        for name, counts in self.crosstabs.items():
            shares = counts.div(counts.sum(axis=1), axis=0).T.map("{:.0%}".format)
            pieces.append(Exhibit(f"{name}: share of each cluster", shares.replace("nan%", "")))
        return Summary("Cluster profiles", pieces)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def _cells(means: np.ndarray, deviations: np.ndarray) -> list[str]:
    """One variable's "mean (standard deviation)" in each cluster."""
    texts = figures([*means, *deviations], spread=np.fmax.reduce(deviations, initial=0))
    pairs = zip(texts[: len(means)], texts[len(means) :], strict=True)
    return [f"{mean} ({deviation})" if deviation else mean for mean, deviation in pairs]


def profile_of_moments(
    clusters: Moments, index: pd.Index, encoding: Encoding, intake: Intake
) -> Profile:
    """The profile of the clustered variables alone, which needs no rows."""
    count = len(encoding.numeric)
    numeric = Moments(
        clusters.masses,
        *(each[:, :count] for each in (clusters.present, clusters.means, clusters.squares)),
    )
    return _profile(numeric, intake.sizes(clusters.masses), index, encoding.numeric, [], {})


def profile_of_rows(fitted: Fitted) -> Profile:
    """The profile of every column that can describe the clusters. Gaps are passed over."""
    table, model = fitted.table, fitted.labeller.model
    head, intake, variables = table.source.head, table.intake, model.encoding.numeric
    skipped = {
        name
        for name, why in intake.set_aside
        if why in ("identifier", "constant", "weights", "code")
    }
    kinds = {
        name: kind_of(dtype, head, place)
        for place, (name, dtype) in enumerate(head.dtypes.items())
        if name not in variables and name not in skipped and not is_identifier(name)
    }
    numeric = [name for name, kind in kinds.items() if kind == "number"]
    categories = [name for name, kind in kinds.items() if kind in ("category", "text")]
    describe = partial(_describe, fitted.labeller, numeric, categories)
    masses, moments, tables = zip(*table.map_parts(describe, all_columns=True), strict=True)
    crosstabs = {}
    for name, parts in zip(categories, zip(*tables, strict=True), strict=True):
        if all(part is not None for part in parts):
            counts = pd.concat(parts).groupby(level=0, dropna=False, sort=False).sum()
            if len(counts) <= min(MOST_LEVELS, intake.used / 2):
                counts = intake.sizes(_in_order(counts, head[name]).T)
                crosstabs[name] = counts.set_axis(model.index).rename_axis(columns=[name])
    sizes = intake.sizes(np.sum(masses, axis=0))
    return _profile(merge(list(moments)), sizes, model.index, variables, numeric, crosstabs)


def _describe(
    labeller: Labeller,
    numeric: list[Hashable],
    categories: list[Hashable],
    part: Part,
    block: Block,
    used: Mask | None,
) -> tuple[np.ndarray, Moments, list[pd.DataFrame | None]]:
    labels, k = labeller(block), len(labeller.model.order)
    rows = slice(None) if used is None else used
    values = list(block.columns[: len(labeller.model.encoding.numeric)])
    values += [floats(part.frame[name])[rows] for name in numeric]

    def crosstab(name: Hashable) -> pd.DataFrame | None:
        column = part.frame[name]
        try:
            codes, levels = pd.factorize(column, use_na_sentinel=False)
        except TypeError:  # cells such as lists are no category
            return None
        if len(levels) > MOST_LEVELS:
            return None
        counts = np.bincount(codes[rows] * k + labels, block.weights, len(levels) * k)
        return pd.DataFrame(counts.reshape(-1, k), pd.Index(list(levels), dtype=object))

    moments = group_moments(
        Block(np.reshape(values, (len(values), len(block))), block.weights), labels, k
    )
    return np.bincount(labels, block.weights, k), moments, [crosstab(name) for name in categories]


def _in_order(counts: pd.DataFrame, column: pd.Series) -> pd.DataFrame:
    """Levels in their declared order, else alphabetical, with the missing ones last."""
    declared = list(getattr(column.dtype, "categories", []))
    levels = sorted(
        counts.index[counts.sum(axis=1) > 0].dropna(),
        key=lambda level: (
            declared.index(level) if level in declared else len(declared),
            str(level),
        ),
    )
    # Not .loc, which would take the levels False and True for a mask.
    ordered, missing = counts.reindex(pd.Index(levels, dtype=object)), counts[counts.index.isna()]
    if not missing.to_numpy().any():
        return ordered
    return pd.concat([ordered, missing.sum().to_frame("(missing)").T])


def _profile(
    moments: Moments,
    sizes: np.ndarray,
    index: pd.Index,
    variables: tuple[Hashable, ...],
    others: list[Hashable],
    crosstabs: dict[Hashable, pd.DataFrame],
) -> Profile:
    names, overall = pd.Index([*variables, *others], tupleize_cols=False), moments.pooled()
    means = np.where(moments.present > 0, moments.means, np.nan)
    spreads = overall.deviations
    contrasts = (means - overall.means) / np.where(spreads > 0, spreads, np.nan)
    return Profile(
        pd.Series(sizes, index, name="size"),
        pd.DataFrame(means, index, names),
        pd.DataFrame(moments.deviations, index, names),
        pd.DataFrame(contrasts, index, names),
        crosstabs,
        variables,
    )
