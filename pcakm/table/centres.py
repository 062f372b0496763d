"""Reads starting centres that the user gives."""

from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.errors import InputError
from pcakm.table.names import find_columns, listed
from pcakm.table.table import Table


def read_centres(given: Any, table: Table, k: int | None) -> Floats:
    """A row per centre, with the table's variables. A DataFrame's are matched by name."""
    variables = table.encoding.variables
    if table.encoding.levels:
        raise InputError(
            f"Starting centres are numbers, but {listed(list(table.encoding.levels))} has levels. "
            "Name an init instead, or cluster the numeric columns alone."
        )
    if isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
        given = given.iloc[:, find_columns(given.columns, variables)]
    try:
        centres = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("The centres must be a table of numbers, a row for each.") from error
    if centres.ndim == 1 and len(variables) == 1:
        centres = centres[:, None]
    constants = {name for name, why in table.intake.set_aside if why == "constant"}
    if constants and centres.shape[1:] == (len(variables) + len(constants),):
        wanted = constants.union(variables)
        numeric = [name for name in table.source.head.columns if name in wanted]
        centres = centres[:, [name not in constants for name in numeric]]
    if centres.ndim != 2 or centres.shape != (k or len(centres), len(variables)):
        raise InputError(
            f"The centres have shape {centres.shape}. Give {k or 'some'} rows, one for each "
            f"cluster, with a column for each of {listed(variables)}."
        )
    if not np.isfinite(centres).all():
        raise InputError("The centres hold a missing or infinite value. Give finite centres.")
    return np.ascontiguousarray(centres)
