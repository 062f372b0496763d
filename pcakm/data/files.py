"""Reads a table from a file."""

import pandas as pd

from pcakm.data.writing import PathLike


def read(path: PathLike) -> pd.DataFrame:
    """Read a CSV file."""
    return pd.read_csv(path)
