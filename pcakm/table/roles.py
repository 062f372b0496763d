"""What each column is: by what the table declares, then by its name, then by its values.

No rule here depends on the order of the rows. A role other than "number", "category" and "text"
is the reason that the summary gives for setting the column aside.
"""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats

MOST_LEVELS = 100  # room for the states of a country; a column with more names things

_NUMBER_OBJECTS = {"floating", "integer", "mixed-integer-float", "decimal"}
_UNITS = "subject|respondent|participant|patient"
# These names are enough, if the values are whole numbers or text.
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|unnamed: 0|row\W?_?(names?|ids?|num(ber)?)|seqn|subj"
    rf"|({_UNITS})s?|({_UNITS}|case|person|user|customer|sample|record)[\W_]?(id|no|nr|num(ber)?)"
    r"|(.*[\W_])?(tele)?phone([\W_]?(no|number))?)|.*[a-z]I[Dd]|.*번호"
)
_CODE = re.compile(
    r"(?i:(.*(?<!of)[\W_])?(code|zip|fips|geoid)|(zip|post|postal)[\W_]?code"
    r"|region|district|county|state|province|country|station|site|school|batch|group|class|label|target)"
    r"|.*(_cd|_CD|[a-z]Code|코드)"
)
_YEAR = re.compile(r"(?i)((survey|study|fiscal|calendar)[\W_]?)?(year|yr)|jahr|année|año|연도|년도")
_DATE = re.compile(
    r"(?i:(.*[\W_])?(date|datetime|timestamp|datum|dob)([\W_].*)?)|.*([a-z]Date|날짜|일자)"
)
_CLUSTER = re.compile(r"(?i)\.?cluster(_\d+)?")
_MEMBERSHIP = re.compile(r"(uncertainty|runner_up|certainty|distance|outlier|answered)(_\d+)?")
# These could name a measurement, so the values must also number the rows.
_MAYBE_IDENTIFIER = re.compile(
    r"(?i)|#|\.\.\.1|unnamed: \d+|index|level_0|row|obs|no\.?|nr|num(ber)?"
    r"|case|record|serial|sample"
)
FIRST_SERIAL = 367  # the serial number of a date lies above any day of a year
_YEARS = 1500, 2200
_FEWEST_NUMBERED = 30  # in fewer rows, 1, 2, 3, ... may well be doses
_TELLING_TIES = 10  # a measurement avoids so many expected ties once in 20,000 tables


def kind_of(dtype: Any, frame: pd.DataFrame, place: int) -> str:
    """One of "number", "date", "category" and "text", for the column at `place`."""
    if dtype.kind in "iuf":
        return "number"
    if dtype.kind in "Mm" or isinstance(dtype, pd.PeriodDtype):
        return "date"
    if dtype.kind in "bc" or isinstance(dtype, pd.CategoricalDtype | pd.IntervalDtype):
        return "category"
    if isinstance(dtype, pd.StringDtype):
        return "text"
    if isinstance(dtype, pd.ArrowDtype) and "dictionary" in str(dtype):
        return "category"
    inferred = pd.api.types.infer_dtype(frame.iloc[:, place])
    if inferred in _NUMBER_OBJECTS:
        return "number"
    return "date" if inferred.startswith(("date", "time")) else "text"


def declared_roles(head: pd.DataFrame, as_in_r: bool = False) -> dict[Hashable, str]:
    """Each column's kind, unless the file that it came from says more, or it is our own output."""
    names, dtypes = head.columns.tolist(), head.dtypes.tolist()
    roles = {name: kind_of(dtypes[place], head, place) for place, name in enumerate(names)}
    if as_in_r:  # R takes truth values for numbers, and judges no column by its name
        return roles | {names[n]: "number" for n, dtype in enumerate(dtypes) if dtype.kind == "b"}
    texts = [name for name in names if isinstance(name, str)]
    if first := next((name for name in texts if _CLUSTER.fullmatch(name)), None):
        for name in texts[texts.index(first) :]:
            if _CLUSTER.fullmatch(name) or _MEMBERSHIP.fullmatch(name):
                roles[name] = "earlier clusters"
    return roles | {name: why for name, why in head.attrs.get("roles", {}).items() if name in roles}


def is_identifier(name: Hashable) -> bool:
    """Whether the name is that of a column which labels the rows."""
    return bool(_IDENTIFIER.fullmatch(_text(name) or ""))


def is_code(name: Hashable) -> bool:
    """Whether the name is that of a column whose numbers stand for places or groups."""
    return bool(_CODE.fullmatch(_text(name) or ""))


def is_date(name: Hashable) -> bool:
    """Whether the name is that of a date, which a spreadsheet may have saved as a number."""
    return bool(_DATE.fullmatch(_text(name) or ""))


def role_of_whole_numbers(
    name: Hashable, low: float, high: float, smallest: Floats | None
) -> str | None:
    """Why a column of whole numbers is no measurement, if it is none.

    `smallest` holds its least values in order, unless some value is known to repeat.
    """
    if (text := _text(name)) is None:
        return None
    if is_identifier(text):
        return "identifier"
    if is_code(text):
        return "code"
    if _YEAR.fullmatch(text) and _YEARS[0] <= low <= high <= _YEARS[1]:
        return "year"
    if smallest is None or len(smallest) < 3 or not np.diff(smallest).all():
        return None
    count, span = len(smallest), smallest[-1] - smallest[0] + 1
    numbered = count >= _FEWEST_NUMBERED and count**2 / (2 * span) >= _TELLING_TIES
    named = _MAYBE_IDENTIFIER.fullmatch(text) and span <= 2 * count
    return "identifier" if numbered or named else None


def is_free_text(levels: int, values: int) -> bool:
    """Whether a column with so many `levels` among its `values` is no category."""
    return levels > min(MOST_LEVELS, max(values / 2, 2))


def _text(name: Hashable) -> str | None:
    text = name[-1] if isinstance(name, tuple) else name
    return text.strip() if isinstance(text, str) else None
