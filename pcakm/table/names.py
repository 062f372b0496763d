"""Finds columns by name, and words names and cells for messages."""

import difflib
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Ints
from pcakm.errors import InputError

_LISTED = 12


def find_columns(columns: pd.Index, names: Sequence[Hashable]) -> Ints:
    """The position of each name. Its text form also matches, as a saved model stores that."""
    labels = columns.tolist()
    places = {label: place for place, label in enumerate(labels)}
    if not places.keys() >= set(names):
        places = {str(label): place for place, label in enumerate(labels)} | places
        names = [name if name in places else str(name) for name in names]
        if missing := [name for name in names if name not in places]:
            texts = {str(label).casefold(): label for label in labels}
            close = difflib.get_close_matches(str(missing[0]).casefold(), list(texts)[:2000], 1)
            hint = f"Did you mean {texts[close[0]]!r}?" if close else f"It has {listed(labels)}."
            raise InputError(f"The table has no column {listed(missing)}. {hint}")
    return np.array([places[name] for name in names], np.int64)


def refuse_repeats(names: Iterable[Hashable]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"The column name {listed(repeated)} is repeated. Give each column its own name."
        )


def listed(names: Sequence[object], most: int = _LISTED) -> str:
    """The first few names, quoted."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def cell(column: pd.Series, position: int) -> str:
    """A cell's value and row, as the user would find them."""
    value = column.iloc[position : position + 1].tolist()[0]
    row = column.index[position : position + 1].tolist()[0]
    return f"{value!r} at {column.index.name or 'row'} {row!r}"


def unused_name(name: str, taken: pd.Index) -> str:
    """`name`, with a number added if the user's table has it already."""
    candidates = (
        name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2)
    )
    return next(candidate for candidate in candidates if candidate not in taken)


def restored_name(saved: Any) -> Any:
    """A name, or a tuple of them, as it was before JSON made lists of its tuples."""
    return tuple(map(restored_name, saved)) if isinstance(saved, list) else saved
