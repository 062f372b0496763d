"""Lines up with the rows what the user gives beside a table: weights and labels."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.errors import InputError
from pcakm.table.names import cell, find_columns
from pcakm.table.source import floats

_HEAVIEST = 1e50  # a weighted sum of squares must fit in a double


def named_column(frame: pd.DataFrame, given: Any) -> Hashable | None:
    """The column that `given` names, or None if it holds the values themselves."""
    named = np.isscalar(given) or (isinstance(given, tuple) and frame.columns.nlevels > 1)
    return frame.columns[find_columns(frame.columns, [given])[0]] if named else None


def aligned(frame: pd.DataFrame, given: Any, what: str) -> tuple[pd.Series, Hashable | None]:
    """A value for each row, and the column that holds the values, if one does."""
    if (name := named_column(frame, given)) is not None:
        return frame[name], name
    if not isinstance(given, pd.Series):
        if np.shape(given) != (len(frame),):
            raise InputError(
                f"{what} has shape {np.shape(given)}, but the table has {len(frame)} rows. "
                "Give a column name, or one value for each row."
            )
        given = pd.Series(given, index=frame.index)
    elif not given.index.equals(frame.index):
        if not (given.index.is_unique and frame.index.isin(given.index).all()):
            raise InputError(
                f"The index of {what} does not match the table's {len(frame)} rows. "
                f"Pass {what}.to_numpy() to match by position."
            )
        given = given.reindex(frame.index)
    return given, _twin(frame, given)


def checked_weights(weights: pd.Series, what: str) -> Floats:
    """The "weights" or "counts" as doubles, none of them negative. Counts are whole."""
    values = floats(pd.to_numeric(weights, errors="coerce")).copy()
    sound = (values >= 0) & (values <= _HEAVIEST)
    rule = f"A weight must be a number from 0 to {_HEAVIEST:g}; correct it or drop the row."
    if what == "counts":
        sound &= values == np.floor(values)
        rule = "A count must be a whole number, not negative. Give survey weights as weights=."
    if len(bad := np.flatnonzero(~sound)):
        which = what if weights.name is None else f"The {what} column {weights.name!r}"
        raise InputError(f"{which} has {cell(weights, bad[0])}. {rule}")
    return values


def _twin(frame: pd.DataFrame, given: pd.Series) -> Hashable | None:
    """The named column that `df["w"]` came from, which must not be clustered as well."""
    if given.name is not None:
        names = [given.name] if given.name in frame.columns else []
    elif len(frame) and given.nunique() > 1:
        firsts = zip(frame.columns, frame.iloc[0].tolist(), strict=True)
        first = given.iloc[:1].tolist()[0]
        names = [
            name
            for name, value in firsts
            if isinstance(name, str) and value is not pd.NA and value == first
        ]
    else:
        names = []
    return next((name for name in names if frame[name].equals(given)), None)
