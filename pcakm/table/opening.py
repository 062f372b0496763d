"""Accepts what users call a table, and refuses the rest."""

import os
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.table import limits
from pcakm.table.alongside import aligned, checked_weights, named_column
from pcakm.table.names import listed
from pcakm.table.source import MemorySource, Source, by_column, is_dask

_COPY_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3


def is_labelled(data: Any) -> bool:
    """Whether the columns of `data` have names, unlike an array's."""
    return isinstance(data, pd.DataFrame | pd.Series | dict) or is_dask(data)


def open_source(
    data: Any, weights: Any = None, keep: bool = False
) -> tuple[Source, Hashable | None]:
    """The source of `data`, and the column that holds its weights.

    With `keep`, later changes to `data` do not reach the source.
    """
    if is_dask(data):
        return _open_dask(data if data.ndim == 2 else data.to_frame(), weights)
    frame = _as_frame(data, keep)
    _refuse_repeats(frame.columns)
    if weights is None:
        return MemorySource(frame), None
    values, name = aligned(frame, weights, "weights")
    return MemorySource(frame, checked_weights(values)), name


def _open_dask(frame: Any, weights: Any) -> tuple[Source, Hashable | None]:
    from pcakm.table.dask_source import DaskSource

    _refuse_repeats(frame.columns)
    name = None if weights is None else named_column(frame, weights)
    if weights is not None and name is None:
        raise InputError("With a Dask table, weights must be the name of one of its columns.")
    return DaskSource(frame, name), name


def _as_frame(data: Any, keep: bool) -> pd.DataFrame:
    if isinstance(data, pd.Series | dict):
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


def _refuse_repeats(columns: pd.Index) -> None:
    if not columns.is_unique:
        repeated = listed(columns[columns.duplicated()].unique().tolist())
        raise InputError(f"The column name {repeated} is repeated. Give each column its own name.")
