"""The summary that every clustering shares."""

from dataclasses import dataclass

import pandas as pd

from pcakm.report.document import Exhibit, Piece, figures, number

_FORMATTED = 100  # variables; a summary shows fewer still


@dataclass(frozen=True)
class Wording:
    """What one kind of result says for itself."""

    title: str
    account: list[Piece]  # how the clusters were reached
    methods: str  # a paragraph for a paper's methods section
    answer: tuple[Piece, ...] = ()  # what comes before all else


def convergence(converged: bool) -> str:
    return "" if converged else "The fit stopped at its limit before it converged."


def size_exhibit(table: pd.DataFrame, wcss: float, tss: float, explained: float) -> Exhibit:
    sums = f"WCSS {number(wcss)} of TSS {number(tss)}"
    return Exhibit(f"Clusters: {sums}, so they explain {explained:.2%}", table)


def centre_exhibit(centers: pd.DataFrame) -> Exhibit:
    rows = [figures(row) for row in centers.to_numpy().T[:_FORMATTED]]
    cells = pd.DataFrame(rows, columns=centers.index).reindex(range(centers.shape[1]))
    return Exhibit("Cluster means, in the original units", cells.set_axis(centers.columns))
