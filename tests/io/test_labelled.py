"""What the files of Stata, SPSS and SAS declare about their columns."""

import re

import pandas as pd
import pyreadstat
import pytest

import pcakm
from tests.io.tables import cells

pytestmark = pytest.mark.filterwarnings("ignore:Labelled columns")


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_rating_scales_keep_their_codes(tmp_path, suffix):
    agree = {1: "Disagree", 2: "Neutral", 3: "Agree", 9: "No answer"}
    labels = {"q1": agree, "q2": agree, "area": {1: "N", 2: "S"}, "age": {99: "Refused"}}
    survey = pd.DataFrame({"q1": [1, 9], "q2": [3, 2], "area": [2, 1], "age": [30, 99]})
    path = tmp_path / f"survey.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(survey, path, variable_value_labels=labels)
    with pytest.warns(UserWarning, match="Labelled columns") as told:
        found = pcakm.read(path)
    assert cells(found) == [[1, 3, "S", 30], [None, 2, "N", None]]
    assert re.search(r"codes.*'q1', 'q2', 'age'.*9 = No answer", str(told[0].message))
    assert re.search(r"not clustered: 'area'.*codes=True", str(told[1].message))
    assert cells(pcakm.read(path, codes=True)) == cells(survey)


def test_spss_says_which_columns_are_ordinal_and_which_codes_are_gaps(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"q": [1, 2, 9]}),
        tmp_path / "q.sav",
        variable_value_labels={"q": {1: "Low", 2: "High", 9: "Refused"}},
        variable_measure={"q": "ordinal"},
        missing_ranges={"q": [9]},
    )
    with pytest.warns(UserWarning, match="read as their codes"):
        assert cells(pcakm.read(tmp_path / "q.sav")) == [[1], [2], [None]]


@pytest.mark.parametrize(
    ("measure", "labels", "kind"),
    [
        ("nominal", {1: "Coke", 2: "Pepsi", 3: "Fanta"}, "category"),
        ("nominal", {1: "Coke", 2: "Pepsi"}, "category"),
        ("nominal", {}, "category"),
        ("ordinal", {1: "Coke", 2: "Pepsi", 3: "Fanta"}, "float64"),
        ("unknown", {1: "Coke", 2: "Pepsi", 3: "Fanta"}, "category"),
        ("unknown", {1: "Never", 2: "Sometimes", 3: "Always"}, "float64"),
    ],
)
def test_spss_columns_that_share_their_labels(tmp_path, measure, labels, kind):
    pyreadstat.write_sav(
        pd.DataFrame({"first": [1, 2, 3], "second": [3, 1, 2], "age": [30, 40, 55]}),
        tmp_path / "t.sav",
        variable_value_labels={"first": labels, "second": labels} if labels else None,
        variable_measure={"first": measure, "second": measure, "age": "scale"},
    )
    found = pcakm.read(tmp_path / "t.sav")
    assert found.dtypes.map(str).tolist() == [kind, kind, "float64"]
    assert found.notna().all(axis=None)


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        ({1: "nie", 2: "selten", 3: "oft"}, "float64"),
        ({11: "Seoul", 21: "Busan", 39: "Jeju"}, "category"),
    ],
)
def test_three_columns_that_share_their_labels_are_ratings_if_the_codes_are(tmp_path, labels, kind):
    table = pd.DataFrame({name: list(labels) for name in "abc"})
    pyreadstat.write_dta(
        table, tmp_path / "t.dta", variable_value_labels=dict.fromkeys("abc", labels)
    )
    assert set(pcakm.read(tmp_path / "t.dta").dtypes.map(str)) == {kind}


def test_one_code_without_a_label_leaves_a_category(tmp_path):
    labels = {"place": {code: f"Town {code}" for code in range(1, 12)}}
    table = pd.DataFrame({"place": range(1, 13)})
    pyreadstat.write_dta(table, tmp_path / "t.dta", variable_value_labels=labels)
    assert pcakm.read(tmp_path / "t.dta")["place"].tolist()[-2:] == ["Town 11", "12"]


def test_a_region_is_a_category_though_haven_declares_every_number_a_scale(tmp_path):
    labels = {"region": {1: "North", 2: "South"}, "q": {1: "Agree", 2: "Don't know", 3: "Disagree"}}
    pyreadstat.write_sav(
        pd.DataFrame({"region": [1, 2], "q": [2, 3]}),
        tmp_path / "t.sav",
        variable_value_labels=labels,
        variable_measure=dict.fromkeys(labels, "scale"),
    )
    assert cells(pcakm.read(tmp_path / "t.sav")) == [["North", 2], ["South", 3]]


@pytest.mark.parametrize(
    ("suffix", "shown", "value", "day"),
    [
        ("dta", "%tdnn/dd/YY", 23_376, "2024-01-01"),
        ("dta", "%-tdDDmonCCYY", 23_376, "2024-01-01"),
        ("dta", "%tcHH:MM", 23_376 * 86_400_000, "2024-01-01"),
        ("dta", "%tm", 768, None),
        ("sav", "MOYR8", 161_151 * 86_400, "2024-01-01"),
        ("sav", "WKDAY9", 3, None),
    ],
)
def test_dates_in_any_display_format_are_not_clustered(tmp_path, suffix, shown, value, day):
    table, path = pd.DataFrame({"t": [value, value + 1.0], "x": [1.5, 4]}), tmp_path / f"t.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(table, path, variable_format={"t": shown})
    found = pcakm.read(path)
    assert pcakm.kmeans(found, 1).centers.columns.tolist() == ["x"]
    assert str(found["t"][0]).startswith(day or str(value))


@pytest.mark.parametrize("suffix", ["dta", "sav"])
@pytest.mark.parametrize("dtype", ["Int8", "Int32", "float32", "float64"])
def test_a_missing_code_beside_a_gap(tmp_path, suffix, dtype):
    table, path = pd.DataFrame({"n": pd.array([1, -99, None], dtype)}), tmp_path / f"t.{suffix}"
    if suffix == "dta":
        table.to_stata(path, write_index=False)
    else:
        pyreadstat.write_sav(table.astype(float), path)
    found = pcakm.read(path, missing=-99)
    assert (cells(found), found["n"].dtype) == ([[1], [None], [None]], float)


@pytest.mark.parametrize(("suffix", "writer"), [("por", "write_por"), ("xpt", "write_xport")])
def test_portable_files(tmp_path, suffix, writer):
    table = pd.DataFrame({"X": [1.5, None], "NAME": ["a", "b"]})
    getattr(pyreadstat, writer)(table, tmp_path / f"t.{suffix}")
    assert cells(pcakm.read(tmp_path / f"t.{suffix}")) == cells(table)
