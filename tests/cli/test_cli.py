"""The command line, run in this process unless the process itself is the subject."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import pcakm
from pcakm.cli import main
from pcakm.cli.wording import reworded

COMMAND = [sys.executable, "-m", "pcakm"]
ROOT = Path(pcakm.__file__).parent.parent
TYPED = 'id,x,note\n007,1.50,=1+1\n008,1.6,-\n009,NA,"a, b"\n010,9.0,@home\n011,9.10,x\n012,9.2,y\n'


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pcakm.datasets.iris().to_csv("iris.csv", index=False)
    Path("typed.csv").write_text(TYPED)


@pytest.fixture
def run(capsys):
    def run(line, *more):
        status, said = main([*line.split(), *more]), capsys.readouterr()
        assert status == 0, said.err
        return said.out

    return run


@pytest.fixture
def figures(run):
    return lambda line, *more: json.loads(run(f"{line} --json -", *more))


@pytest.fixture
def refused(capsys):
    """The one line of a run that fails, and that leaves every file as it was."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    def refused(line, status=1):
        before = files()
        assert main(line.split()) == status
        said = capsys.readouterr()
        assert (said.out, files()) == ("", before)
        (message,) = said.err.splitlines()
        assert message.startswith("pcakm: error: ")
        return message

    return refused


@pytest.fixture
def parts():
    Path("parts").mkdir()
    iris = pcakm.datasets.iris()
    for number in range(3):
        iris[number * 50 : number * 50 + 50].to_parquet(f"parts/{number}.parquet", index=False)
    return iris


def test_the_search_on_an_example_and_on_a_file(run):
    summary = pcakm.search(pcakm.datasets.iris()).summary()
    assert "3 clusters in PC1:1" in summary
    assert run("--example iris") == reworded(summary) + "\n"
    assert run("iris.csv").split() == reworded(summary).replace("(category)", "(text)").split()


@pytest.mark.parametrize(
    ("line", "verb", "settings"),
    [
        ("", "search", {}),
        (
            "--threshold 0.6 --measure global --elbow curvature --k-max 6 --no-scale --seed 3",
            "search",
            {"threshold": 0.6, "measure": "global", "elbow": "curvature", "k_max": 6}
            | {"scale": False, "seed": 3},
        ),
        (
            "--k-min 4 --k-max 5 --method kmeans --no-impute",
            "search",
            {"k_min": 4, "k_max": 5, "method": "kmeans", "impute": False},
        ),
        ("--kmeans 3 --categories", "kmeans", {"k": 3, "categories": True}),
        ("--kmeans 3 --categories sex,year", "kmeans", {"k": 3, "categories": ["sex", "year"]}),
        ("--kmeans 3 --counts year", "kmeans", {"k": 3, "counts": "year"}),
        ("--kmeans 3 --missing 3750", "kmeans", {"k": 3, "missing": 3750}),
        (
            "--kmeans 3 --missing bill_depth_mm=18 --missing 190",
            "kmeans",
            {"k": 3, "missing": {"bill_depth_mm": 18, None: 190}},
        ),
        (
            "--gmm 2-3 --covariance eei,VVI --tails t --criterion icl",
            "gmm",
            {"k": [2, 3], "covariance": ["EEI", "VVI"], "tails": "t", "criterion": "icl"},
        ),
        ("--gmm 2 --covariance all", "gmm", {"k": 2, "covariance": "all"}),
        ("--kmeans 3", "kmeans", {"k": 3}),
        ("--kmeans 3 --scale --weights year", "kmeans", {"k": 3, "scale": True, "weights": "year"}),
        ("--kmeans 2 --impute", "kmeans", {"k": 2, "impute": True}),
        (
            "--kmeans 2 --columns year,body_mass_g",
            "kmeans",
            {"k": 2, "columns": ["year", "body_mass_g"]},
        ),
        (
            "--kmeans 2 --columns ~log(body_mass_g)",
            "kmeans",
            {"k": 2, "columns": "~log(body_mass_g)"},
        ),
        (
            "--gmm 1-3 --covariance tied,diagonal --components 2",
            "gmm",
            {"k": range(1, 4), "covariance": ["tied", "diagonal"], "components": 2},
        ),
    ],
)
def test_options_reach_the_library(figures, line, verb, settings):
    expected = getattr(pcakm, verb)(pcakm.datasets.penguins(), **settings)
    found = figures(f"--example penguins {line}")
    assert (found["k"], found["wcss"]) == (expected.k, expected.wcss)
    assert found["settings"] == expected.settings
    assert [cluster["size"] for cluster in found["clusters"]] == expected.sizes.tolist()


