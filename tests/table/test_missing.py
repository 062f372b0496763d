"""Missing codes belong to the model."""

import numpy as np
import pandas as pd
import pytest

import pcakm


@pytest.fixture
def whole(iris):
    return (10 * iris.iloc[:, :4]).round().astype(int)


def coded(table, code, dtype):
    column = table["Petal.Width"].astype(object)
    column[::10] = code
    return table.assign(**{"Petal.Width": column.astype(dtype)})


@pytest.mark.parametrize(
    ("code", "dtype", "missing"),
    [
        (-99, int, -99),
        (-99, "Int16", "-99"),
        (-99, object, [-98, -99]),
        (-99, "int64[pyarrow]", {"Petal.Width": -99}),
        (99.9, "float32", 99.9),
        (99.9, "float32[pyarrow]", "99,9"),
        ("n.d.", object, "n.d."),
        ("n.d.", str, ["n.d.", -99]),
    ],
)
def test_a_code_is_a_gap_in_any_type_and_in_new_rows(whole, code, dtype, missing, tmp_path):
    table, expected = coded(whole, code, dtype), pcakm.kmeans(coded(whole, np.nan, float), 3)
    before = table.copy()
    fit = pcakm.kmeans(table, 3, missing=missing)
    fit.save(tmp_path / "model.json")
    assert fit.labels.equals(expected.labels)
    assert pcakm.load(tmp_path / "model.json").predict(table).equals(expected.labels)
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(fit.augment()[table.columns], before)


def test_a_columns_own_code_leaves_the_others_alone(whole):
    fit = pcakm.kmeans(whole, 3, missing={"Petal.Width": 25})
    assert fit.labels.isna().equals(whole["Petal.Width"] == 25)
    assert "Read as gaps: 25 in 'Petal.Width'." in " ".join(fit.summary().split())


def test_a_level_can_be_a_code(iris):
    fit = pcakm.kmeans(iris, 2, categories=True, missing="setosa")
    assert fit.labels.isna().equals(iris["Species"] == "setosa")


@pytest.mark.parametrize(
    ("missing", "message"), [({"nope": 1}, "no column 'nope'"), (True, "numbers or words")]
)
def test_bad_codes(iris, missing, message):
    with pytest.raises(pcakm.InputError, match=message):
        pcakm.kmeans(iris, 3, missing=missing)
