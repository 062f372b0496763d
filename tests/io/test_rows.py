"""A table survives being written and read, and its cells come back as they came."""

import csv
import datetime
import itertools
import tempfile
import threading
import time

import dask.dataframe
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st

import pcakm
from pcakm.io import rows
from pcakm.io.contents import Contents
from pcakm.io.files import read_contents
from tests.io.tables import cells

WRITERS = {
    "t.csv": lambda t, path: t.to_csv(path, index=False),
    "european.csv": lambda t, path: t.to_csv(path, index=False, sep=";", decimal=",", na_rep="NA"),
    "quoted.csv": lambda t, path: t.to_csv(path, index=False, quoting=1, encoding="utf-8-sig"),
    "t.tsv": lambda t, path: t.to_csv(path, index=False, sep="\t", lineterminator="\r\n"),
    "t.xlsx": lambda t, path: t.to_excel(path, index=False),
    "t.parquet": lambda t, path: t.to_parquet(path),
    "t.dta": lambda t, path: t.to_stata(path, write_index=False, version=118),
    "t.sav": lambda t, path: pyreadstat.write_sav(t, path),
    "t.rds": lambda t, path: rdata.write_rds(path, t.astype({"code": object, "note": object})),
}
WORDS = st.text("ab é한,;|\t\"'\n=-", max_size=6).map(lambda text: f"w{text}z")
NUMERALS = st.sampled_from(["1.50", "-1.321e+02", "2E3", "+7", " 3.25", "1e-30", "NA", "-99", ""])
TEXTS = (
    st.sampled_from(["007", "2E3", "TRUE", "-", "-5 mm", "1/2", " x ", "#N/A", "a\r\nb"]) | WORDS
)


@st.composite
def tables(draw):
    random, count = np.random.default_rng(draw(st.integers(0, 99))), draw(st.integers(12, 40))
    groups = 10 * (np.arange(count) % 2)
    unit = 10.0 ** draw(st.integers(-22, 9))
    table = pd.DataFrame(
        {
            "code": [f"{n:03}" for n in range(count)],
            "x": unit * (groups + random.normal(size=count)),
            "note": draw(st.lists(WORDS, min_size=count, max_size=count)),
            "n": (groups + random.integers(-3, 3, count)).astype("int32"),
            "y": (groups + random.normal(size=count)).round(2),
        }
    )
    table.loc[draw(st.lists(st.integers(0, count - 1), max_size=3)), "y"] = np.nan
    return table[draw(st.permutations(table.columns.tolist()))]


def labelled(source, suffix):
    """The file that -o writes for `source`, had every row been in cluster 1."""
    contents, target = read_contents(source, "-99"), source.with_name(f"out.{suffix}")
    rows.write_rows(str(target), contents, contents.values.assign(cluster=1))
    return target


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=10)
@given(tables())
def test_a_table_gives_the_same_clusters_from_every_format(tmp_path_factory, name, table):
    WRITERS[name](table, path := tmp_path_factory.getbasetemp() / name)
    found = pcakm.read(path)
    fit, expected = (pcakm.kmeans(each, 2, scale=True) for each in (found, table))
    assert fit.labels.equals(expected.labels)
    pd.testing.assert_frame_equal(fit.centers, expected.centers, rtol=1e-12, atol=0)
    assert cells(found[["code", "note"]]) == cells(table[["code", "note"]])
    for suffix in "csv", "xlsx", "parquet":
        assert cells(pcakm.read(labelled(path, suffix)).iloc[:, :-1]) == cells(found)


@given(st.lists(st.tuples(NUMERALS, TEXTS), max_size=8), st.sampled_from(",;\t"), st.booleans())
def test_text_comes_back_as_it_came(tmp_path_factory, body, sep, marked):
    table = [["x", "note", "", "n"], *([x, note, "r", "0.5"] for x, note in [("1", "a"), *body])]
    encoding, path = "utf-8-sig" if marked else "utf-8", tmp_path_factory.getbasetemp() / "t.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=sep).writerows(table)
    out = labelled(path, "tsv" if sep == "\t" else "csv")
    with out.open(encoding=encoding, newline="") as file:
        assert [row[:-1] for row in csv.reader(file, delimiter=sep)] == table
    assert out.read_bytes().startswith(b"\xef\xbb\xbf") == marked


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_missing_code_comes_back(tmp_path, name, suffix):
    WRITERS[name](pd.DataFrame({"code": "a", "note": "b", "x": [1.5, -99]}), tmp_path / name)
    assert pcakm.read(labelled(tmp_path / name, suffix))["x"].tolist() == [1.5, -99]


