"""The levels of a category column. A level is known by its text, as a saved model stores it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Ints
from pcakm.errors import InputError

UNSEEN = -1  # the code of a level that the fitted rows did not have
_DIGITS = {"false": "0", "true": "1"}


def own_codes(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's place among the column's own levels, with -1 for a gap, and those levels."""
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError) as error:
        raise InputError(
            f"Column {column.name!r} holds cells, such as lists, that are neither numbers nor "
            "levels. Leave it out with columns=."
        ) from error
    texts = np.array([level_text(value) or None for value in distinct.tolist()], object)
    merged, levels = pd.factorize(texts)
    return np.append(merged, -1)[codes], levels.tolist()


def fitted_codes(column: pd.Series, levels: tuple[str, ...]) -> Floats:
    """Each row's place among `levels`, NaN for a gap, or `UNSEEN`. Letter case is a last resort."""
    codes, own = own_codes(column)
    places = {level.casefold(): place for place, level in enumerate(levels)}
    # Stata and SPSS store truth values as numbers.
    places = {_DIGITS[text]: places[text] for text in places.keys() & _DIGITS} | places
    exact = {level: place for place, level in enumerate(levels)}
    known = [exact.get(text, places.get(text.casefold(), UNSEEN)) for text in own]
    return np.array([*known, np.nan])[codes]


def level_text(value: Any) -> str:
    """A gap turns a column's 1 into 1.0, which is the same level."""
    whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if whole else value).strip()


def in_order(levels: Iterable[str], dtype: Any) -> tuple[str, ...]:
    """In their declared order, else by value if they are numbers, else alphabetical."""
    declared = {level_text(level): n for n, level in enumerate(getattr(dtype, "categories", []))}

    def rank(level: str) -> tuple[int, float, str]:
        number = pd.to_numeric(level, errors="coerce")
        return declared.get(level, len(declared)), number if number == number else np.inf, level

    return tuple(sorted(levels, key=rank))


def indicators(numbers: Floats, codes: Floats, counts: list[int]) -> Floats:
    """The `numbers`, then a column of 0 and 1 for each level. They are NaN where it is unknown."""
    out = np.empty((len(numbers) + sum(counts), numbers.shape[1]))
    out[: len(numbers)] = numbers
    own_columns = np.split(out[len(numbers) :], np.cumsum(counts)[:-1])
    for own, code in zip(own_columns, codes, strict=True):
        np.equal(code, np.arange(len(own))[:, None], out=own, casting="unsafe")
        own[:, ~(code >= 0)] = np.nan
    return out
