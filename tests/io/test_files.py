"""Tables as people save them give the clean table, or a message that names the cause."""

import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from hypothesis import given
from hypothesis import strategies as st

import pcakm
from pcakm import InputError
from tests.io.tables import assert_same, cells

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "error::RuntimeWarning", "ignore:Labelled columns read as categories"
)


@pytest.fixture(params=["iris", "penguins"])
def table(request):
    return getattr(pcakm.datasets, request.param)()


def csv(table, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def inserted(text, place, line):
    lines = text.splitlines()
    return "\n".join([*lines[:place], line, *lines[place:]])


def grouped(table, sep, marks):
    def spelt(value):
        return "" if pd.isna(value) else f"{value:,}".translate(str.maketrans(",.", marks))

    numbers = table.select_dtypes("number").map(spelt)
    return csv(table.assign(**numbers), sep=sep)


SAVED = {
    "clean": csv,
    "semicolons": lambda t: csv(t, sep=";"),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "tabs": lambda t: csv(t, sep="\t"),
    "tabs and decimal commas": lambda t: csv(t, sep="\t", decimal=","),
    "pipes": lambda t: csv(t, sep="|"),
    "aligned with spaces": lambda t: t.to_string(index=False),
    "byte-order mark": lambda t: "\ufeff" + csv(t),
    "Windows": lambda t: csv(t, lineterminator="\r\n"),
    "old Mac": lambda t: csv(t, lineterminator="\r"),
    "no last line end": lambda t: csv(t).rstrip("\n"),
    "all quoted": lambda t: csv(t, quoting=1),
    "title": lambda t: "Measurements\n" + csv(t),
    "title with commas": lambda t: "Birds, flowers, and such, by me, 2024\n\n" + csv(t),
    "padded title": lambda t: "Measurements;;;;\n;;;;\n" + csv(t, sep=";", decimal=","),
    "export details": lambda t: "Exported,2024-05-01\nRows,150\nBy,me\n" + csv(t),
    "hint for Excel": lambda t: "sep=;\n" + csv(t, sep=";"),
    "empty rows": lambda t: "\n" + inserted(csv(t), 9, "\n  \n,,,,") + "\n\n,,,,\n",
    "empty columns": lambda t: each_line(csv(t), lambda line: line + ",,"),
    "empty first column": lambda t: each_line(csv(t), lambda line: "," + line),
    "rows end in a separator": lambda t: csv(t).replace("\n", ",\n").replace(",\n", "\n", 1),
    "header ends in a separator": lambda t: csv(t).replace("\n", ",\n", 1),
    "spaces around cells": lambda t: csv(t, na_rep="NA").replace(",", " , ").replace("\n", " \n"),
    "thousands commas": lambda t: grouped(t, ",", ",."),
    "thousands points": lambda t: grouped(t, ";", ".,"),
    "thousands spaces": lambda t: grouped(t, ";", "\N{NO-BREAK SPACE},"),
    "exponents": lambda t: csv(t, float_format="%.3E"),
} | {f"gaps as {mark}": lambda t, m=mark: csv(t, na_rep=m) for mark in ("NA", "n/a", ".", "?", "-")}


@pytest.mark.parametrize("way", SAVED)
def test_text_as_people_save_it(read, table, way):
    assert_same(read(SAVED[way](table)), table)


@pytest.mark.parametrize(
    ("sep", "decimal", "corner"),
    [(",", ".", '"",'), (";", ",", '"";'), (" ", ".", ""), ("\t", ".", "")],
)
def test_r_write_csv_and_write_table(read, table, sep, decimal, corner):
    def spelt(value):
        if isinstance(value, str):
            return f'"{value}"'
        return "NA" if value is None else f"{value:g}".replace(".", decimal)

    rows = [table.columns, *([str(n), *row] for n, row in enumerate(cells(table), 1))]
    found = read(corner + "\n".join(sep.join(map(spelt, row)) for row in rows))
    assert found.pop("Unnamed: 0").tolist() == list(range(1, len(table) + 1))
    assert_same(found, table)


def test_no_header_keeps_the_first_row_and_says_so(read, table):
    unnamed = table.set_axis([f"V{n + 1}" for n in range(table.shape[1])], axis=1)
    with pytest.warns(UserWarning, match="No header"):
        assert_same(read(csv(table, header=False)), unnamed)
    assert_same(read(csv(table, header=False), header=0), unnamed)


def test_a_byte_order_mark_before_the_first_row(read):
    assert cells(read("\ufeff007,5\n012,6\n", header=0)) == [["007", 5], ["012", 6]]


def test_a_note_below_the_table_is_left_out_and_named(read, table):
    with pytest.warns(UserWarning, match=f"'Source: me' at line {len(table) + 3}"):
        assert_same(read(csv(table) + "\nSource: me\n"), table)


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1252", "µ"), ("utf-16", "µ"), ("cp949", "인구"), ("cp932", "人口")]
)
def test_other_encodings_must_be_named(read, table, encoding, word):
    table = table.rename(columns=lambda name: f"{name} ({word})")
    with pytest.raises(InputError, match=f"encoding='{encoding}'"):
        read(csv(table).encode(encoding))
    assert_same(read(csv(table).encode(encoding), encoding=encoding), table)


