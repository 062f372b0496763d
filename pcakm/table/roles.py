"""What each column is: by what the table declares, then by its name, then by its values.

No rule here depends on the order of the rows. A role other than "number", "category" and "text"
is the reason that the summary gives for setting the column aside.
"""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats

MOST_LEVELS = 100  # room for the states of a country; a column with more names things

_NUMBER_OBJECTS = {"floating", "integer", "mixed-integer-float", "decimal"}

# Names are matched in lower case, with an underscore between their words.
_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_UNITS = "subject|subj|respondent|participant|patient"
_NUMBERED = (
    rf"{_UNITS}|resp|case|person|user|customer|cust|client|member|employee|emp|student|pupil|hh"
    r"|household|family|school|class|sample|record|serial|row|account|acct|order|invoice|store"
    r"|product|item|policy|card|flight|ticket|transaction|house|ward|district"
)
# These names are enough, if the values are whole numbers or text.
_IDENTIFIER = re.compile(
    rf"(.*_)?(id|uu?id|guid|ssn|isbn|sku)\d?|id_.*|unnamed_0|row_?(names?|ids|num)|seqn|invoice|{_UNITS}"
    rf"|(.*_)?({_NUMBERED})_?(id\d?|no|nr|number|key)|({_UNITS}|case|person|customer|sample)_?num"
    r"|(.*_)?(tele)?phone(_?(no|number))?|.*(번호|番号|编号)|연번|순번|序号"
)
_CODE = re.compile(
    r"(?!.*of_code$).*code\d*|(.*_)?(zip|fips|geoid|plz|naics|c[oó]digo|kod)\d*|.+_cd|.*코드"
    r"|(state|county)_?fp\d*|region|district|county|state|province|country|municipality|tract|ward"
    r"|station|site|store|school|batch|wave|group|class|label|target|시도|시군구|읍면동|행정동|법정동"
)
_CLUSTERS = re.compile(r"((k_?means|gmm)_)?(cluster|segment)(_(labels?|no|number))?(_\d+)?|군집")
_YEAR = re.compile(r"((survey|study|fiscal|calendar)_?)?(year|yr)|jahr|année|año|연도|년도")
_DATE = re.compile(r"(.*_)?(date|datetime|timestamp|datum|dob)(_.*)?|.*(날짜|일자)")
# These could name a measurement, so the values must also look like labels.
_MAYBE_IDENTIFIER = re.compile(
    r"|1|unnamed_\d+|index|level_0|row|obs|case|record|serial|sample|(s|sr|sl)?_?(no|nr|num(ber)?)"
)
_PLACES = "ags|adm|sido|sgg|sigungu|gu|dong|emd|loc|location|place|geo|city|town|commune|kreis"
_MAYBE_CODE = re.compile(
    rf".*((?<![abeiou])id|no|nr|num(ber)?|key|cd)\d*|(cod|code)_.*|(.*_)?({_PLACES})\d*"
)
# These name a measurement, even in a table that has one row for each value.
_MEASURE = re.compile(r"(.*_)?(age|score|dose|dist(ance)?|depth|temp(erature)?|size)")
_EVENT = re.compile(r".*(birth|born|built).*")  # its year is as good as an age
_OWN_CLUSTER = re.compile(r"(?i)\.?cluster(_\d+)?")
_MEMBERSHIP = re.compile(r"(uncertainty|runner_up|certainty|distance|outlier|answered)(_\d+)?")
_QUALTRICS = re.compile(  # in every format, once the signs that SPSS bans are taken out
    r"(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|responseid"
    r"|recipient(lastname|firstname|email)|external(data)?reference|distributionchannel"
    r"|location(latitude|longitude|accuracy)|userlanguage|q(recaptcha|relevantid).*"
    r"|.+(firstclick|lastclick|pagesubmit|clickcount)"
)

FIRST_SERIAL = 367  # the serial number of a date lies above any day of a year
_YEARS = 1500, 2200
_WAVES, _MOST_WAVES = (1950, 2050), 10  # so short a run of these is years, under any name
_CALENDAR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")
_MOST_SCHOOLING = 25  # years
_FEWEST_NUMBERED = 30  # in fewer rows, 1, 2, 3, ... may well be doses
_TELLING_TIES = 10  # a measurement avoids so many expected ties once in 20,000 tables
_PER_REPEAT = 10  # further expected ties that excuse one, as when a row was entered twice
_FEWEST_RANKED = 4  # a table has fewer columns that number its rows, so these are ranks
_LEAST_CODE = 10_000  # amounts this large seldom all have the same number of digits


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
    for place, name in enumerate(names):
        if roles[name] == "text" and _is_nested(head.iloc[:, place]):
            roles[name] = "nested"
    texts = [name for name in names if isinstance(name, str)]
    if first := next((name for name in texts if _OWN_CLUSTER.fullmatch(name)), None):
        for name in texts[texts.index(first) :]:
            if _OWN_CLUSTER.fullmatch(name) or _MEMBERSHIP.fullmatch(name):
                roles[name] = "earlier clusters"
    roles |= dict.fromkeys(_survey_metadata(texts), "survey metadata")
    return roles | {name: why for name, why in head.attrs.get("roles", {}).items() if name in roles}


