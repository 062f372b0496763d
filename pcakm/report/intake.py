"""Tells what became of the user's rows and columns."""

from collections.abc import Hashable

from pcakm.report.document import plural
from pcakm.table.encoding import Encoding
from pcakm.table.names import listed
from pcakm.table.table import Intake


def describe_intake(intake: Intake, encoding: Encoding, scaled: bool) -> str:
    """One paragraph on the rows and columns used, left out and filled in."""
    variables = encoding.variables
    units = "scaled to unit variance" if scaled else "not scaled"
    sentences = [
        f"Data: {plural(intake.used, 'row')} and {plural(len(variables), 'column')}, {units}: "
        f"{listed(variables)}."
    ]
    if intake.incomplete:
        sentences.append(
            f"Left out for missing values: {intake.incomplete:,} of {plural(intake.rows, 'row')}."
        )
    if intake.imputed:
        sentences.append(f"Imputed with the column's mean: {plural(intake.imputed, 'gap')}.")
    if intake.weights is not None:
        origin = "Rows are weighted" + (f" by {intake.weights!r}" if intake.weights else "")
        meaning = "as counts" if intake.counts else "as relative weights"
        weightless = intake.rows - intake.incomplete - intake.used
        zeros = f"; {plural(weightless, 'row')} of weight zero played no part" if weightless else ""
        sentences.append(f"{origin}, read {meaning}{zeros}.")
    reasons: dict[str, list[Hashable]] = {}
    for name, why in intake.set_aside:
        if why != "weights":
            reasons.setdefault(why, []).append(name)
    if reasons:
        groups = "; ".join(f"{listed(names)} ({why})" for why, names in reasons.items())
        sentences.append(f"Set aside: {groups}.")
    return " ".join(sentences)
