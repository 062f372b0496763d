"""The rpy2 bridge through which tests and benchmarks call R."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd


@cache
def _session():
    from rpy2 import robjects

    for script in sorted(Path(__file__).parent.glob("*.R")):
        robjects.r["source"](str(script))
    return robjects


def run(code, **values):
    """Evaluate R `code` with `values` as variables and this folder's functions in scope.

    Tables go in as numeric matrices. Vectors and matrices come back as arrays, named lists as
    dicts and data frames as DataFrames.
    """
    robjects = _session()
    function = robjects.r(f"function({', '.join(values)}) {{\n{code}\n}}")
    return _from_r(function(*map(_to_r, values.values())))


def _to_r(value):
    robjects = _session()
    array = np.asarray(value)
    if array.dtype.kind in "UO":
        return robjects.StrVector(array.ravel().tolist())
    kind = robjects.BoolVector if array.dtype.kind == "b" else robjects.FloatVector
    vector = kind(array.ravel(order="F").tolist())
    return robjects.r["matrix"](vector, nrow=len(array)) if array.ndim == 2 else vector


def _from_r(value):
    r = _session().r
    if r["is.null"](value)[0]:
        return None
    if r["is.list"](value)[0]:
        parts = [_from_r(part) for part in value]
        names = _from_r(r["names"](value))
        if names is None:
            return parts
        named = dict(zip(names.tolist(), parts, strict=True))
        return pd.DataFrame(named) if r["is.data.frame"](value)[0] else named
    if r["is.character"](value)[0] or r["is.factor"](value)[0]:
        return np.array(list(r["as.character"](value)))
    # Through doubles, because an integer NA would arrive as -2147483648.
    array = np.array(r["as.double"](value))
    shape = _from_r(r["dim"](value))
    return array if shape is None else array.reshape(shape.astype(int), order="F")
