"""Headers of several rows, and totals, as survey tools and statistics offices export them."""

import io

import numpy as np
import pandas as pd
import pytest

import pcakm
from pcakm import InputError
from tests.io.tables import cells

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

AREAS = [["Seoul", 96, 4.5, 31], ["Busan", 34, 1.5, 12], ["Daegu", 24, 1.1, 9], ["Jeju", 7, 0.4, 3]]
AREAS += [["Ulsan", 11, 0.6, 5], ["Sejong", 4, 0.3, 2]]


@pytest.fixture(params=["csv", "xlsx"])
def saved(request, read):
    """Reads rows that were saved as text, or as a workbook."""

    def saved(rows, **options):
        table, file = pd.DataFrame(rows, dtype=object), io.BytesIO()
        write = table.to_csv if request.param == "csv" else table.to_excel
        write(file, index=False, header=False)
        return read(file.getvalue(), f"t.{request.param}", **options)

    return saved


def qualtrics(wording):
    random = np.random.default_rng(0)
    answers = {
        "StartDate": "2024-03-01 10:00:00",
        "Progress": random.integers(50, 101, 30),
        "Duration (in seconds)": random.integers(60, 9000, 30),
        "ResponseId": [f"R_{n}x" for n in range(30)],
        "LocationLatitude": random.normal(40, 9, 30).round(4),
        "Q1": random.integers(1, 6, 30),
        "Q2": random.integers(1, 6, 30),
        "Q3": np.resize(["1", "1,2", "1,2,4"], 30),
        "Q4_Page Submit": random.uniform(1, 60, 30).round(2),
    }
    table = pd.DataFrame(answers)
    described = [f"{wording} {name}" for name in table]
    imports = [f'{{"ImportId":"{name}","timeZone":"Z"}}' for name in table]
    return [list(table), described, imports, *table.to_numpy().tolist()]


@pytest.mark.parametrize("wording", ["Rate", "Rate, from 1 to 5,\n\nhow much you like"])
@pytest.mark.parametrize("header", [None, 1])
def test_a_qualtrics_export(saved, wording, header):
    rows = qualtrics(wording)
    found = saved(rows, header=header)
    assert (found.columns.tolist(), cells(found)) == (rows[0], rows[3:])
    assert pcakm.kmeans(found, 2).centers.columns.tolist() == ["Q1", "Q2"]
    assert "survey metadata" in " ".join(pcakm.kmeans(found, 2).summary().split())


@pytest.mark.parametrize("second", [["Area", "People", "Born", "Wed"], [None, "%", "%", "%"]])
def test_wording_or_units_below_the_names(saved, second):
    with pytest.warns(UserWarning, match="2 .* was taken for part of the header.*header=2"):
        found = saved([["area", "a", "b", "c"], second, *AREAS])
    assert (found.columns.tolist(), cells(found)) == (["area", "a", "b", "c"], AREAS)


def test_a_first_row_without_numbers_is_data_if_others_are_like_it(saved):
    rows = [["Gimpo", "n.d.", "n.d.", "n.d."], *AREAS, ["Paju", 5, "n.d.", 1]]
    assert len(saved([["area", "a", "b", "c"], *rows])) == 8
    assert len(saved([["area", "a", "b", "c"], *rows[:-1]], missing="n.d.")) == 7
    assert len(saved([["area", "a", "b", "c"], ["Gimpo", "<5", "<0.1", "<1"], *AREAS])) == 7
    assert len(saved([["area", "a", "b", "c"], ["Gimpo", *["absent"] * 3], *AREAS])) == 7
    assert len(saved([["a", "b"], ["#DIV/0!", "#REF!"], *(row[1:3] for row in AREAS)])) == 7


