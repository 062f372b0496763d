import numpy as np
import pytest

import pcakm
from pcakm.data import limits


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
