"""Parquet files and folders, as pandas, Spark and Hive write them."""

import decimal
import shutil

import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest

import pcakm
from pcakm import InputError
from pcakm.io.files import read_folder
from tests.io.tables import cells

TABLE = pd.DataFrame({"key": [50, 10, 70], "t": [0.5, 0.1, 0.9], "x": [1.5, 2, 9]})


@pytest.fixture
def through(tmp_path):
    def through(table, **options):
        table = table if isinstance(table, pyarrow.Table) else pyarrow.table(table)
        pyarrow.parquet.write_table(table, tmp_path / "t.parquet")
        return pcakm.read(tmp_path / "t.parquet", **options)

    return through


@pytest.mark.parametrize(
    ("table", "names", "clustered"),
    [
        (TABLE.set_index("key"), ["key", "t", "x"], ["t", "x"]),
        (TABLE.set_index("key").rename_axis(None), ["t", "x"], ["t", "x"]),
        (TABLE.set_index("t").rename_axis(None), ["index", "key", "x"], ["key", "x"]),
        (TABLE.set_index(["key", "t"]).rename_axis([None] * 2), ["level_0", "level_1", "x"], ["x"]),
        (TABLE.set_index("t", drop=False), ["key", "t", "x"], ["key", "t", "x"]),
        (
            TABLE.set_index("key").set_index("t", drop=False, append=True),
            ["key", "t", "x"],
            ["t", "x"],
        ),
        (TABLE.rename(columns={"t": "__index_level_0__"}), None, ["key", "x"]),
    ],
)
def test_an_index_is_no_measurement(through, table, names, clustered):
    found = through(table)
    assert names is None or found.columns.tolist() == names
    assert [name for name in found if name not in found.attrs.get("roles", ())] == clustered
    assert set(pcakm.kmeans(found, 2).centers) <= set(clustered)


@pytest.mark.parametrize(("kind", "big"), [("int64", 2**53 + 1), ("uint64", 2**64 - 2)])
def test_large_whole_numbers_stay_exact_beside_a_gap(through, kind, big):
    assert cells(through({"n": pyarrow.array([big, None], kind)})) == [[big], [None]]
    found = through({"n": pyarrow.array([big, 99], kind)}, missing=99)
    assert cells(found) == [[big], [None]]


def test_missing_codes_in_columns_of_any_type(through):
    table = {
        "decimal": [decimal.Decimal("1.50"), decimal.Decimal("-99.00")],
        "small": pyarrow.array([1, -99], "int8"),
        "category": pyarrow.array(["a", "-99"]).dictionary_encode(),
        "id": ["007", "n.d."],
    }
    found = through(table, missing=[-99, "n.d."])
    assert cells(found) == [[decimal.Decimal("1.5"), 1, "a", "007"], [None] * 4]


def test_nested_and_binary_columns_ride_along(through):
    odd = {"list": [[1], [], None], "struct": [{"a": 1}] * 3, "bytes": [b"\xff", b"1", b"2"]}
    assert pcakm.kmeans(through({"x": TABLE["x"], **odd}), 2).centers.columns.tolist() == ["x"]


def test_a_repeated_name(through):
    with pytest.raises(InputError, match="'a' is repeated"):
        through(pyarrow.table([[1], [2]], ["a", "a"]))


def test_a_folder_gives_each_real_part_once(tmp_path):
    folder = tmp_path / ".data" / "_wave=2"
    real = ["a.parquet", "b.PARQUET", "000000_0", "_c.parquet", "deep/d.pq"]
    copies = ["_temporary/0/a.parquet", ".ipynb_checkpoints/a.parquet", "._a.parquet", "_metadata"]
    for number, name in enumerate(real + copies):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"x": [number]}).to_parquet(folder / name)
    (folder / "README.txt").write_text("notes")
    (folder / "latest").symlink_to("deep")
    shutil.move(folder / "deep", tmp_path / "elsewhere")
    (folder / "deep").symlink_to(tmp_path / "elsewhere")
    assert sorted(cells(read_folder(folder).compute())) == [[n] for n in range(len(real))]
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta Lake"):
        read_folder(folder)


def test_the_keys_of_partitions_are_categories(tmp_path):
    TABLE.assign(_wave=[1, 1, 2]).to_parquet(tmp_path, partition_cols=["_wave"])
    found = read_folder(tmp_path)
    assert sorted(found.compute()["_wave"]) == [1, 1, 2]
    assert "_wave" not in pcakm.kmeans(found, 2).centers


@pytest.mark.parametrize(
    "parts", [([1, -99], [2.5, 9]), ([2.5, 9], [1, -99]), ([None] * 2, [1, 9])]
)
def test_parts_may_differ_in_numeric_type(tmp_path, parts):
    for number, part in enumerate(parts):
        pd.DataFrame({"x": part}).to_parquet(tmp_path / f"{number}.parquet")
    values = [value for part in parts for value in part if value not in (None, -99)]
    fit = pcakm.kmeans(read_folder(tmp_path, "-99"), 1)
    assert fit.centers["x"].item() == pytest.approx(sum(values) / len(values))


def test_parts_may_not_mix_numbers_and_text(tmp_path):
    for number, part in enumerate([[1], ["a"]]):
        pd.DataFrame({"height": part}).to_parquet(tmp_path / f"{number}.parquet")
    with pytest.raises(InputError, match=r"different types.*height"):
        read_folder(tmp_path)