def test_the_figures_of_a_search(figures):
    found, expected = figures("--example faithful"), pcakm.search(pcakm.datasets.faithful())
    assert (found["method"], found["labelled_by"]) == ("search", expected.method)
    assert (found["support"], found["transforms"]) == ("clear", expected.transforms.to_dict())
    assert [each["k"] for each in found["alternatives"]] == expected.alternatives.index.tolist()


def test_the_figures_of_a_mixture_and_its_tests(run, figures):
    expected = pcakm.gmm(pcakm.datasets.faithful(), range(1, 4))
    found = figures("--example faithful --gmm 1-3 --lrt 19")
    assert (found["method"], found["entropy"]) == ("mixture", expected.entropy)
    assert len(found["classification"]) == 2
    assert [each["p"] for each in found["lrt"]] == expected.lrt(19)["p"].tolist()
    assert "on 19 bootstrap samples" in run("--example faithful --gmm 1-2 --lrt 19")


def test_membership_and_the_profile(run, figures):
    fit = pcakm.kmeans(pcakm.read("iris.csv"), 3)
    assert fit.profile().summary() in run("iris.csv --kmeans 3 --profile --save m.json")
    (test,) = figures("iris.csv --kmeans 3 --profile")["tests"]
    assert test["p"] == fit.profile().tests.loc["Species", "p"]
    for how in "--kmeans 3", "--apply m.json":
        run(f"iris.csv {how} --membership -o out.csv")
        assert pcakm.read("out.csv").iloc[:, 5:].to_csv() == fit.membership().to_csv()


def test_applying_a_model_counts_the_rows_far_from_its_own(run, figures):
    run("iris.csv --kmeans 3 --save m.json")
    new = pcakm.datasets.iris().head(20)
    new.loc[3, "Sepal.Width"] = 99
    new.to_csv("new.csv", index=False)
    assert figures("new.csv --apply m.json")["outliers"] == 1
    assert "Far from the fitted rows: 1 row" in run("new.csv --apply m.json")


def test_principal_components(run, figures):
    expected = pcakm.pca(pcakm.read("iris.csv"), supplementary=["Species"])
    line = "iris.csv --pca --supplementary Species --rotate 2"
    said = run(f"{line} --components 2 -o out.csv --html p.html --save p.json --r-script p.R")
    assert "varimax" in said
    assert pcakm.read("out.csv").iloc[:, 5:].equals(expected.scores.iloc[:, :2])
    assert "prcomp" in Path("p.R").read_text(encoding="utf-8")
    assert "PC1" in Path("p.html").read_text(encoding="utf-8")
    found = figures(line)
    assert found["method"] == "pca"
    assert [each["PC1"] for each in found["cos2"]] == expected.cos2["PC1"].tolist()
    assert found["cos2"][0]["variable"] == "Sepal.Length"
    assert (len(found["components"]), len(found["rotated"])) == (4, 4)
    assert "applied to 150 rows" in run("iris.csv --apply p.json -o new.csv")
    assert pcakm.read("new.csv").iloc[:, 5:].equals(expected.scores)


