"""The script that `to_r` writes."""

import os
import subprocess
from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pcakm
from pcakm.results import r_export
from r_reference.bridge import run

IRIS = pcakm.datasets.iris()
NAMES = ['say "hi"', "back\\slash \\n", "two\nlines'); stop('x", "꽃잎 너비 🌸"]
NAMED = IRIS.iloc[:, :4].set_axis(NAMES, axis=1)
KINDS = {
    "pca": lambda: pcakm.pca(NAMED),
    "search": lambda: pcakm.search(NAMED, k_max=5).rename(NAMES[1:]),
    "paper": lambda: pcakm.paper.search(NAMED, k_max=4),
    "kmeans": lambda: pcakm.kmeans(NAMED, 4, init="kkz", guided=True).rename(NAMES),
    "r": lambda: pcakm.r.kmeans(NAMED, 3, nstart=25, seed=42),
    "gmm": lambda: pcakm.gmm(pcakm.datasets.penguins(), range(2, 4), components=2, scale=True),
}


def rscript(result, folder, locale="C"):
    result.to_r(folder / "check.R")
    command, variables = ["Rscript", "--vanilla", "check.R"], os.environ | {"LC_ALL": locale}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, encoding="utf-8")


def read_back(script, code):
    return run(f"eval(parse(text = text)); {code}", text=script.definitions())


@pytest.mark.r
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_passes_under_rscript_in_the_c_locale(kind, tmp_path):
    ended = rscript(KINDS[kind](), tmp_path)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert "R agrees on all" in ended.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["check.R"]


@pytest.mark.r
def test_a_mismatch_ends_with_an_error(tmp_path):
    fit = pcakm.kmeans(IRIS, 3)
    ended = rscript(replace(fit, _within=fit._within * 1.000001), tmp_path)
    assert ended.returncode == 1
    assert "R disagrees on: wcss" in ended.stderr
    assert "FALSE" in ended.stdout


@pytest.mark.r
def test_names_stay_text():
    theirs = read_back(
        KINDS["kmeans"]()._r_script(),
        "lapply(c(given$variables, given$clusters), utf8ToInt)",
    )
    assert ["".join(map(chr, codes.astype(int))) for codes in theirs] == NAMES * 2


@pytest.mark.r
def test_names_that_r_cannot_hold_do_not_break_the_script():
    names = pd.Index(["nul\0", "half \ud800", ("a", 1), ""], dtype=object, tupleize_cols=False)
    theirs = read_back(
        r_export.pca_script(pcakm.pca(NAMED.set_axis(names, axis=1))), "given$variables"
    )
    assert theirs.tolist() == ["nul\\0", "half ?", "('a', 1)", ""]


@pytest.mark.r
def test_the_data_arrives_to_the_last_bit():
    random = np.random.default_rng(0)
    noise = random.normal(size=(4, 1001))
    table = np.transpose(
        [noise[0], noise[1].round(7), noise[2].round(2) + 1e9, 10 ** (25 * noise[3])]
    )
    table[5], table[6] = np.nan, [5e-324, -0.0, 1e9, 1e15 + 2]
    theirs = read_back(r_export.pca_script(pcakm.pca(table)), "do.call(cbind, given$columns)")
    np.testing.assert_array_equal(theirs, table)


def test_a_loaded_model_has_no_rows_to_check(tmp_path):
    pcakm.kmeans(IRIS, 3).save(tmp_path / "model.json")
    with pytest.raises(pcakm.InputError, match="needs the fitted rows"):
        pcakm.load(tmp_path / "model.json").to_r(tmp_path / "check.R")


def test_a_dask_table_is_refused(tmp_path):
    fit = pcakm.kmeans(dd.from_pandas(IRIS, npartitions=2), 3)
    with pytest.raises(pcakm.InputError, match="not a Dask table"):
        fit.to_r(tmp_path / "check.R")


def test_a_table_past_the_limit_is_refused_and_the_old_file_kept(tmp_path):
    path = tmp_path / "check.R"
    path.write_text("old")
    table = np.random.default_rng(0).random((r_export.MAX_CELLS // 20 + 1, 20))
    with pytest.raises(pcakm.InputError, match=r"at most 2,000,000.*a sample"):
        pcakm.pca(table).to_r(path)
    assert path.read_text() == "old"


def test_a_grid_of_mixtures_past_the_limit_is_refused(tmp_path):
    table = np.random.default_rng(0).random((30, 700))
    with pytest.raises(pcakm.InputError, match="every model's covariances"):
        pcakm.gmm(table, [2, 3], covariance="spherical").to_r(tmp_path / "check.R")


@pytest.mark.r
@pytest.mark.parametrize("centre", [2.0, 0.3])
def test_one_given_centre_in_one_column(centre):
    assert pcakm.r.verify(pcakm.r.kmeans([1.0, 2, 4, 8], [[centre]]))["ok"].all()
