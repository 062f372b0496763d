import numpy as np
import pytest

import pcakm
from pcakm.table import limits


def test_a_request_larger_than_memory_is_refused_with_the_remedy():
    with pytest.raises(pcakm.InputError, match=r"GB of memory.*Try less"):
        limits.fits_in_memory(1e15, "This", "Try less.")


def test_a_mixture_in_too_many_columns():
    with pytest.raises(pcakm.InputError, match="components=20"):
        pcakm.gmm(np.random.default_rng(0).random((20, 5000)), 2)


def test_pca_past_its_limit(iris, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COMPONENTS", 3)
    with pytest.raises(pcakm.InputError, match="Choose fewer columns"):
        pcakm.pca(iris)


@pytest.mark.parametrize(
    ("verb", "shape", "message"),
    [
        (pcakm.search, (20_000, 10_001), "10,000 or less. Choose fewer columns"),
        (pcakm.scale, (10**11, 100), "GB is free. Give it as a Dask DataFrame"),
    ],
)
def test_a_huge_array_is_refused_before_it_is_read(verb, shape, message):
    with pytest.raises(pcakm.InputError, match=message):
        verb(np.broadcast_to(np.nan, shape))
