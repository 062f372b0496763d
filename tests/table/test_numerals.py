"""Text follows one grammar, in a file and in a DataFrame."""

import datetime
import operator
from functools import reduce

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pcakm
from pcakm.table.numerals import TextCensus

DECIMALS = [f"{n * 1.25 + 0.1:.2f}" for n in range(40)]
WHOLE = [str(850_000 + 1_000 * n) for n in range(40)]


def verdict(column, parts=1, missing=()):
    """The error for a text column, or None if it is left as text."""
    pieces = np.array_split(np.arange(len(column)), parts)
    censuses = (TextCensus.of(column.iloc[piece], missing) for piece in pieces)
    try:
        reduce(operator.add, censuses).refuse_numbers("x")
    except pcakm.InputError as error:
        return str(error)
    return None


@pytest.fixture
def through_a_file(tmp_path):
    def through_a_file(cells):
        pd.DataFrame({"x": cells, "y": 0.5}).to_csv(tmp_path / "t.csv", index=False)
        return pcakm.read(tmp_path / "t.csv", header=1)["x"]

    return through_a_file


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["5 mm", "6.5 mm"] * 20, [5, 6.5]),
        (["12%", "7 %"], [12, 7]),
        (["-$3", "$1,200.50"], [-3, 1200.5]),
        (["₩1,23,456", "₩7"], [123456, 7]),
        (["1 year", *(f"{n} years" for n in range(2, 40))], [1, 2]),
        (["1,395", "870"], [1395, 870]),
        (["1.5", "2", "?"], [1.5, 2]),
        (["1.5", "2", " "], [1.5, 2]),
        (["12,000원", "900원"], [12000, 900]),
        (["USD 3.50", "USD 4"], [3.5, 4]),
    ],
)
def test_a_dataframe_gives_the_numbers_that_its_file_would(through_a_file, cells, values):
    read = through_a_file(cells)
    assert read[:2].tolist() == values
    table, expected = pd.DataFrame({"x": cells}), pcakm.kmeans(read, 2)
    for given in table, dd.from_pandas(table, npartitions=2):
        for columns in None, ["x"]:
            fit = pcakm.kmeans(given, 2, columns=columns)
            pd.testing.assert_frame_equal(fit.centers, expected.centers)
    assert fit.predict(table).equals(expected.labels)
    assert table["x"].tolist() == cells


@pytest.mark.parametrize("cells", [["05", "6.5"], ["\uff15", "\uff16\uff0e\uff15"]])
def test_bare_numerals_were_made_text_on_purpose_unless_in_a_file(through_a_file, cells):
    assert through_a_file(cells).tolist() == [5, 6.5]
    with pytest.raises(pcakm.InputError, match=f"stored as text, such as {cells[0]!r} at row 0"):
        pcakm.kmeans(pd.DataFrame({"x": cells}), 2)


@pytest.mark.parametrize("cells", [["1.200 €", "870 €"], ["1,5 mm", "2 mm"], ["1,234", "2,345"]])
def test_a_dataframe_has_no_decimal_commas_to_guess(cells):
    with pytest.raises(pcakm.InputError, match=repr(cells[0])):
        pcakm.kmeans(pd.DataFrame({"x": cells, "y": [1.5, 2]}), 2)


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        (WHOLE, "1.2 million"),
        (WHOLE, "1.2M"),
        (WHOLE, "2024-02-01"),
        (WHOLE, "(300)"),
        (DECIMALS, "13%"),
        (DECIMALS, "01.02.2024"),
        (DECIMALS, "<0.5"),
        (DECIMALS, "1.2.5"),
        (DECIMALS, "#DIV/0!"),
        (DECIMALS, "555 0100"),
        ([f"{n} mm" for n in range(40)], "5 cm"),
        ([f"{n} mm" for n in range(40)], "5"),
        ([f"${n}" for n in range(40)], "€5"),
        ([str(n) for n in range(40)], "07"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else value,
)
@pytest.mark.parametrize("place", [0, 25])
def test_a_cell_unlike_its_neighbours_is_named(through_a_file, cells, stray, place):
    cells = [*cells[:place], stray, *cells[place:]]
    for column in pd.Series(cells), through_a_file(cells):
        assert f"but {stray!r} at row {place} " in verdict(column)
        assert verdict(column, parts=len(cells)) == verdict(column)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "012", "345"],
        ["02134", *map(str, range(90200, 90260))],
        [f"+4915{n:08}" for n in range(40)],
        ["555 0100", "555 123 4567", "5550199"],
        ["1", "1,2", "1,2,4", "3"],
        ["<18", "18-24", "65+"],
        ["36 months", "60 months"] * 20,
        [f"{n:02}.02.2024" for n in range(1, 29)],
        [f"{n} {street}" for n, street in enumerate(["Elm", "Oak", "Ash", "Fir", "Yew"] * 8)],
        ["1st", "2nd", "3rd"],
        ["1", "2", "3", "4"] * 20 + ["5+"] * 2,
        ["K", "1", "2", "3"] * 20,
        ["9", "10", "11", "12"] * 20 + ["Other"] * 2,
        [*map(str, range(100, 140)), "c168", "c203", "207a"],
    ],
    ids=lambda cells: cells[0],
)
def test_codes_and_labels_stay_text(through_a_file, cells):
    assert through_a_file(cells).tolist() == cells
    assert verdict(pd.Series(cells)) is verdict(pd.Series(cells), parts=3) is None


@pytest.mark.parametrize(("word", "count"), [("Don't know", 30), ("n.d.", 30), ("unsure", 8)])
def test_no_answer_among_ratings_is_not_a_level(word, count):
    assert repr(word) in verdict(pd.Series([*"12345" * 12, *[word] * count]))


def test_objects_among_numbers_and_codes_for_gaps():
    column = pd.Series([1.5, 2.5, 3, 4, 5, datetime.date(2024, 2, 1)])
    assert "datetime.date(2024, 2, 1) at row 5" in verdict(column)
    column = pd.Series(["1.5", "n.d.", "2.5", "-"])
    assert "'n.d.' at row 1" in verdict(column)
    assert TextCensus.of(column, ["n.d."]).are_numbers()


def test_a_number_with_other_marks_is_named():
    assert "but '1.200.000' at row 40" in verdict(pd.Series([*WHOLE, "1.200.000"]))


def test_a_code_for_a_gap_may_carry_the_unit():
    fit = pcakm.kmeans(pd.DataFrame({"x": ["-99 mm", "5 mm", "7 mm"]}), 2, missing=-99)
    assert fit.labels.isna().tolist() == [True, False, False]


def test_one_stray_cell_is_found_in_a_long_column():
    column = pd.Series(np.resize(DECIMALS, 50_000))
    column[31_337] = "1,5 or so"
    assert "at row 31337" in verdict(column)