def is_identifier(name: Hashable) -> bool:
    """Whether the name is that of a column which labels the rows."""
    return _matches(_IDENTIFIER, name)


def is_code(name: Hashable) -> bool:
    """Whether the name is that of a column whose numbers stand for places or groups."""
    return _matches(_CODE, name)


def is_date(name: Hashable) -> bool:
    """Whether the name is that of a date, which a spreadsheet may have saved as a number."""
    return _matches(_DATE, name)


def role_of_whole_numbers(
    name: Hashable, low: float, high: float, smallest: Floats | None
) -> str | None:
    """Why a column of whole numbers is no measurement, if it is none.

    `smallest` holds its least values in order, unless many are known to repeat.
    """
    if _words(name) is None:
        return None
    if is_identifier(name):
        return "identifier"
    if is_code(name):
        schooling = _words(name) == "school" and low != 1 and high <= _MOST_SCHOOLING
        return None if schooling else "code"
    if _matches(_CLUSTERS, name):
        return "earlier clusters"
    if _matches(_YEAR, name) and _YEARS[0] <= low <= high <= _YEARS[1]:
        return "year"
    if _WAVES[0] <= low < high <= min(low + _MOST_WAVES, _WAVES[1]) and not _matches(_EVENT, name):
        return "year"
    if _words(name) == "month" and 1 <= low <= high <= 12:
        return "month"
    if smallest is not None and _number_the_rows(name, smallest):
        return "identifier"
    ends = f"{low:.0f}", f"{high:.0f}"
    if all(map(_CALENDAR.fullmatch, ends)):
        return "date as a number"
    alike = low >= _LEAST_CODE and (len(ends[0]) == len(ends[1]) or high < 2 * low)
    return "code" if alike and _matches(_MAYBE_CODE, name) else None


def ranks_among(identifiers: list[Hashable]) -> list[Hashable]:
    """Those that only their values made identifiers, if they are too many to be so."""
    patterns = _IDENTIFIER, _MAYBE_IDENTIFIER, _MAYBE_CODE
    unnamed = [name for name in identifiers if not any(_matches(each, name) for each in patterns)]
    return unnamed if len(unnamed) >= _FEWEST_RANKED else []


def is_free_text(levels: int, values: int) -> bool:
    """Whether a column with so many `levels` among its `values` is no category."""
    return levels > min(MOST_LEVELS, max(values / 2, 2))


def _is_nested(column: pd.Series) -> bool:
    """Whether the cells are lists or records, as a Parquet file may have."""
    if isinstance(column.dtype, pd.StringDtype):
        return False
    return not all(isinstance(cell, Hashable) for cell in column.dropna().iloc[:1].tolist())


def _number_the_rows(name: Hashable, smallest: Floats) -> bool:
    if len(smallest) < 3 or _matches(_MEASURE, name):
        return False
    count, span = len(smallest), smallest[-1] - smallest[0] + 1
    repeats = np.count_nonzero(np.diff(smallest) == 0)
    if not repeats and span <= 2 * count and _matches(_MAYBE_IDENTIFIER, name):
        return True
    expected = count**2 / (2 * max(span, count))  # ties, if these were measured
    return count >= _FEWEST_NUMBERED and bool(expected >= _TELLING_TIES + _PER_REPEAT * repeats)


def _survey_metadata(names: list[str]) -> list[str]:
    """The columns that Qualtrics adds to the answers."""
    keys = {name: _BREAK.sub("", name).lower() for name in names}
    if {"responseid", "durationinseconds"}.isdisjoint(keys.values()):
        return []
    own = [name for name, key in keys.items() if _QUALTRICS.fullmatch(key)]
    return own if len(own) >= 3 or "Duration (in seconds)" in own else []


def _matches(pattern: re.Pattern[str], name: Hashable) -> bool:
    return (words := _words(name)) is not None and bool(pattern.fullmatch(words))


@lru_cache(maxsize=64)  # each rule asks in turn
def _words(name: Hashable) -> str | None:
    text = name[-1] if isinstance(name, tuple) else name
    return _BREAK.sub("_", text).strip("_").lower() if isinstance(text, str) else None