@pytest.mark.parametrize("how", ["--kmeans 3 --membership", "--pca --components 2"])
def test_a_folder_gains_the_same_columns_as_a_file(run, parts, how):
    run(f"parts {how} -o out.parquet")
    run(f"iris.csv {how} -o one.parquet")
    found, expected = (pcakm.read(name).iloc[:, 5:] for name in ("out.parquet", "one.parquet"))
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("code", "option"),
    [("-99", "-99"), ("-9,9", "-9,9"), ("n.d.", "n.d."), ("<=5", "<=5"), ("77", "x=77")],
)
@pytest.mark.parametrize("verb", ["--kmeans 2", "--pca"])
def test_a_model_remembers_its_missing_codes(run, figures, code, option, verb):
    Path("t.csv").write_text(f"x;y\n1,5;77\n{code};2\n1,7;2\n9,1;8\n9,4;9\n")
    run(f"t.csv {verb} --missing={option} --save m.json -o fitted.csv")
    assert figures("t.csv --apply m.json -o applied.csv")["left_out"] == 1
    assert Path("applied.csv").read_text() == Path("fitted.csv").read_text()


def test_options_reach_the_reader(figures):
    text = "Größe (cm): b\n1.234: 1\n1.236: 1\n-99: 1\n5.000: 2\n"
    Path("t.txt").write_bytes(text.encode("cp1252"))
    line = "t.txt --kmeans 2 --sep : --decimal , --encoding cp1252 --header 1 --missing -99"
    found = figures(line, "--columns", "Größe (cm), b")
    assert [cluster["Größe (cm)"] for cluster in found["clusters"]] == [1235, 5000]
    assert found["left_out"] == 1


def test_rows_are_written_as_typed_but_never_as_formulas(run):
    run("typed.csv --kmeans 2 -o out.CSV")
    assert Path("out.CSV").read_text().splitlines() == [
        "id,x,note,cluster",
        "007,1.50,'=1+1,2",
        "008,1.6,-,2",
        '009,NA,"a, b",',
        "010,9.0,'@home,1",
        "011,9.10,x,1",
        "012,9.2,y,1",
    ]
    run("typed.csv --kmeans 2 -o out.xlsx")
    first = openpyxl.load_workbook("out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in first] == [
        ("007", "s"), (1.5, "n"), ("=1+1", "s"), (2, "n")
    ]  # fmt: skip
    assert first[1].number_format == "0.00"