@pytest.mark.parametrize("rows", [300, 200_000, 800_000])  # pandas has a parser for each size
@pytest.mark.parametrize("last", ["2,5,Köln", "2µ,5,Bonn"])
def test_one_byte_of_another_encoding_far_down(read, rows, last):
    with pytest.raises(InputError, match="is not utf-8 text"):
        read(("a,b,c\n" + "1,2,Ulm\n" * rows + last).encode("cp1252"))


@pytest.mark.parametrize("way", ["clean", "byte-order mark", "old Mac", "title", "empty rows"])
def test_a_long_file_is_read_as_a_short_one(read, table, way):
    table = pd.concat([table] * 300, ignore_index=True)
    assert_same(read(SAVED[way](table)), table)


WRITERS = {
    "t.CSV": lambda t, path: t.to_csv(path, index=False),
    "t.tsv": lambda t, path: t.to_csv(path, index=False, sep="\t"),
    "t.XLSX": lambda t, path: t.to_excel(path, index=False, startrow=2, startcol=1),
    "t.parquet": lambda t, path: t.to_parquet(path),
    "t.dta": lambda t, path: t.to_stata(path, write_index=False),
    "t.sav": lambda t, path: pyreadstat.write_sav(t.assign(**texts(t, "")), path),
    "t.Rds": lambda t, path: rdata.write_rds(path, t.assign(**texts(t, None))),
}


