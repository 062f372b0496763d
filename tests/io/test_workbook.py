"""Workbooks as people keep them."""

import datetime
import re
import zipfile

import openpyxl
import pandas as pd
import pytest

import pcakm
from pcakm import InputError
from tests.io.tables import cells

DATA = [["area", "x", "y"], *([f"a{n}", n * 0.12, n % 7] for n in range(1, 30))]
CODEBOOK = [["variable", "label", "least", "most"], ["x", "Share", 0, 1], ["y", "Days", 0, 6]]


@pytest.fixture
def workbook(tmp_path):
    def workbook(change=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in (sheets or {"data": DATA}).items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        if change:
            change(sheet)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def with_stored_value(path, value, kind=b""):
    """As a program that stores the value of each formula would have saved the workbook."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            xml = xml.replace(b"><f>", kind + b"><f>")
            archive.writestr(name, re.sub(rb"</f><v(></v| ?/)>", b"</f><v>%b</v>" % value, xml))
    return path


def test_workbook_sheets_titles_and_formats(tmp_path):
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 5, 1)
    sheet = book.create_sheet("Wave 1")
    for row in ["Survey"], [], ["id", "x", "day"], [7, 1.5, day], [], [12, " 2.5", day]:
        sheet.append(row)
    sheet["A4"].number_format = sheet["A6"].number_format = "000"
    for row in ["y"], [3]:
        (book["Notes"] if "Notes" in book else book.create_sheet("Notes")).append(row)
    book.save(path := tmp_path / "book.xlsx")
    with pytest.warns(UserWarning, match="'Wave 1' was read.*'Notes'"):
        assert cells(pcakm.read(path)) == [["007", 1.5, day], ["012", 2.5, day]]
    assert cells(pcakm.read(path, sheet="notes")) == cells(pcakm.read(path, sheet=3)) == [[3]]
    with pytest.raises(InputError, match=r"no sheet 'x'.*'Wave 1'"):
        pcakm.read(path, sheet="x")


@pytest.mark.parametrize(
    "before", [{"Codebook": CODEBOOK}, {"Read me": [["Year", 2024]]}, {"S1": [["x", "Share"]]}]
)
def test_a_sheet_that_describes_the_data_is_passed_over(workbook, before):
    with pytest.warns(UserWarning, match="Sheet 'data' was read"):
        assert len(pcakm.read(workbook(**before, data=DATA))) == 29


def test_a_doubt_between_sheets_lists_them(workbook):
    with pytest.raises(InputError, match=r"sheets 'S1', 'S2'.*sheet='S2'"):
        pcakm.read(workbook(S1=CODEBOOK, S2=DATA))
    with pytest.warns(UserWarning, match="'wave1' was read"):
        assert len(pcakm.read(workbook(wave1=DATA[:6], wave2=DATA))) == 5


@pytest.mark.parametrize("stray", ["13%", "0.5 mm", datetime.datetime(2024, 2, 1), "#DIV/0!", True])
def test_a_cell_unlike_its_neighbours_is_named(workbook, stray):
    table = pcakm.read(workbook(lambda sheet: sheet.cell(9, 2, stray)))
    with pytest.raises(InputError, match=r"Column 'x' holds numbers.* at row 7"):
        pcakm.kmeans(table, 2)


@pytest.mark.parametrize("address", ["B5", "D2"])
def test_a_formula_needs_a_stored_value(workbook, address):
    def add_formula(sheet):
        sheet["D1"], sheet[address] = "z", "=C5*2"

    for value in b"", b"0":
        with pytest.raises(InputError, match=f"Cell {address} holds a formula"):
            pcakm.read(with_stored_value(workbook(add_formula), value))
    row, column = int(address[1]) - 2, "ABCD".index(address[0])
    assert cells(pcakm.read(with_stored_value(workbook(add_formula), b"8")))[row][column] == 8
    blank = with_stored_value(workbook(add_formula), b"", b' t="str"')
    assert cells(pcakm.read(blank))[row][column] is None


@pytest.mark.parametrize("merged", ["B4:B6", "B4:C4", "A4:B4"])
def test_merged_numbers_are_named(workbook, merged):
    with pytest.raises(InputError, match=f"cells {merged} are merged"):
        pcakm.read(workbook(lambda sheet: sheet.merge_cells(merged)))


def test_merged_labels_and_titles_are_read(workbook):
    def merge(sheet):
        for merged in "A1:C1", "A3:A5":
            sheet.merge_cells(merged)

    found = pcakm.read(workbook(merge, data=[["Title"], *DATA]))
    assert found["area"][:4].tolist() == ["a1", "a1", "a1", "a4"]


def test_a_codebook_is_known_by_the_names_that_it_lists(tmp_path):
    data = pd.DataFrame({"age": [30, 41], "income": [5, 7], "kids": [0, 2]})
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        data.describe().T.to_excel(book, sheet_name="Sheet1")
        data.to_excel(book, sheet_name="Sheet2", index=False)
    with pytest.raises(InputError, match="may be in 'Sheet1' or 'Sheet2'"):
        pcakm.read(tmp_path / "t.xlsx")