@pytest.mark.parametrize("source", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_labelled_rows_from_and_to_each_format(run, source, suffix):
    penguins = pcakm.datasets.penguins().iloc[::3].reset_index(drop=True)
    getattr(penguins, "to_excel" if source == "xlsx" else f"to_{source}")(
        f"in.{source}", index=False
    )
    run(f"in.{source} --kmeans 3 -o out.{suffix}")
    found, expected = pcakm.read(f"out.{suffix}"), pcakm.kmeans(penguins, 3).augment()
    assert found.to_csv(float_format="%g") == expected.to_csv(float_format="%g")


def test_semicolons_and_decimal_commas_are_kept(run):
    pcakm.datasets.faithful().to_csv("f.csv", sep=";", decimal=",", index=False)
    run("f.csv --gmm 2 -o out.csv")
    header, first, *_ = lines = Path("out.csv").read_text().splitlines()
    assert header == "eruptions;waiting;cluster;uncertainty"
    assert first.startswith("3,6;79;1;")
    assert "." not in "".join(lines)


def test_every_output_and_then_the_model_on_another_file(run, figures):
    run("iris.csv -o rows.csv --html report.html --save model.json --json out.json --r-script s.R")
    assert "3 clusters in PC1:1" in Path("report.html").read_text(encoding="utf-8")
    assert "prcomp" in Path("s.R").read_text(encoding="utf-8")
    found = json.loads(Path("out.json").read_text())
    assert (found["k"], found["space"], found["met"]) == (3, "PC1:1", True)
    assert found["local_ev"][2]["PC1:1"] == pytest.approx(0.9466, abs=1e-4)

    new = pcakm.datasets.iris().iloc[::-1, ::-1]
    new.iloc[0, 1:4] = None  # too few values are left to place the row
    new.to_csv("new.csv", sep=";", index=False)
    assert "applied to 149 rows" in run("new.csv --apply model.json -o new.tsv")
    labels = pcakm.read("new.tsv")["cluster"].fillna(0).tolist()
    assert labels == [0, *pcakm.read("rows.csv")["cluster"][-2::-1]]
    assert figures("new.csv --apply model.json")["left_out"] == 1


def test_a_folder_of_parquet_files(run, figures, parts):
    Path("out.parquet").mkdir()
    run("parts --kmeans 3 -o out.parquet --save model.json")
    assert pd.read_parquet("out.parquet").to_csv() == pcakm.kmeans(parts, 3).augment().to_csv()
    found = figures("parts --apply model.json --missing 7.9")
    assert (found["rows"], found["left_out"]) == (149, 1)


def test_a_partitioned_folder_with_an_index_and_an_empty_column(run):
    iris = pcakm.datasets.iris().assign(note=None).rename(index="{:03}".format).rename_axis("id")
    iris.to_parquet("parts", partition_cols=["Species"])
    run("parts --kmeans 3 -o out.parquet")
    found = pd.read_parquet("out.parquet")["cluster"]
    assert found.to_dict() == pcakm.kmeans(iris, 3).labels.to_dict()


def test_a_bad_file_in_a_folder_is_named(refused, parts):
    parts.iloc[:, 1:].to_parquet("parts/3.parquet")
    assert "parts/3.parquet has 'Sepal.Length'" in refused("parts")
    Path("parts/3.parquet").write_text("cut short")
    assert "parts/3.parquet is damaged" in refused("parts")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("iris.csv -o iris.csv", "an input"),
        ("iris.csv --html parts/../iris.csv", "an input"),
        ("iris.csv -o soft.csv", "an input"),
        ("soft.csv -o iris.csv", "an input"),
        ("iris.csv -o hard.csv", "an input"),
        ("iris.csv --apply typed.csv --json ./typed.csv", "an input"),
        ("parts -o parts/0.parquet", "an input"),
        ("parts -o parts/labelled.parquet", "an input"),
        ("parts --save typed.csv", "an input"),
        ("iris.csv --save a.json --json ./A.json", "the same file"),
        ("iris.csv --html parts", "it is a folder"),
        ("iris.csv --html nowhere/a.html", "does not exist"),
        ("iris.csv --json pipe", "not a regular file"),
        ("iris.csv -o out.txt", "must end in .csv"),
        ("parts -o out.csv", "must end in .parquet"),
        ("parts -o full.parquet", "new or empty folder"),
    ],
)
def test_outputs_never_replace_what_the_user_needs(refused, parts, line, message):
    Path("soft.csv").symlink_to("iris.csv")
    Path("hard.csv").hardlink_to("iris.csv")
    Path("parts/linked").symlink_to("../typed.csv")
    Path("full.parquet/mine").mkdir(parents=True)
    os.mkfifo("pipe")
    assert message in refused(line, 2)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "FILE --example is required"),
        ("iris.csv --example iris", 2, "not allowed with"),
        ("iris.csv --kmeans 2 --gmm 2", 2, "not allowed with"),
        ("iris.csv --gmm many", 2, "a range such as 1-9"),
        ("absent.csv --kmeans 3 --k-max 5", 2, "--k-max does not apply to --kmeans"),
        ("absent.csv --apply m.json --no-scale", 2, "scale does not apply to --apply"),
        ("absent.csv --kmeans 3 --lrt", 2, "--lrt does not apply to --kmeans"),
        ("absent.csv --pca --profile", 2, "--profile does not apply to --pca"),
        ("absent.csv --membership", 2, "Name their file with --output"),
        ("iris.csv --missing nope=9", 1, "no column 'nope'"),
        ("--example iris --sep ;", 2, "--sep does not apply to --example"),
        (". --sheet 2", 2, "--sheet does not apply to a folder"),
        ("iris.csv --sheet 2", 1, "--sheet does not apply to iris.csv"),
        ("absent.csv", 1, "absent.csv: No such file"),
        (".", 1, "holds no .parquet file"),
        ("iris.csv --apply typed.csv", 1, "not a saved pcakm model"),
        ("iris.csv --k-max 1", 1, "--k-max must be 2 or more"),
        ("iris.csv --columns Sepal.Lenght", 1, "Did you mean 'Sepal.Length'?"),
        ("iris.csv --columns ~log(Species)", 1, "leave it out of --columns."),
        ("iris.csv --encoding utf-16", 1, "--encoding 'cp1252'"),
        ("word.csv", 1, "'n.d.' at line 5"),
    ],
)
def test_a_users_error_is_one_line(refused, line, status, message):
    Path("word.csv").write_text("Title\n\na,b\n1,5\nn.d.,3\n2,4\n3,4\n")
    assert message in refused(line, status)


