"""R's tables, and comparisons by the package's one table of tolerances."""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

from r_reference.bridge import run

TABLES = {
    "iris": "iris[1:4]",
    "USArrests": "USArrests",
    "faithful": "faithful",
    "trees": "trees",
    "swiss": "swiss",
    "states": "state.x77",  # its columns differ in scale by 1e5
    "wide": "t(USJudgeRatings)",
}


@cache
def r_table(name):
    return run(f"as.matrix({TABLES[name]})")


@cache
def tolerance(kind):
    path = str(files("pcakm.report") / "r" / "compare.R")
    return run("source(path, local = TRUE); tolerances[[kind]]", path=path, kind=kind).item()


def assert_close(ours, theirs, kind="exact"):
    """Whole arrays, relative to the largest value."""
    ours, theirs = np.atleast_1d(np.asarray(ours, float)), np.atleast_1d(theirs)
    assert ours.shape == theirs.shape
    assert_allclose(
        ours, theirs, rtol=0, atol=tolerance(kind) * np.abs(np.nan_to_num(theirs)).max()
    )


def matching(labels, theirs):
    """R's cluster, from 0, for each of ours. The partitions must be the same."""
    labels, theirs = np.asarray(labels, int), theirs.astype(int)
    order = pd.Series(theirs - 1).groupby(labels).first().to_numpy()
    assert sorted(order) == list(range(theirs.max()))
    assert_array_equal(order[labels - 1] + 1, theirs)
    return order
