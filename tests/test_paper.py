"""Yoo's Tables 2 to 4, as printed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pcakm

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def found():
    return pcakm.paper.search(pcakm.datasets.iris())


def test_table_2(found):
    printed = [[0.729624, 0.228508, 0.036689, 0.005178], [0.729624, 0.958132, 0.994821, 1.0]]
    np.testing.assert_allclose(found.components.T, printed, atol=1e-6, rtol=0)


@pytest.mark.parametrize(("number", "measure"), [(3, "local_ev"), (4, "global_ev")])
def test_tables_3_and_4(found, number, measure):
    printed = pd.read_csv(FIXTURES / f"paper_table{number}.csv", index_col="k")
    ours = getattr(found, measure)
    assert ours.columns.tolist() == printed.columns.tolist()
    np.testing.assert_allclose(ours.loc[:5], printed.loc[:5], atol=1.1e-4, rtol=0)
    assert (ours >= printed - 1.1e-4).all(axis=None)


def test_elbows(found):
    assert found.elbows.to_dict() == {"SO": 3, "PC1:1": 3, "PC1:2": 3, "PC1:3": 4, "PC1:4": 3}


def test_the_summary_warns_that_the_spaces_are_not_comparable(found):
    assert "project the unscaled table" in " ".join(found.summary().split())


def test_too_many_subspaces_are_refused():
    with pytest.raises(pcakm.InputError, match="subspaces, above the limit"):
        pcakm.paper.search(np.random.default_rng(0).random((200, 150)))