def test_a_failed_write_leaves_the_old_file(run, refused, monkeypatch):
    def fail(self, path, **options):
        Path(path).write_text("half")
        raise OSError(28, "No space left on device")

    run("iris.csv --kmeans 2 -o out.csv")
    monkeypatch.setattr(pd.DataFrame, "to_csv", fail)
    assert "No space left" in refused("iris.csv --kmeans 3 -o out.csv")


@pytest.mark.filterwarnings("always::UserWarning")
def test_a_warning_is_one_line(capsys):
    pcakm.datasets.iris().to_csv("bare.csv", index=False, header=False)
    assert main(["bare.csv", "--kmeans", "2"]) == 0
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "compiling" not in line]
    assert line.startswith("pcakm: warning: No header")
    assert "give --header 1;" in line


def test_remedies_name_options_and_leave_quoted_names_alone():
    assert reworded("Fill gaps with impute=True.") == "Fill gaps with --impute."
    assert reworded("Use components=20, or columns=.") == "Use --components 20, or --columns."
    assert reworded("Column 'k_max' and 'seed=1'") == "Column 'k_max' and 'seed=1'"
    assert reworded("Give k_min=2, or call\n.at(k) on this result.") == "Give --k-min 2."
    assert reworded("Use scale=False, or missing=-99.") == "Use --no-scale, or --missing -99."
    assert reworded("The file's 'old seed=1' has k_max") == "The file's 'old seed=1' has --k-max"


@pytest.mark.parametrize("name", ["k_max", "top k_max", "at scale=2", "replace it with NaN"])
def test_the_users_text_is_never_reworded(run, refused, name):
    iris = pcakm.datasets.iris().rename(columns={"Sepal.Length": name})
    iris.to_csv("t.csv", index=False)
    assert name in run("t.csv --kmeans 2")
    iris[name] = ["oops", *iris[name][1:]]
    iris.to_csv("t.csv", index=False)
    assert f"Column {name!r}" in refused("t.csv")
    assert "error: seed=1.k_max.csv: No such" in refused("seed=1.k_max.csv")


@pytest.mark.parametrize(("option", "start"), [("--help", "usage:"), ("--version", "pcakm 0.")])
def test_help_imports_nothing_slow(option, start):
    command = [sys.executable, "-X", "importtime", "-m", "pcakm", option]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    assert done.stdout.startswith(start)
    assert "numpy" not in done.stderr


def test_a_closed_pipe_is_quiet_and_the_files_are_still_written(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "--example", "faithful", "--kmeans", "2", "--save", tmp_path / "m.json"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True, cwd=ROOT)
    os.close(writing)
    assert done.returncode == 141
    assert [line for line in done.stderr.splitlines() if "compiling" not in line] == []
    assert pcakm.load("m.json").k == 2


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_while_writing_leaves_nothing(tmp_path, name):
    script = f"""if True:
        import signal, sys, pandas, pcakm.cli
        signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
        def half(table, path, **options):
            path.write_text("half")
            signal.raise_signal(signal.{name})
        pandas.DataFrame.to_csv = half
        pcakm.cli.main(["--example", "iris", "--pca", "-o", sys.argv[1]])"""
    (folder := tmp_path / "out").mkdir()
    done = subprocess.run([sys.executable, "-c", script, folder / "rows.csv"], cwd=ROOT)
    assert (done.returncode, list(folder.iterdir())) == (-getattr(signal, name), [])


def test_ctrl_c_ends_the_run_quietly(tmp_path):
    os.mkfifo("slow.csv")
    child = subprocess.Popen(
        [*COMMAND, tmp_path / "slow.csv"],
        stderr=subprocess.PIPE,
        cwd=ROOT,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # background jobs ignore it
    )
    with Path("slow.csv").open("w"):  # returns once the child is reading
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[1] == b""
    assert child.returncode == -signal.SIGINT
