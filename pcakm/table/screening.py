"""What a survey says against a variable: a reason to set it aside, or to refuse the table."""

from collections.abc import Hashable

import numpy as np

from pcakm.errors import InputError
from pcakm.table.encoding import Encoding
from pcakm.table.limits import MAX_LEVELS
from pcakm.table.names import listed
from pcakm.table.roles import (
    FIRST_SERIAL,
    is_date,
    is_free_text,
    ranks_among,
    role_of_whole_numbers,
)
from pcakm.table.survey import Survey

MOST_GAPS = 0.75  # of one column; with more, it says too little about most rows
FEWEST_PLACED = 0.1  # of the rows; fewer do not stand for the table
_LARGEST, _SMALLEST = 1e100, 1e-100  # squares and their sums must fit in a double


def not_measured(encoding: Encoding, found: Survey) -> dict[Hashable, str]:
    """The identifiers, codes, years and dates. Codes for no answer elsewhere are refused."""
    suspects, names = found.suspects, dict(enumerate(encoding.numeric))
    assert suspects is not None
    reasons = {}
    for place in np.flatnonzero(suspects.whole).tolist():
        ends, smallest = (suspects.low[place], suspects.high[place]), suspects.smallest.get(place)
        if role := role_of_whole_numbers(names[place], *ends, smallest):
            reasons[names.pop(place)] = role
    for place in np.flatnonzero(suspects.low >= FIRST_SERIAL).tolist():
        if place in names and is_date(names[place]):
            reasons[names.pop(place)] = "date as a number"
    for name in ranks_among([name for name, role in reasons.items() if role == "identifier"]):
        del reasons[name]
    suspects.refuse_codes(names)
    return reasons


def free_text(found: Survey, declared: list[Hashable]) -> dict[Hashable, str]:
    """The categories that have too many levels to be categories."""
    return {
        name: "too many levels"
        for name, rows in found.levels.items()
        if name not in declared and is_free_text(len(rows), rows.total())
    }


def mostly_gaps(encoding: Encoding, found: Survey) -> dict[Hashable, str]:
    """The variables that few rows have, unless they are all so."""
    sparse = found.gaps - found.blank > MOST_GAPS * (found.rows - found.blank)
    places = [] if sparse.all() else np.flatnonzero(sparse).tolist()
    return {encoding.variables[place]: "almost all gaps" for place in places}


def refuse_gaps(encoding: Encoding, found: Survey) -> None:
    """Raise if gaps leave too few rows to stand for the table."""
    rows, gaps = found.rows - found.blank, found.gaps - found.blank
    worst, complete = int(gaps.argmax()), encoding.answered == 1
    if gaps[worst] == rows or (gaps[worst] > MOST_GAPS * rows and complete):
        raise InputError(
            f"Column {encoding.variables[worst]!r} is almost all gaps: {found.gaps[worst]:,} of "
            f"{found.rows:,} rows. Leave it out with columns=, or drop those rows yourself."
        )
    if (placed := found.rows - found.incomplete) < FEWEST_PLACED * rows:
        names = [encoding.variables[place] for place in np.argsort(-gaps)[:3] if gaps[place]]
        state = "are complete" if complete else "have half of their values"
        raise InputError(
            f"Only {placed:,} of {found.rows:,} rows {state}; {listed(names)} have the most gaps. "
            f"Choose fewer columns{', or use rows with gaps with impute=True' * complete}."
        )
    if found.count < 2:
        raise InputError(
            f"At least 2 complete rows with positive weight are needed, not {found.count}."
        )


def refuse_levels(found: Survey) -> None:
    for name, rows in found.levels.items():
        if len(rows) > MAX_LEVELS:
            raise InputError(
                f"Column {name!r} has more levels than the limit of {MAX_LEVELS:,}. Merge its "
                "levels, or leave it out."
            )


def constants(encoding: Encoding, found: Survey, allow_all: bool) -> dict[Hashable, str]:
    """The variables that do not vary. Values too extreme to square are refused."""
    size, span = np.maximum(-found.low, found.high), found.high - found.low
    constant = ~(span > 4e-16 * size)  # 0.1 + 0.2 and 0.3 are the same value
    if (extreme := ~constant & ((size > _LARGEST) | (span < _SMALLEST))).any():
        place = int(extreme.argmax())
        raise InputError(
            f"Column {encoding.numeric[place]!r} runs from {found.low[place]:g} to "
            f"{found.high[place]:g}, too extreme to square. Rescale it, or mark codes as missing."
        )
    names = [encoding.numeric[place] for place in np.flatnonzero(constant)]
    names += [name for name, rows in found.levels.items() if len(rows) < 2]
    if len(names) == len(encoding.variables) and not allow_all:
        raise InputError(
            f"Every usable column is constant ({listed(names)}), so there is only 1 distinct row. "
            "Give columns that vary."
        )
    return dict.fromkeys(names, "constant")