SHOWN = st.sampled_from(
    [
        ("2E3", "General"), ("007", "@"), (7, "000"), (0.125, "0.0%"), (1234.5, "#,##0.00"),
        (datetime.time(9, 30), "h:mm"), (datetime.datetime(2024, 2, 1), "dd.mm.yyyy"),
        (datetime.timedelta(hours=30), "[h]:mm"), (True, "General"), (-99, "General"),
        ("NA", "General"), (" x", "General"), (4 * 10**15, "0"),
    ]
)  # fmt: skip


@settings(max_examples=25)
@given(st.lists(SHOWN, min_size=1, max_size=5))
def test_a_workbook_comes_back_as_it_came(tmp_path_factory, column):
    book, path = openpyxl.Workbook(), tmp_path_factory.getbasetemp() / "t.xlsx"
    book.active.append(["x", "y", "odd"])
    for line, (value, shown) in enumerate(column, 2):
        book.active.append([1.5, 7, value])
        book.active.cell(line, 3).number_format = shown
    book.save(path)
    back = openpyxl.load_workbook(labelled(path, "xlsx")).active["C"][1:]
    assert [(cell.value, cell.number_format) for cell in back] == column
    assert [type(cell.value) for cell in back] == [type(value) for value, _ in column]


@pytest.mark.parametrize(
    "text", ["=1+1", "+E2-E3", "-E2", "-1+2", "@SUM(A1)", "\t=A1", "-2*cmd|x!A0", "+1-555-0100"]
)
def test_what_a_spreadsheet_would_run_stays_text(tmp_path, text):
    pd.DataFrame({"x": [1.5], text: [text]}).to_parquet(tmp_path / "t.parquet")
    with labelled(tmp_path / "t.parquet", "csv").open(newline="") as file:
        assert [row[1] for row in csv.reader(file)] == ["'" + text] * 2
    column = openpyxl.load_workbook(labelled(tmp_path / "t.parquet", "xlsx")).active["B"]
    assert [(cell.value, cell.data_type) for cell in column] == [(text, "s")] * 2


def test_a_cell_too_long_for_a_sheet_is_refused(tmp_path):
    pd.DataFrame({"note": ["x" * 40_000]}).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(pcakm.InputError, match="32,767 characters"):
        labelled(tmp_path / "t.parquet", "xlsx")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_leaves_no_rows_in_a_temporary_file(tmp_path, monkeypatch, iris):
    def interrupt(value, exact, calls=itertools.count()):  # noqa: B008
        if next(calls) == 300:
            raise KeyboardInterrupt
        return value, ""

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(rows, "_stored", interrupt)
    with pytest.raises(KeyboardInterrupt):
        rows.write_rows(str(tmp_path / "out.xlsx"), Contents(iris), iris)
    assert not list(tmp_path.iterdir())


STARTED, FINISHED = threading.Event(), threading.Event()


def interrupted(part, partition_info):
    """Ctrl-C comes while another partition is still on its way to the disk."""
    if partition_info["number"] == 0:
        STARTED.wait(5)
        raise KeyboardInterrupt
    STARTED.set()
    time.sleep(0.2)
    FINISHED.set()
    return part


def test_ctrl_c_leaves_no_folder(tmp_path, monkeypatch, iris):
    monkeypatch.setattr(rows, "thread_count", lambda: 2)
    table = dask.dataframe.from_pandas(iris, 2).map_partitions(interrupted, meta=iris)
    with pytest.raises(KeyboardInterrupt):
        rows.write_rows(str(tmp_path / "out.parquet"), Contents(table), table)
    assert FINISHED.is_set()
    assert not list(tmp_path.iterdir())