@pytest.mark.parametrize(
    ("block", "names"),
    [
        ([["area", 2020, 2020, 2020], ["area", "pop", "born", "wed"]], ["pop", "born", "wed"]),
        ([["Census"], [], ["area", 2020, 2021, 2022], [None, "a", "b", "c"]], ["a", "b", "c"]),
        ([["area", "People", "People", "Wed"], ["area", "all", "born", "n"]], ["all", "born", "n"]),
        (
            [["area", 2020, 2020, 2021], ["area", "pop", "born", "pop"]],
            ["2020 pop", "born", "2021 pop"],
        ),
        ([[None, "Men", None, "Women"], ["area", "n", "age", "n"]], ["Men n", "age", "Women n"]),
        (
            [["area", "pop", "pop", "wed"], ["area", 2020, 2021, 2021]],
            ["pop 2020", "pop 2021", "wed"],
        ),
        (
            [["area", "2020. 01", "2020. 01", "2020. 02"], ["area", "men", "women", "men"]],
            ["2020. 01 men", "women", "2020. 02 men"],
        ),
        (
            [["Site", "Oslo", "Year"], ["Rows", 6, 2020], [], ["area", "a", "b", "c"]],
            ["a", "b", "c"],
        ),
        ([["Survey", "2024-05-01", "final", "me"], ["area", "a", "b", "c"]], ["a", "b", "c"]),
        ([["area", "Rate these", None, "age"], [None, "a", "b", None]], ["Rate these", "b", "age"]),
        ([["area", 2019, 2020, 2021]], ["2019", "2020", "2021"]),
        ([["area", "Income\n(k$)", "b", "c"]], ["Income\n(k$)", "b", "c"]),
        (
            [["Title\nin two lines"], ["the\narea", "a,\nb", "c\n\nd", "e"]],
            ["a,\nb", "c\n\nd", "e"],
        ),
    ],
    ids=lambda value: " ".join(map(str, value))[:30],
)
def test_a_header_block(saved, block, names):
    found = saved([*block, *AREAS])
    assert (found.columns[1:].tolist(), cells(found)) == (names, AREAS)


@pytest.mark.parametrize("row_names", [range(1, 7), "abcdef"])
def test_a_table_of_categories_with_row_names(saved, row_names):
    rows = [[name, "yes", "no"] for name in row_names]
    found = saved([[None, "q1", "q2"], *rows])
    assert (found.columns.tolist(), cells(found)) == (["Unnamed: 0", "q1", "q2"], rows)


def test_notes_of_several_cells_below_the_table(saved):
    with pytest.warns(UserWarning, match="'Source:' at .* 9 was taken for a note"):
        found = saved([["area", "a", "b", "c"], *AREAS, [], ["Source:", "Census"], ["Note"]])
    assert cells(found) == AREAS


def test_a_last_row_with_only_its_label_is_no_note(saved):
    names, last = ["area", "a", "b", "c"], ["Paju", None, None, None]
    assert len(saved([names, *AREAS, ["two\nlines", 1, 2, 3], last])) == 8
    assert len(saved([each for row in [names, *AREAS, last] for each in (row, [])])) == 7


def test_a_first_row_that_only_looks_like_years_is_data(saved):
    rows = [["Suwon", 1999, 2001, 2020], *AREAS]
    assert cells(saved([["area", "a", "b", "c"], *rows])) == rows


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("total", "why"),
    [
        (["전국", 180, 0.9, 70], "labelled '전국'"),
        (["Total", 1, 1, 1], "labelled 'Total'"),
        (["전국 (00)", 1, 1, 1], "labelled '전국"),
        (["전  체", 1, 1, 1], "labelled '전  체'"),
        (["Korea", 176, 1.4, 62], "176 is the sum"),
        (["Korea", 176, 1.4, 10], "176 is the sum"),
    ],
)
def test_a_total_at_either_end(saved, first, total, why):
    rows = [total, *AREAS] if first else [*AREAS, total]
    with pytest.raises(InputError, match=rf"totals row at \w+ {2 if first else 8}: .*{why}"):
        saved([["area", "a", "b", "c"], *rows])
