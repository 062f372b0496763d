"""Reads R's RDS files. rdata parses them, and each column is converted here by its own class."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcakm.errors import InputError
from pcakm.io.contents import Contents, set_aside
from pcakm.io.labelled import Labels, with_labels
from pcakm.table.missing import MissingCodes
from pcakm.table.names import refuse_repeats

Attributes = Mapping[str, Any]

# The classes that are converted, or that leave a number a measurement.
_KNOWN = {
    "factor", "Date", "POSIXct", "hms", "integer64", "haven_labelled", "labelled", "AsIs", "ts",
    "difftime", "units", "numeric", "integer", "double", "matrix", "array", "table", "zoo",
}  # fmt: skip


def read_rds(path: Path, missing: MissingCodes, codes: bool = False) -> Contents:
    import rdata

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="rdata")  # about suffixes and unknown classes
        columns, row_names = _columns(rdata.parser.parse_file(path), path)
    values, unknown, measures = {}, {}, {}
    labels: dict[str, Labels] = {}
    if row_names is not None and row_names.dtype.kind in "UO":
        values["rownames"] = _plain(row_names)
    refuse_repeats([*values, *(name for name, _, _ in columns)])
    for name, cells, about in columns:
        classes = [str(each) for each in about.get("class", ())]
        values[name] = _converted(cells, classes, about)
        if "ordered" in classes:
            measures[name] = "ordered"
            labels[name] = dict(enumerate(map(str, about["levels"]), 1))
            values[name] = _plain(cells).to_numpy(float, na_value=np.nan)
        elif "labels" in about and about["labels"].dtype.kind in "if":
            given = about["labels"]  # a vector named by the labels; a code may be a kind of NA
            pairs = zip(given.to_numpy().tolist(), given[given.dims[0]].to_numpy(), strict=True)
            labels[name] = {code: str(label) for code, label in pairs if np.isfinite(code)}
        elif classes and not _KNOWN & set(classes) and values[name].dtype.kind in "if":
            unknown[name] = classes[0]
    contents = with_labels(pd.DataFrame(values), missing, {} if codes else labels, measures)
    for name, kind in unknown.items():
        set_aside(contents.values, [name], f"R class {kind}")
    return contents


def _columns(parsed: Any, path: Path) -> tuple[list[tuple[str, Any, Attributes]], Any]:
    """Each column's name, cells and attributes, and the row names."""
    import rdata

    def convert(part: Any) -> Any:
        return rdata.conversion.convert(replace(parsed, object=part), constructor_dict={})

    def attributes(part: Any) -> Attributes:
        return convert(part.attributes) if part.attributes else {}

    def split(name: str, part: Any) -> Iterator[tuple[str, Any, Attributes]]:
        cells, about = convert(replace(part, attributes=None)), attributes(part)
        shape = about.get("dim", [0])
        unusable = {"data.frame", "POSIXlt", "vctrs_rcrd"} & set(about.get("class", ()))
        if unusable or len(shape) > 2 or not isinstance(cells, np.ndarray | list):
            kind = about.get("class", ["array"])[0]
            raise InputError(
                f"Column {name!r} is of class {kind}, which cannot be read. Convert it in R."
            )
        if len(shape) < 2 or (name and shape[1] == 1):  # as scale() returns
            yield name, cells, about
            return
        rows, width = shape
        names = _dimnames(about, 1)
        for place in range(width):
            own = f"{'' if name else 'V'}{place + 1}" if names is None else str(names[place])
            yield f"{name}.{own}" if name else own, cells[place * rows :][:rows], about

    whole = attributes(parsed.object)
    if "data.frame" in whole.get("class", ()):
        parts = zip(whole["names"].tolist(), parsed.object.value, strict=True)
        named = ((name or f"V{place}", part) for place, (name, part) in enumerate(parts, 1))
        return [each for name, part in named for each in split(name, part)], whole["row.names"]
    if len(whole.get("dim", ())) != 2:
        raise InputError(f"{path} holds no data frame or matrix. In R, saveRDS the table alone.")
    return list(split("", parsed.object)), _dimnames(whole, 0)


def _dimnames(about: Attributes, axis: int) -> Any:
    names = about.get("dimnames") or [None, None]
    return list(names.values())[axis - 2 :][0] if isinstance(names, Mapping) else names[axis]


def _converted(cells: Any, classes: list[str], about: Attributes) -> pd.Series:
    if "integer64" in classes:  # bit64 keeps their bits in doubles, and the least one for NA
        whole = np.asarray(cells, float).view(np.int64)
        return pd.Series(pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min))
    column = _plain(cells)
    if "factor" in classes:
        return pd.Series(
            pd.Categorical(
                column.map(dict(enumerate(about["levels"].tolist(), 1))),
                pd.Series(about["levels"].tolist()).dropna().unique(),
            )
        )
    if "Date" in classes:
        return pd.to_datetime(column.astype(float), unit="D", errors="coerce")
    if "POSIXct" in classes:
        return pd.to_datetime(column.astype(float), unit="s", utc=True, errors="coerce")
    if "hms" in classes:
        return pd.to_timedelta(column, unit="s")
    if "na_range" in about:  # the gaps that SPSS declared, as haven keeps them
        column = column.mask(column.between(*about["na_range"]).fillna(False))
    return column.mask(column.isin(about["na_values"].tolist())) if "na_values" in about else column


def _plain(cells: Any) -> pd.Series:
    if isinstance(cells, list):
        return pd.Series(cells, dtype=object)
    values, gaps = np.ma.getdata(cells), np.ma.getmaskarray(cells)
    if values.dtype.kind == "f":  # R's NA is a signalling NaN, on which arithmetic warns
        return pd.Series(np.where(np.isnan(values), np.nan, values))
    dtype = {"i": "Int32", "b": "boolean", "U": "string", "O": "string"}.get(values.dtype.kind)
    return pd.Series(values, dtype=dtype).mask(gaps)
