"""Accepts what users call a table, and refuses the rest."""

import os
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.table import limits
from pcakm.table.alongside import aligned, checked_weights, named_column
from pcakm.table.names import refuse_repeats
from pcakm.table.source import MemorySource, Source, by_column, is_dask

_COPY_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3


class Weighting(NamedTuple):
    """How the rows are weighted."""

    name: str | None  # their column's name, "" if they came as values, or None without any
    counts: bool  # false for relative weights
    column: Hashable | None


def is_labelled(data: Any) -> bool:
    """Whether the columns of `data` have names, unlike an array's."""
    records = isinstance(data, np.ndarray) and data.dtype.names is not None
    named = isinstance(data, pd.DataFrame | pd.Series | dict) or hasattr(data, "to_pandas")
    return named or records or is_dask(data)


def open_source(
    data: Any, weights: Any = None, counts: Any = None, keep: bool = False
) -> tuple[Source, Weighting]:
    """The source of `data`. With `keep`, later changes to `data` do not reach it."""
    if weights is not None and counts is not None:
        raise InputError(
            "Give weights= or counts=, not both. Survey weights are relative, and counts are "
            "copies of a row."
        )
    what, given = ("weights", weights) if counts is None else ("counts", counts)
    source: Source
    if is_dask(data):
        source, column = _open_dask(data if data.ndim == 2 else data.to_frame(), given, what)
    else:
        frame = _as_frame(data, keep)
        refuse_repeats(frame.columns.tolist())
        values, column = (None, None) if given is None else aligned(frame, given, what)
        source = MemorySource(frame, None if values is None else checked_weights(values, what))
    name = None if given is None else "" if column is None else str(column)
    return source, Weighting(name, weights is None, column)


def _open_dask(frame: Any, given: Any, what: str) -> tuple[Source, Hashable | None]:
    from pcakm.table.dask_source import DaskSource

    refuse_repeats(frame.columns.tolist())
    name = None if given is None else named_column(frame, given)
    if given is not None and name is None:
        raise InputError(f"With a Dask table, {what} must be the name of one of its columns.")
    return DaskSource(frame, name, what), name


def _as_frame(data: Any, keep: bool) -> pd.DataFrame:
    if hasattr(data, "to_pandas") and not isinstance(data, pd.DataFrame):  # Arrow, Polars
        data = data.to_pandas()
    if is_labelled(data) and not isinstance(data, pd.DataFrame):
        data = pd.DataFrame(data)
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=not _COPY_ON_WRITE) if keep else data
    if isinstance(data, str | os.PathLike):
        raise InputError(f"Expected a table, not {data!r}. Read a file first, with pcakm.read.")
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("The rows differ in length. Give each one a value per column.") from error
    if array.ndim not in (1, 2):
        raise InputError(
            f"Expected a DataFrame or a dense array of rows by columns, not {type(data).__name__} "
            f"with shape {np.shape(data)}."
        )
    if array.dtype.kind not in "iufb":
        return pd.DataFrame(data).infer_objects()
    if keep:
        limits.fits_in_memory(array.size, "A copy of this array", "Give it as a Dask DataFrame.")
        array = by_column(array[:, None] if array.ndim == 1 else array, copy=True).T
    return pd.DataFrame(array, copy=False)