def texts(table, gap):
    """These libraries would write a gap in a category as something else."""
    categories = table.select_dtypes("category")
    return categories.astype(object).where(categories.notna(), gap)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format(tmp_path, table, name):
    table = table.rename(columns=lambda name: name.replace(".", "_"))
    WRITERS[name](table, tmp_path / name.lower())
    assert_same(pcakm.read((tmp_path / name.lower()).rename(tmp_path / name)), table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1.234;5\n2.500;6\n", r"'1.234' at line 2.*decimal="),
        ('a,b\n"5,678",7\n"1,234",6\n', r"'5,678' at line 2.*decimal="),
        ("a\tb\n" + "5\t7\n" * 300 + "1.234\t6\n", r"'1.234' at line 302.*decimal="),
        ("a;b\n1,5;2\n2.5;6\n", r"'1,5' at line 2 but '2.5' at line 3"),
        ("a,b,c\n1,2,4\n4,5\n7,8,9\n5,5,5\n", r"3 columns, but line 3 has 2: '4', '5'"),
        ("a,b,c\n1,2,4\n4,5,6,7\n7,8,9\n5,5,5\n", r"3 columns, but line 3 has 4"),
        ("a,b\n" + "5,7\n" * 300 + "1,2,3\n", r"2 columns, but line 302 has 3"),
        ("a,b\n" + "5,7\n" * 300 + "1", r"2 columns, but line 302 has 1"),
        ('a,b\n1,"two\nlines"\n2,x\n3\n4,y\n5,z\n', r"line 5 has 1"),
        ("a,b\n1.5,2,4\n2.5,3,4\n", r"2 columns, but line 2 has 3"),
        ('a,b\n1,"x\n2,y\n3,z\n', r"quotation mark.*line 2"),
        ('a,b\n0,w\n1,"x\n2,y\n3,z"\n4,w\n', r"quotation mark.*line 3"),
        ("a,b,a\n1,5,3\n4,5,6\n", r"'a' is repeated at line 1, in columns 1 and 3"),
        ("n,a\nx,1\ny,2\nTotal,3\n", r"totals row at line 4.*'Total'"),
        ("a,b\n1,2\n3,4\n2,4\n3,2\n9,12\n", r"totals row at line 6: 9 is the sum"),
        ("town,400,410,420\nx,1.5,2,7\ny,3,4,1\n", r"400, 410, 420 at line 1.*header=1"),
        ("0,1,2\n1.5,2,7\n3,4,1\n", r"0, 1, 2 at line 1.*header=0"),
        ("1,2,3,5,6,7,8,9\n4,1,4,2,1,3,5,6\n", r"1, 2, 3 at line 1"),
        ("a,b\n", "header but no rows"),
        ("\n\n", "file is empty"),
        ("a,b\n1,2\x003\n", "Line 2.*NUL"),
    ],
    ids=lambda text: text[:24],
)
def test_what_is_ambiguous_names_the_line_and_the_value(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a;b\n1.234;5\n", {"decimal": ","}, [[1234, 5]]),
        ("a;b\n1.234;5\n", {"decimal": "."}, [[1.234, 5]]),
        ("a,b\n1.234,5\n", {}, [[1.234, 5]]),
        ("a;b\n" + "1.234;5\n" * 300 + "7;0,5\n", {}, [[1234, 5]] * 300 + [[7, 0.5]]),
        ("town,2019,2020\nx,1.5,2\n", {"header": 1}, [["x", 1.5, 2]]),
        ("a:b\n1:5\n", {"sep": ":"}, [[1, 5]]),
        ("x\n5,1\n4,9\n", {}, [[5.1], [4.9]]),
        ("x\n5.1\n\n4.9\n", {}, [[5.1], [4.9]]),
        ('a,b\n870,1\n"1,395",2\n', {}, [[870, 1], [1395, 2]]),
        ("a,b\n" + "870,1\n" * 300 + '"-12,395",2\n', {}, [[870, 1]] * 300 + [[-12395, 2]]),
        ("a,b\n" + "1.234,1\n" * 300 + '7,"0,5"\n', {}, [[1234, 1]] * 300 + [[7, 0.5]]),
        ('a,b\n1, "x, y"\n2, z\n', {}, [[1, "x, y"], [2, "z"]]),
        ("a,b\n9,9\n1,2\n", {"missing": {"b": 9}}, [[9, None], [1, 2]]),
        ("x;y\n1,5 €;1 000,5\n2,5 €;2 000,5\n", {}, [[1.5, 1000.5], [2.5, 2000.5]]),
        ("x,y\n..,1\n2,:\n3,4\n", {}, [[None, 1], [2, None], [3, 4]]),
        ("x,y\n5,1\n4,9\n", {}, [[5, 1], [4, 9]]),
        ("a,b\n1,5\nNA,NA\n3,4\n", {}, [[1, 5], [None, None], [3, 4]]),
        ("a,b\n-99.0,no\n3,yes\n", {"missing": [-99, "no"]}, [[None, None], [3, "yes"]]),
        ("a;b\n-9,9;1\n3,5;n.d.\n", {"missing": ["-9,9", "n.d."]}, [[None, 1], [3.5, None]]),
        ("a,b,c\n1,5 mm,$3\n2,6.5 mm,$4\n", {}, [[1, 5, 3], [2, 6.5, 4]]),
        ("a,b\n\N{MINUS SIGN}1.5,None\n2,Some\n", {}, [[-1.5, "None"], [2, "Some"]]),
        ("a,b\n1,Average\n2,Good\n3,Average\n", {}, [[1, "Average"], [2, "Good"], [3, "Average"]]),
        ("a,b\n1,rated 3 of 5\n2,rated 4 of 5\n", {}, [[1, "rated 3 of 5"], [2, "rated 4 of 5"]]),
        ("a\tb\n" + "x\tsize 1\ny\tM\n" * 5, {}, [["x", "size 1"], ["y", "M"]] * 5),
        ("a,b\n1,x;y\n2,y;z\n", {}, [[1, "x;y"], [2, "y;z"]]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_values(read, text, options, expected):
    assert cells(read(text, **options)) == expected


@pytest.mark.parametrize("code", ["007", '"007"', "12345678901234567891", "1234567890123456789"])
@pytest.mark.parametrize("before", [0, 500])
def test_identifiers_stay_as_typed(read, code, before):
    found = read("id,x\n" + "12,5\n" * before + f"{code},3\n,4\n")
    assert cells(found)[-2:] == [[code.strip('"'), 3], [None, 4]]


def test_identifiers_stay_as_typed_when_letters_come_late(read):
    found = read("id,x\n" + "007,5\n" * 300_000 + "A1,3\n")
    assert found["id"].unique().tolist() == ["007", "A1"]


@pytest.mark.parametrize("code", ["007", "+4915112345678"])
def test_codes_stay_as_typed_in_rows_of_several_lines(read, code):
    found = read(f'note,n,id\nx,1,12\n"two\nlines",2,{code}\ny,3,13\n')
    assert cells(found[["n", "id"]]) == [[1, "12"], [2, code], [3, "13"]]


@pytest.mark.parametrize(
    "number", ["0.00000000000000000012", "0.000000000000123456789012345", "0.30000000000000004"]
)
def test_no_digit_is_lost(read, number):
    assert read(f"a,b\n{number},1\n2,3\n")["a"][0] == float(number)
    assert read(f"a;b\n{number.replace('.', ',')};1\n2;3\n")["a"][0] == float(number)
    assert read(f"a,b\n{number} mm,1\n2 mm,3\n")["a"][0] == float(number)


@pytest.mark.parametrize(
    ("row", "message"),
    [("5,6", "has 2"), ("5,x,6,7", "has 4"), ('5,"x,y"', "has 2"), ('5,"x,6', "quotation")],
)
def test_a_bad_row_far_down_a_long_file(read, row, message):
    text = "a,b,c\n" + '1,"p,q",\n2,"r",3\n' * 40_000
    with pytest.raises(InputError, match=f"line 80002 {message}|{message}.*line 80002"):
        read(text + row + "\n1,s,2\n")


def test_a_long_row_where_pandas_starts_a_chunk(read):
    with pytest.raises(InputError, match="line 262146 has 4"):
        read("a,b,c\n" + "1,2,3\n" * 2**18 + "1,2,3,4\n1,2,3\n")


def test_a_named_header_far_down_a_wide_file(read):
    row = ",".join(["1.5"] * 300) + "\n"
    names = ",".join(f"x{n}" for n in range(300)) + "\n"
    assert read(row * 99 + names + row * 5, header=100).shape == (5, 300)


def test_a_word_among_numbers_is_not_taken_for_a_gap(read):
    found = read("a;b\n" + "1,5;2\n2,5;3\n" * 5 + "n.d.;4\n")
    with pytest.raises(InputError, match=r"Column 'a' holds numbers, but 'n\.d\.'"):
        pcakm.scale(found)


def test_an_empty_named_column_is_no_measurement(read):
    assert read("a,remarks\n1,\n2,\n").select_dtypes("number").columns.tolist() == ["a"]


@given(st.text('ab1 0,;.\t\n"', max_size=40))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        outcome = len(pcakm.read(path, header=1))
    except (InputError, UserWarning) as error:
        outcome = len(str(error))
    assert outcome > 0


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "dta", "sav", "por", "xpt", "rds"])
def test_a_damaged_or_absent_file(read, tmp_path, suffix):
    with pytest.raises(FileNotFoundError):
        pcakm.read(tmp_path / f"t.{suffix}")
    with pytest.raises(InputError, match="is damaged"):
        read("a,b\n1,2\n", f"t.{suffix}")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("t.csv", {"sheet": 1}, "sheet= does not apply"),
        ("t.parquet", {"sep": ";"}, "sep= does not apply"),
        ("t.csv", {"sep": ";;"}, "one character"),
        ("t.csv", {"decimal": ";"}, "decimal= must be"),
        ("t.csv", {"encoding": "nope"}, "no encoding 'nope'"),
        ("t.csv", {"header": 9}, "no column names at line 9"),
        ("t.xls", {}, "Save it as CSV"),
        ("t.feather", {}, "is a .feather file"),
    ],
)
def test_bad_requests(read, name, options, message):
    with pytest.raises(InputError, match=message):
        read("a,b\n1,2\n", name, **options)


def test_without_the_extras_text_is_read_and_the_rest_says_what_to_install(read, monkeypatch):
    for library in "openpyxl", "pyreadstat", "rdata":
        monkeypatch.setitem(sys.modules, library, None)
    assert np.array_equal(read("a,b\n1,5\n"), [[1, 5]])
    for suffix in "xlsx", "sav", "rds":
        with pytest.raises(InputError, match=r'pip install "\.\[files\]"'):
            read("", f"t.{suffix}")
