"""Reads the files of Stata, SPSS and R, whose columns may be codes with labels."""

import warnings
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.io.cells import without_codes
from pcakm.io.layout import Contents
from pcakm.table.names import listed

Labels = Mapping[Any, str]

# rdata leaves these as numbers, which would be clustered.
_R_DATES = {
    "Date": lambda days, _: pd.to_datetime(pd.Series(days), unit="D").array,
    "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s", utc=True).array,
}


def read_stata_or_spss(path: Path, missing: Collection[str], codes: bool = False) -> Contents:
    import pyreadstat

    reader = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    frame, about = reader(str(path))
    # Both programs store a missing string as an empty one.
    frame = without_codes(frame.replace("", np.nan), missing)
    labels = {
        name: numbered
        for name, each in about.variable_value_labels.items()
        # Strings can have labels too, as can Stata's kinds of gap, .a to .z.
        if (numbered := {code: each[code] for code in each if not isinstance(code, str)})
    }
    frame[list(labels)] = frame[list(labels)].astype(float)
    scales = [name for name, how in about.variable_measure.items() if how in ("ordinal", "scale")]
    return _decoded(frame, labels, list(labels) if codes else scales, quiet=codes)


def read_rds(path: Path, missing: Collection[str], codes: bool = False) -> Contents:
    import rdata

    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", module="rdata"
        )  # classes such as tibble's, which it drops
        frame = rdata.read_rds(
            path, constructor_dict={**rdata.conversion.DEFAULT_CLASS_MAP, **_R_DATES}
        )
    if getattr(frame, "ndim", 0) != 2:
        raise InputError(f"{path} holds no data frame or matrix. In R, saveRDS the table alone.")
    frame = pd.DataFrame(frame.to_pandas() if hasattr(frame, "to_pandas") else frame)
    frame.columns = [str(name) if isinstance(name, str) else f"V{name + 1}" for name in frame]
    if frame.index.dtype.kind not in "iu":
        frame = frame.rename_axis("rownames").reset_index()
    frame, labels = without_codes(frame, missing), {}
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            labels[name] = dict(enumerate(map(str, dtype.categories), 1))
            frame[name] = (frame[name].cat.codes + 1.0).where(frame[name].notna())
        elif dtype == np.float64:  # R's NA is a signalling NaN, on which arithmetic warns
            frame[name] = np.where(frame[name].isna(), np.nan, frame[name])
    return _decoded(frame, labels, list(labels) if codes else [], quiet=codes)


def _decoded(
    frame: pd.DataFrame, labels: Mapping[str, Labels], scales: Collection[str], quiet: bool
) -> Contents:
    """Keep the codes of rating scales, and turn the other labelled columns into categories.

    The files seldom say which is which, so a warning tells what was done.
    """
    sharing = Counter(tuple(each.items()) for each in labels.values())
    numbers, categories = [], []
    for name, each in labels.items():
        in_battery = len(each) > 2 and sharing[tuple(each.items())] > 1
        if name in scales or in_battery or not frame[name].dropna().isin(list(each)).all():
            numbers.append(name)
        else:
            levels = list(dict.fromkeys(each.values()))
            frame[name] = pd.Categorical(frame[name].map(each), levels)
            categories.append(name)
    if numbers and not quiet:
        first = labels[numbers[0]]
        ends = " to ".join(f"{code:g} = {first[code]}" for code in sorted({min(first), max(first)}))
        warnings.warn(
            f"Labelled columns read as their codes, which can be clustered: {listed(numbers)} "
            f"({ends}). If a code means no answer, name it in missing=.",
            stacklevel=2,
        )
    if categories:
        warnings.warn(
            f"Labelled columns read as categories, which are not clustered: {listed(categories)}. "
            "To cluster rating scales among them, give codes=True and choose with columns=.",
            stacklevel=2,
        )
    return Contents(frame)
