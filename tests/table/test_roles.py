"""Columns that are not measurements are set aside and named, whatever the order of the rows."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pcakm

RANDOM = np.random.default_rng(0)
NUMBERS = np.arange(1, 151)
DISTRICTS = RANDOM.choice([11010, 11020, 26110, 41130], 150)


def set_aside(table, **options):
    return dict(pcakm.kmeans(table, 2, **options)._intake.set_aside)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("CODE", DISTRICTS, "code"),
        ("SGG_cd", DISTRICTS, "code"),
        ("zipCode", DISTRICTS.astype(float), "code"),
        ("시군구코드", DISTRICTS, "code"),
        ("adm_cd2", DISTRICTS * 100_000, "code"),
        ("cod_mun", DISTRICTS, "code"),
        ("loc", DISTRICTS, "code"),
        ("season", 2007 + NUMBERS % 3, "year"),
        ("period", 202001 + NUMBERS % 12, "date as a number"),
        ("GEOID10", DISTRICTS, "code"),
        ("school", NUMBERS % 9 + 1, "code"),
        ("MEMBER_NO", RANDOM.choice(60_000, 150), "identifier"),
        ("EmployeeNumber", RANDOM.choice(2_000, 150), "identifier"),
        ("CLIENTNUM", 708_000_000 + RANDOM.choice(10**8, 150), "code"),
        ("vp", NUMBERS.clip(2), "identifier"),
        ("joined", 20_200_101 + NUMBERS % 28, "date as a number"),
        ("Month", NUMBERS % 12 + 1, "month"),
        ("kmeans_cluster", NUMBERS % 3, "earlier clusters"),
        ("Subject", NUMBERS // 3, "identifier"),
        ("vp", RANDOM.permutation(NUMBERS), "identifier"),
        ("vp", 1000 + RANDOM.choice(220, 150, replace=False), "identifier"),
        ("vp", np.where(NUMBERS == 7, np.nan, NUMBERS), "identifier"),
        ("year", 2007 + NUMBERS % 3, "year"),
        ("Survey Year", 1990 + NUMBERS % 30, "year"),
        ("visit_date", 45000 + NUMBERS // 4, "date as a number"),
        ("Timestamp", 1.7e9 + 1e6 * RANDOM.random(150), "date as a number"),
        ("cluster", NUMBERS % 3, "earlier clusters"),
    ],
)
def test_a_column_that_is_no_measurement(iris, name, values, role):
    table = iris.assign(**{name: values})
    for rows in table, table.sort_values("Sepal.Width")[1:]:
        fit = pcakm.kmeans(rows, 3)
        assert fit.labels.equals(pcakm.kmeans(rows.drop(columns=name), 3).labels)
        summary = " ".join(fit.summary().split())
        assert f"{name!r} ({role})" in summary
        assert "in columns=" in summary
    assert name in pcakm.kmeans(table, 3, columns=[name, "Sepal.Width"]).centers


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", RANDOM.choice(10**6, 150, replace=False)),
        ("age", RANDOM.integers(0, 150, 150)),
        ("year", RANDOM.integers(1, 5, 150)),  # of study
        ("date", RANDOM.integers(90, 140, 150)),  # the day of the year on which it flowered
        ("Cd", RANDOM.integers(0, 40, 150)),
        ("lines_of_code", RANDOM.integers(0, 400, 150)),
        ("distance", RANDOM.random(150)),
        ("birth_year", 1995 + NUMBERS % 8),
        ("age", NUMBERS),  # as in a life table
        ("school", RANDOM.integers(6, 19, 150)),  # years of it
        ("child_num", RANDOM.integers(0, 4, 150)),
        ("amount_paid", RANDOM.integers(10_000, 99_999, 150)),
        ("baseline_cd4", RANDOM.integers(50, 900, 150)),
        ("debt", np.where(NUMBERS < 140, 0, NUMBERS * 1000)),
    ],
)
def test_a_measurement_is_kept(iris, name, values):
    assert name not in set_aside(iris.assign(**{name: values}))


def test_several_columns_of_ranks_are_measurements(iris):
    ranks = iris.iloc[:, :4].rank(method="first").assign(obs=NUMBERS)
    assert set_aside(ranks) == {"obs": "identifier"}


def test_qualtrics_columns_are_known_without_their_file(iris):
    own = {"Duration (in seconds)": NUMBERS % 40 * 7, "LocationLatitude": RANDOM.random(150)}
    found = set_aside(iris.assign(**own))
    assert [name for name in found if found[name] == "survey metadata"] == list(own)


def test_lists_are_no_categories(iris):
    assert set_aside(iris.assign(tags=[["a"]] * 150), categories=True) == {"tags": "nested"}


def test_our_own_output_gives_the_same_clusters_again(iris):
    fit = pcakm.gmm(iris, 3)
    twice = fit.augment(fit.augment())
    assert pcakm.gmm(twice, 3).labels.equals(fit.labels)
    assert set(set_aside(twice, categories=True)) == set(twice) - set(iris)


def test_what_a_file_declares_comes_first(iris):
    iris.attrs["roles"] = {"Sepal.Width": "survey metadata", "absent": "index"}
    assert set_aside(iris) == {"Sepal.Width": "survey metadata", "Species": "category"}


def test_one_row_partitions_give_the_roles_of_the_whole():
    table = pd.DataFrame({"age": RANDOM.integers(20, 55, 35), "vp": RANDOM.permutation(35)})
    lazy = dd.from_pandas(table, chunksize=1)
    assert set_aside(lazy) == set_aside(table) == {"vp": "identifier"}


def ratings(code, rows):
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 3)), columns=list("abc"))
    return table.assign(b=np.where(table.index < rows, code, table["b"]))


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (ratings(99, 12), 99),
        (ratings(999, 1), 999),
        (ratings(9, 12), 9),
        (ratings(-9, 12), -9),
        (ratings(-1, 12), -1),
        (ratings(66, 12), 66),
        (ratings(-99.9, 3), -99.9),
        (ratings(-99, 3).mask(lambda table: table > 0, 100 * RANDOM.random((200, 3))), -99),
    ],
)
def test_a_code_for_no_answer_is_an_error_until_it_is_declared(table, code):
    with pytest.raises(
        pcakm.InputError, match=f"'b' runs from .* apart from {code} .*missing={code};"
    ):
        pcakm.kmeans(table, 2)
    expected = pcakm.kmeans(table.mask(table == code), 2).labels
    assert pcakm.kmeans(table, 2, missing=code).labels.equals(expected)
    assert pcakm.kmeans(table, 2, columns=list("abc")).labels.notna().all()


def test_all_the_codes_of_a_column_are_named_at_once():
    table = ratings(99, 12)
    table.loc[:3, "b"] = 98
    with pytest.raises(pcakm.InputError, match=r"98 and 99 in 12 .*missing=\[98, 99\];"):
        pcakm.kmeans(table, 2)


@pytest.mark.parametrize(
    "values",
    [range(1, 10), range(60, 100), [-1, 1], [-1, 0, 1], [0, 99], range(-2, 6), [-2, -1, 1, 2]],
)
def test_such_numbers_are_values_where_they_fit_in(iris, values):
    assert "x" not in set_aside(iris.assign(x=np.resize(list(values), 150)))
