"""Tells what became of the user's rows and columns."""

from collections.abc import Hashable

from pcakm.report.document import number, plural
from pcakm.table.encoding import Encoding
from pcakm.table.intake import Intake
from pcakm.table.names import listed
from pcakm.table.selection import CATEGORY_ROLES

_MOST_NAMED = 40  # for each reason, since users must check what was set aside
_NO_WAY_BACK = ("date", "nested", "constant", "not chosen", "supplementary", *CATEGORY_ROLES)


def describe_intake(intake: Intake, encoding: Encoding, scaled: bool) -> str:
    """One paragraph on the rows and columns used, left out and filled in."""
    sentences = [
        _variables(intake, encoding, scaled),
        _missing_codes(encoding),
        _gaps(intake, encoding),
        _outliers(intake),
        _weights(intake),
        _set_aside(intake, encoding),
    ]
    return " ".join(filter(None, sentences))


def _variables(intake: Intake, encoding: Encoding, scaled: bool) -> str:
    numeric, categories = encoding.numeric, list(encoding.levels)
    units = "scaled to unit variance" if scaled else "not scaled"
    kinds = [f"{plural(len(numeric), 'column')}, {units}: {listed(numeric)}"] if numeric else []
    if categories:
        kinds.append(f"{plural(len(categories), 'category column')}: {listed(categories)}")
    return f"Data: {plural(intake.used, 'row')} and {'; and '.join(kinds)}."


def _missing_codes(encoding: Encoding) -> str:
    codes = [
        (repr(code) if isinstance(code, str) else f"{code:.15g}")
        + ("" if name is None else f" in {name!r}")
        for name, code in encoding.missing.codes
    ]
    return f"Read as gaps: {', '.join(codes)}." if codes else ""


def _gaps(intake: Intake, encoding: Encoding) -> str:
    sentences = []
    if intake.incomplete:
        why = "having under half of their values" if 0 < encoding.answered < 1 else "missing values"
        sentences.append(
            f"Left out for {why}: {intake.incomplete:,} of {plural(intake.rows, 'row')}."
        )
    if intake.gaps:
        if not encoding.imputer:
            how = "each row counts by the values that it has"
        elif encoding.imputer.loadings.size:
            how = "each row is placed by its other values, through regularised iterative PCA"
        else:
            how = "each is filled with its column's mean"
        sentences.append(f"The rows used have {plural(intake.gaps, 'gap')}; {how}.")
    return " ".join(sentences)


def _outliers(intake: Intake) -> str:
    if not intake.outliers:
        return ""
    named = [f"row {row!r} ({name!r} is {number(value)})" for row, name, value in intake.outlying]
    if named and (rest := intake.outliers - len(named)):
        named.append(f"and {rest:,} more")
    which = f": {', '.join(named)}" if named else ""
    return f"Left out, with no cluster: {plural(intake.outliers, 'gross outlier')}{which}."


def _weights(intake: Intake) -> str:
    if intake.weights is None:
        return ""
    origin = "Rows are weighted" + (f" by {intake.weights!r}" if intake.weights else "")
    meaning = "as counts" if intake.counts else "as relative weights"
    weightless = intake.rows - intake.left_out - intake.used
    zeros = f"; {plural(weightless, 'row')} of weight zero played no part" if weightless else ""
    return f"{origin}, read {meaning}{zeros}."


def _set_aside(intake: Intake, encoding: Encoding) -> str:
    reasons: dict[str, list[Hashable]] = {}
    for name, why in intake.set_aside:
        if why != "weights":
            reasons.setdefault(why, []).append(name)
    if not reasons:
        return ""
    groups = "; ".join(f"{listed(names, _MOST_NAMED)} ({why})" for why, names in reasons.items())
    ways = []
    if reasons.keys() & set(CATEGORY_ROLES) and not encoding.levels and "not chosen" not in reasons:
        ways.append("give categories=True for the categories")
    if reasons.keys() - set(_NO_WAY_BACK):
        ways.append(f"name {'the others' if ways else 'them'} in columns=")
    return f"Set aside: {groups}." + (f" (To use them, {', and '.join(ways)}.)" if ways else "")
