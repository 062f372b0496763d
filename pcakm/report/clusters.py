"""The summary that every clustering shares."""

from dataclasses import dataclass

import pandas as pd

from pcakm.report.document import Exhibit, Piece, figures, number
from pcakm.report.profile import percent

_FORMATTED = 100  # variables; a summary shows fewer still
_NEARLY_ALL = 0.9  # of the variance; the others together then weigh a ninth as much
_STABLE_FROM = [0, 0.6, 0.75, 0.85, 2]  # Hennig's guide to mean Jaccard similarities
_READINGS = ["not to be trusted", "a pattern, with uncertain borders", "stable", "highly stable"]
PLOT_CAPTIONS = {
    "curves": "Explained variance against the number of clusters. Rings mark each space's k.",
    "criteria": "Information criteria of the models tried. The ring marks the chosen one.",
    "clusters": "The rows by cluster, in the view that separates the clusters best.",
    "profile": "Cluster means, coloured by their distance from the overall mean.",
    "silhouette": "Silhouette widths: near 1 a row is deep in its cluster, near 0 on a border.",
}


@dataclass(frozen=True)
class Wording:
    """What one kind of result says for itself."""

    title: str
    account: list[Piece]  # how the clusters were reached
    methods: str  # a paragraph for a paper's methods section
    answer: tuple[Piece, ...] = ()  # what comes before all else
    alternatives: tuple[Piece, ...] = ()  # how other numbers of clusters, or other models, compare
    references: tuple[str, ...] = ()  # in full, for each work that `methods` cites
    has_levels: bool = False  # whether the account already describes the clusters by their levels
    unit_free: bool = False  # whether the fit is the same in any units of the variables


def answer(k: int, explained: float) -> str:
    """For a kind of result that has no opening of its own."""
    if k == 1:
        return "All the rows form one cluster."
    return f"The rows are divided into {k} clusters, which explain {explained:.1%} of the variance."


def dominance(variances: pd.Series) -> str:
    """Says if one of the variables of an unscaled fit has nearly all of their `variances`."""
    if len(variances) < 2 or not variances.max() >= _NEARLY_ALL * variances.sum() > 0:
        return ""
    share, name = percent(variances.max() / variances.sum()), variances.idxmax()
    return (
        f"{name!r} holds {share} of the variance, as the columns are not scaled, so the result "
        "is little more than that one column. Give scale=True to weigh the columns alike."
    )


def stability(similarities: pd.Series, resamples: int) -> list[Piece]:
    shown = similarities.round(2)
    readings = pd.cut(shown, _STABLE_FROM, right=False, labels=_READINGS).astype(object)
    table = pd.DataFrame({"Jaccard": shown.map("{:.2f}".format, "ignore"), "Reading": readings})
    note = (
        f"The clusters were fitted again to {resamples} bootstrap samples. Jaccard is the mean "
        "overlap of a cluster with its best match, from 0 to 1. A stable cluster need not be a "
        "separate group: a cut through one cloud can be stable too."
    )
    table = table.fillna("").rename_axis(index="Cluster")
    return [Exhibit("Would another sample give the same clusters?", table, note, ("Reading",))]


def convergence(converged: bool) -> str:
    return "" if converged else "The fit stopped at its limit before it converged."


def size_exhibit(table: pd.DataFrame, wcss: float, tss: float, explained: float) -> Exhibit:
    sums = f"WCSS {number(wcss)} of TSS {number(tss)}"
    return Exhibit(f"Clusters: {sums}, so they explain {explained:.2%}", table)


def centre_exhibits(
    means: pd.DataFrame, answers: pd.Series | None, shares: pd.DataFrame
) -> list[Exhibit]:
    """The clusters' means, with each variable's n if there are gaps, and their levels."""
    exhibits = []
    if means.shape[1]:
        rows = [figures(row) for row in means.to_numpy().T[:_FORMATTED]]
        cells = pd.DataFrame(rows, columns=means.index).reindex(range(means.shape[1]))
        cells, caption = cells.set_axis(means.columns), "Cluster means, in the original units"
        if answers is not None:
            cells.insert(cells.shape[1], "n", answers.to_numpy(), allow_duplicates=True)
            caption += ", of the n values observed"
        exhibits.append(Exhibit(caption, cells))
    if shares.shape[1]:
        cells = shares.T.map(lambda share: "" if pd.isna(share) else percent(share))
        names = [f"{variable}: {level}" for variable, level in shares.columns]
        exhibits.append(Exhibit("Each level's share of a cluster", cells.set_axis(names)))
    return exhibits
