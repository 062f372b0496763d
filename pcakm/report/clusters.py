"""The summary that every clustering shares."""

from dataclasses import dataclass

import pandas as pd

from pcakm.report.document import Exhibit, Piece, figures, number

_FORMATTED = 100  # variables; a summary shows fewer still
PLOT_CAPTIONS = {
    "curves": "Explained variance against the number of clusters. Rings mark each space's k.",
    "criteria": "Information criteria of the models tried. The ring marks the chosen one.",
    "clusters": "The rows by cluster. Of a long table, a random sample is drawn.",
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
        cells = shares.T.map(lambda share: "" if pd.isna(share) else f"{share:.0%}")
        names = [f"{variable}: {level}" for variable, level in shares.columns]
        exhibits.append(Exhibit("Each level's share of a cluster", cells.set_axis(names)))
    return exhibits
