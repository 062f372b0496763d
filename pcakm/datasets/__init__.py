"""Small classic tables. `CREDITS.md`, beside them, gives their sources."""

from importlib import resources

import pandas as pd

__all__ = ["faithful", "iris", "penguins"]


def iris() -> pd.DataFrame:
    """Anderson's 150 irises of three species, as R has them. UCI's copy differs in two rows.

    In R: `iris`.

    >>> import pcakm
    >>> pcakm.datasets.iris().shape
    (150, 5)
    """
    return _read("iris", ["Species"])


def faithful() -> pd.DataFrame:
    """The length of 272 eruptions of Old Faithful, and the wait for the next, in minutes.

    In R: `faithful`.

    >>> import pcakm
    >>> pcakm.datasets.faithful().shape
    (272, 2)
    """
    return _read("faithful", [])


def penguins() -> pd.DataFrame:
    """The 344 Palmer penguins, with gaps and categories.

    In R: `palmerpenguins::penguins`.

    >>> import pcakm
    >>> pcakm.datasets.penguins().shape
    (344, 8)
    """
    return _read("penguins", ["species", "island", "sex"])


def _read(name: str, categories: list[str]) -> pd.DataFrame:
    with resources.files(__package__).joinpath(f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, dtype=dict.fromkeys(categories, "category"))
