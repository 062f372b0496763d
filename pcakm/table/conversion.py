"""From the numeric columns of some rows to doubles, stored by column."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats
from pcakm.errors import InputError
from pcakm.table import formula
from pcakm.table.names import cell
from pcakm.table.numerals import TextCensus, as_quantities
from pcakm.table.roles import kind_of
from pcakm.table.source import by_column, floats


def as_doubles(frame: pd.DataFrame) -> Floats:
    """Every column of a `numeric` frame, with NaN for gaps."""
    return _writeable(by_column(floats(frame))) if frame.shape[1] else np.empty((0, len(frame)))


def evaluated(frame: pd.DataFrame, terms: dict[Hashable, str]) -> Floats:
    """A formula's terms, from a frame of the columns that they read, in order of first use."""
    names = formula.inputs(list(terms.values()))
    by_name = dict(zip(names, as_doubles(frame), strict=True))
    values = np.empty((len(terms), len(frame)))
    for row, (term, expression) in zip(values, terms.items(), strict=True):
        row[:] = formula.evaluate(expression, by_name.__getitem__)
        read = formula.inputs([expression])
        present = ~np.isnan([by_name[name] for name in read]).any(axis=0)
        if len(bad := np.flatnonzero(present & ~np.isfinite(row))):
            source = frame.iloc[:, names.index(read[0])]
            raise InputError(
                f"{term} is {row[bad[0]]} where {source.name!r} has {cell(source, bad[0])}. "
                "Change the formula, or drop such rows."
            )
    return values


def numeric(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with numbers for quantities such as "5 mm". Other text and dates are refused."""
    for place, dtype in enumerate(frame.dtypes.tolist()):
        if dtype.kind in "iufb" or (kind := kind_of(dtype, frame, place)) == "number":
            continue
        column = frame.iloc[:, place]
        if column.isna().all() or pd.api.types.infer_dtype(column) == "boolean":
            continue
        if kind == "text":
            if (values := as_quantities(column)) is not None:
                frame = frame.copy(deep=False)
                frame.isetitem(place, values)
                continue
            TextCensus.of(column).refuse_numbers(column.name)
        first = cell(column, int(column.notna().to_numpy().argmax()))
        raise InputError(
            f"Column {column.name!r} holds {kind} values, such as {first}, not numbers. "
            "Recode it as numbers, or leave it out of columns=."
        )
    return frame


def _writeable(array: Floats) -> Floats:
    """Kernels never write to a table, but a read-only flag would have numba compile them twice."""
    array = array.view()
    try:
        array.flags.writeable = True
    except ValueError:  # its memory really is read-only
        return array.copy()
    return array


def check_finite(values: Floats, variables: tuple[Hashable, ...], frame: pd.DataFrame) -> bool:
    """Refuse infinite values, and say whether there are no gaps either."""
    if np.isfinite(values).all():
        return True
    if (infinite := np.isinf(values)).any():
        place, row = np.argwhere(infinite)[0]
        column = pd.Series(values[place], frame.index)
        raise InputError(
            f"Column {variables[place]!r} has an infinite value: {cell(column, row)}. "
            "Correct it, or replace it with NaN to leave the row out."
        )
    return False
