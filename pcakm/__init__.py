"""How many clusters are in this table, in which PCA subspace, and how much do they explain?"""

import importlib
from typing import TYPE_CHECKING, Any

from pcakm.errors import ConvergenceWarning, InputError, SetAsideWarning

if TYPE_CHECKING:
    from pcakm import datasets, paper, r
    from pcakm.api.gmm import gmm
    from pcakm.api.kmeans import compare_inits, kmeans
    from pcakm.api.pca import pca, scale, sums_of_squares
    from pcakm.api.search import search
    from pcakm.io.files import read
    from pcakm.results.loading import load

__version__ = "0.2.0"
__all__ = [
    "ConvergenceWarning",
    "InputError",
    "SetAsideWarning",
    "compare_inits",
    "datasets",
    "gmm",
    "kmeans",
    "load",
    "paper",
    "pca",
    "r",
    "read",
    "scale",
    "search",
    "sums_of_squares",
]

# Each name is imported on first use, since numba takes longer to import than pandas.
_SUBMODULES = {"datasets", "estimators", "paper", "r"}
_HOMES = {
    "compare_inits": "api.kmeans",
    "gmm": "api.gmm",
    "kmeans": "api.kmeans",
    "load": "results.loading",
    "pca": "api.pca",
    "read": "io.files",
    "scale": "api.pca",
    "search": "api.search",
    "sums_of_squares": "api.pca",
}


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f"pcakm.{name}")
    if name in _HOMES:
        globals()[name] = getattr(importlib.import_module(f"pcakm.{_HOMES[name]}"), name)
        return globals()[name]
    raise AttributeError(f"module 'pcakm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
