"""Reads the files of Stata, SPSS and SAS, and decides what a column with value labels is."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcakm.io.contents import Contents, set_aside
from pcakm.table.missing import MissingCodes
from pcakm.table.names import listed
from pcakm.table.numerals import means_no_answer
from pcakm.table.suspects import SCALE_POINTS

Labels = Mapping[Any, str]

READERS = {
    ".dta": "read_dta", ".sav": "read_sav", ".zsav": "read_sav", ".por": "read_por",
    ".sas7bdat": "read_sas7bdat", ".xpt": "read_xport",
}  # fmt: skip
# The display formats of dates and times. pyreadstat converts only the commonest unasked.
_DAYS, _INSTANTS = re.compile(r"%-?t?d.*|(QYR|MOYR|WKYR)\d*"), re.compile(r"%-?t[cC].*")
_OTHER_TIMES = re.compile(r"%-?t[bhmqwy].*|\w*(DATE|TIME|YY|MON|WKDAY|WEEK|QTR|8601).*")
_RATING = re.compile(
    r"(?i).*(agree|satisf|likely|important|\b(very|never|always|low|high|poor|good|not at all)\b).*"
)
_UNLABELLED = 0.15  # of a category's codes may lack a label; a scale that skips some skips more


def read_labelled(path: Path, missing: MissingCodes, codes: bool = False) -> Contents:
    import pyreadstat

    read = getattr(pyreadstat, READERS[path.suffix.lower()])
    formats = read(str(path), metadataonly=True)[1].original_variable_types
    formats = {name: shown for name, shown in formats.items() if shown}
    frame, about = read(
        str(path),
        extra_date_formats=list(filter(_DAYS.fullmatch, set(formats.values()))),
        extra_datetime_formats=list(filter(_INSTANTS.fullmatch, set(formats.values()))),
    )
    for name in frame.columns[frame.dtypes == np.object_]:  # whole numbers, if they have a gap
        if about.readstat_variable_types[name] != "string" and _are_numbers(frame[name]):
            frame[name] = frame[name].astype(float)
    # These programs store a missing string as an empty one.
    frame = frame.mask(frame.isin([""]))
    numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "iuf"]
    times = [name for name in numeric if _OTHER_TIMES.fullmatch(formats.get(name, ""))]
    labels = {
        name: numbered
        for name in numeric
        # Stata's kinds of gap, .a to .z, can have labels too.
        for each in [about.variable_value_labels.get(name, {})]
        if (numbered := {code: each[code] for code in each if not isinstance(code, str)})
    }
    measures = {name: about.variable_measure.get(name, "") for name in numeric if name not in times}
    contents = with_labels(frame, missing, {} if codes else labels, {} if codes else measures)
    set_aside(contents.values, times, "date")
    return contents


def with_labels(
    stored: pd.DataFrame,
    missing: MissingCodes,
    labels: Mapping[str, Labels],
    measures: Mapping[str, str],
) -> Contents:
    """The table with gaps for missing codes, and with categories for the columns that are."""
    frame = _decoded(missing.masked(stored).copy(deep=False), labels, measures)
    for name in frame.select_dtypes("category"):
        stored[name] = frame[name]
    return Contents(frame, stored=stored)


def _decoded(
    frame: pd.DataFrame, labels: Mapping[str, Labels], measures: Mapping[str, str]
) -> pd.DataFrame:
    """Keep the codes of rating scales, and turn the other labelled columns into categories.

    `measures` has what SPSS declares: "nominal", "ordinal" or "scale"; or R's "ordered". The files
    often leave a doubt, so a warning tells what was done.
    """
    sharing = Counter(tuple(each.items()) for each in labels.values())
    # Some programs declare every column nominal, and then the declaration says nothing.
    telling = bool({"ordinal", "scale"} & set(measures.values()))
    numbers, categories, unanswered = [], [], set()
    for name in frame.columns:
        each, measure = labels.get(name, {}), measures.get(name)
        if not each and not (measure == "nominal" and telling):
            continue
        values = frame[name].dropna().unique().tolist()
        if measure == "nominal":
            labelled = each.keys() >= set(values)
            category = labelled or (telling and all(value % 1 == 0 for value in values))
        else:
            category = measure != "ordinal" and _are_names(each, values, sharing, measure)
        if category:
            levels = {code: each.get(code, f"{code:.15g}") for code in sorted({*each, *values})}
            frame[name] = pd.Categorical(frame[name].map(levels), [*dict.fromkeys(levels.values())])
            categories.append(name)
        elif each:
            gaps = _unanswered(each, values)
            frame[name] = frame[name].astype(float).mask(frame[name].isin(gaps))
            unanswered |= {f"{code:g} = {each[code]}" for code in gaps}
            numbers.append(name)
    if numbers:
        given = labels[numbers[0]]
        first = {code: given[code] for code in given if not means_no_answer(given[code])} or given
        ends = " to ".join(f"{code:g} = {first[code]}" for code in sorted({min(first), max(first)}))
        gone = f" Read as gaps: {listed(sorted(unanswered))}." if unanswered else ""
        warnings.warn(
            f"Labelled columns read as their codes, which can be clustered: {listed(numbers)} "
            f"({ends}).{gone} If another code means no answer, name it in missing=.",
            stacklevel=2,
        )
    if categories:
        warnings.warn(
            f"Labelled columns read as categories, which are not clustered: {listed(categories)}. "
            "To cluster rating scales among them, give codes=True and choose with columns=.",
            stacklevel=2,
        )
    return frame


def _are_names(
    labels: Labels, values: list[float], sharing: Counter[Any], measure: str | None
) -> bool:
    """Whether the codes stand for names, such as regions or brands, rather than for ratings."""
    answers = [code for code, label in labels.items() if not means_no_answer(label)]
    if sum(value not in labels for value in values) > _UNLABELLED * len(values):
        return False
    items = sharing[tuple(labels.items())]
    if measure == "ordered" or any(map(_RATING.fullmatch, labels.values())):
        # "scale" is also what a program writes for any number, so it counts only here.
        in_battery = len(labels) > 2 and items > 1
        return labels.keys() >= set(values) and not (measure == "scale" or in_battery)
    # Two columns may be the regions of birth and of residence, and names have scattered codes.
    return items < 3 or len(answers) < 3 or max(answers) - min(answers) >= SCALE_POINTS


def _unanswered(labels: Labels, values: list[float]) -> list[float]:
    """The codes for no answer that occur, but not one in mid-scale, where it means "neutral"."""
    codes = {code for code, label in labels.items() if means_no_answer(label)}
    answers = {*labels, *values} - codes
    low, high = min(answers, default=0), max(answers, default=0)
    return [code for code in codes if code in values and not low < code < high]


def _are_numbers(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("integer", "integer-na", "mixed-integer-float")
