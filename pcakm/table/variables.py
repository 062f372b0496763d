"""Decides which of a table's columns can be its variables."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Mask
from pcakm.errors import InputError
from pcakm.table import formula
from pcakm.table.encoding import Encoding
from pcakm.table.kinds import is_identifier, kind_of
from pcakm.table.names import find_columns, listed
from pcakm.table.survey import Survey

Columns = str | Iterable[Hashable] | None

MOST_GAPS = 0.75  # of one column
FEWEST_COMPLETE = 0.1  # of the rows
_LARGEST, _SMALLEST = 1e100, 1e-100  # squares and their sums must fit in a double


def candidates(
    head: pd.DataFrame, columns: Columns, weight_name: Hashable | None
) -> tuple[Encoding, dict[Hashable, str]]:
    """The variables that `columns` asks for, and the kind of each other column."""
    names = head.columns.tolist()
    dtypes = head.dtypes.tolist()
    kinds = {name: kind_of(dtypes[place], head, place) for place, name in enumerate(names)}
    if weight_name is not None:
        kinds[weight_name] = "weights"
    numeric = [name for name, kind in kinds.items() if kind == "number"]
    if columns is None:
        encoding = Encoding(tuple(numeric))
    elif isinstance(columns, str) and columns not in kinds and set(columns) & set("~+("):
        terms = formula.parse(columns, numeric)
        encoding = Encoding(tuple(terms), tuple(terms.values()))
    else:
        wanted = [columns] if np.isscalar(columns) else list(columns)
        encoding = Encoding(tuple(names[place] for place in find_columns(head.columns, wanted)))
        if len(set(encoding.variables)) < len(wanted):
            raise InputError(f"columns= repeats a name: {listed(wanted)}. Give each once.")
    if columns is not None and not encoding.inputs:
        raise InputError(f"columns={columns!r} names no column. Name at least one.")
    read = set(encoding.variables)
    if encoding.expressions:
        read = {names[place] for place in find_columns(head.columns, encoding.inputs)}
    others = {name: kind for name, kind in kinds.items() if name not in read}
    return encoding, {
        name: "not chosen" if kind == "number" else kind for name, kind in others.items()
    }


def find_identifiers(encoding: Encoding, found: Survey) -> Mask:
    """The variables that only label the rows."""
    rows = found.rows - found.blank
    # Only the first rows of each part were judged, so the range must agree with them.
    counting = (
        found.counting & found.whole & (found.high - found.low >= found.count - 1) & (rows > 2)
    )
    facts = zip(encoding.variables, found.whole.tolist(), counting.tolist(), strict=True)
    return np.array([is_identifier(name, whole, counts, rows) for name, whole, counts in facts])


def refuse_gaps(encoding: Encoding, found: Survey, impute: bool) -> None:
    """Raise if gaps leave too few rows to stand for the table."""
    rows, gaps = found.rows - found.blank, found.gaps - found.blank
    worst = int(gaps.argmax())
    if gaps[worst] == rows or (gaps[worst] > MOST_GAPS * rows and not impute):
        raise InputError(
            f"Column {encoding.variables[worst]!r} is almost all gaps: {found.gaps[worst]:,} of "
            f"{found.rows:,} rows. Leave it out with columns=, or drop those rows yourself."
        )
    if found.placed < FEWEST_COMPLETE * rows:
        names = [encoding.variables[place] for place in np.argsort(-gaps)[:3] if gaps[place]]
        raise InputError(
            f"Only {found.placed:,} of {found.rows:,} rows are complete; {listed(names)} have the "
            "most gaps. Choose fewer columns, or fill gaps with impute=True."
        )
    if found.count < 2:
        raise InputError(
            f"At least 2 complete rows with positive weight are needed, not {found.count}."
        )


def find_constants(encoding: Encoding, found: Survey, allow_all: bool) -> Mask:
    """The variables that do not vary. Values too extreme to square are refused."""
    size, span = np.maximum(-found.low, found.high), found.high - found.low
    constant = ~(span > 4e-16 * size)  # 0.1 + 0.2 and 0.3 are the same value
    if (extreme := ~constant & ((size > _LARGEST) | (span < _SMALLEST))).any():
        place = int(extreme.argmax())
        raise InputError(
            f"Column {encoding.variables[place]!r} runs from {found.low[place]:g} to "
            f"{found.high[place]:g}, too extreme to square. Rescale it, or mark codes as missing."
        )
    if constant.all() and not allow_all:
        raise InputError(
            f"Every numeric column is constant ({listed(encoding.variables)}), so there is only 1 "
            "distinct row. Give columns that vary."
        )
    return constant
