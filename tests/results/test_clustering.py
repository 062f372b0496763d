"""The contract that every clustering result keeps."""

import base64
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pcakm

MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
TABLE = pcakm.datasets.penguins().drop(columns="year").set_axis(range(1000, 1344))
FITS = {
    "search": pcakm.search,
    "paper": pcakm.paper.search,
    "kmeans": lambda table: pcakm.kmeans(table, 3, scale=True),
    "one cluster": lambda table: pcakm.kmeans(table, 1),
    "r": lambda table: pcakm.r.kmeans(table, 3, nstart=5, seed=1),
    "gmm": lambda table: pcakm.gmm(table, range(1, 5)),
    "gmm in a subspace": lambda table: pcakm.gmm(table, 2, components=1, scale=True),
}


@pytest.fixture(scope="module", params=FITS)
def result(request):
    return FITS[request.param](TABLE)


def test_labels(result):
    labels = result.labels
    assert labels.dtype == "Int64"
    assert labels.index.equals(TABLE.index)
    assert labels.isna().equals(TABLE[MEASURES].isna().any(axis=1))
    assert labels.value_counts().sort_index().to_dict() == result.sizes.to_dict()
    assert result.predict(TABLE).equals(labels)
    labels.iloc[0] = 99
    assert result.labels.iloc[0] != 99


def test_tidy_glance_and_augment(result):
    tidy, glance = result.tidy(), result.glance()
    assert tidy["cluster"].tolist() == list(range(1, result.k + 1))
    assert tidy["wcss"].sum() == pytest.approx(result.wcss)
    np.testing.assert_array_equal(tidy[MEASURES], result.centers)
    assert glance[["k", "rows", "left_out"]].to_numpy().tolist() == [[result.k, 342, 2]]
    augmented = result.augment()
    pd.testing.assert_frame_equal(augmented[TABLE.columns], TABLE)
    assert augmented["cluster"].equals(result.labels)


def test_augment_overwrites_nothing(result):
    augmented = result.augment(TABLE.assign(cluster="mine"))
    assert (augmented["cluster"] == "mine").all()
    assert augmented["cluster_2"].equals(result.labels)


def test_predict_takes_arrays_and_no_rows(result):
    assert result.predict(TABLE[MEASURES].to_numpy()).tolist() == result.labels.tolist()
    assert result.predict(TABLE[:0]).empty
    assert result.predict(TABLE.loc[[1003]]).isna().all()


def test_profile(result):
    profile, groups = result.profile(), TABLE.groupby(result.labels)[MEASURES]
    np.testing.assert_allclose(profile.means, groups.mean())
    np.testing.assert_allclose(profile.deviations, groups.std())
    contrasts = (groups.mean() - TABLE[MEASURES].mean()) / TABLE[MEASURES].std()
    np.testing.assert_allclose(profile.contrasts, contrasts, atol=1e-12)
    np.testing.assert_array_equal(
        profile.crosstabs["species"], pd.crosstab(result.labels, TABLE["species"])
    )
    assert profile.crosstabs["sex"]["(missing)"].sum() == 9
    assert len(profile.traits) == result.k
    assert result.profile(TABLE[:100]).sizes.sum() == 99


@pytest.mark.parametrize("dtype", [bool, "boolean", object])
def test_a_profile_counts_both_truth_values(iris, dtype):
    table = iris.assign(wide=(iris["Sepal.Width"] > 3).astype(dtype))
    fit = pcakm.kmeans(table, 3)
    counts = fit.profile().crosstabs["wide"]
    assert counts.columns.tolist() == [False, True]
    np.testing.assert_array_equal(counts, pd.crosstab(fit.labels, table["wide"]))


def test_summary(result):
    summary = result.summary()
    assert max(map(len, summary.splitlines())) <= 88
    assert ("scaled to unit variance" in summary) == result.settings["scale"]
    assert "<table>" in summary._repr_html_()
    assert repr(summary) == str(summary)


def test_rename(result):
    names = [f"group {letter}" for letter in "abcdefghij"[: result.k]]
    renamed = result.rename(names)
    assert renamed.labels.cat.codes.equals((result.labels.fillna(0) - 1).astype("int8"))
    assert renamed.tidy()["cluster"].tolist() == renamed.profile().means.index.tolist() == names
    assert renamed.predict(TABLE).equals(renamed.labels)
    assert result.rename({1: "first"}).sizes.index[0] == "first"
    with pytest.raises(pcakm.InputError, match="different names"):
        result.rename(["too", "many"] * 6)


def test_stability(result):
    stability = result.stability(10)
    assert stability.index.equals(result.sizes.index)
    assert stability.between(0.5, 1).all()


def test_every_plot_draws_on_the_given_axes(result):
    for kind in result._drawings().keys() - ({"silhouette"} if result.k == 1 else set()):
        figure, ax = pyplot.subplots()
        assert result.plot(kind, ax=ax) is figure
        assert ax.has_data()
        pyplot.close(figure)
    assert result.plot().axes


def test_the_report_stands_alone(result, tmp_path):
    result.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(source.startswith("data:") for source in re.findall('(?:src|href)="(.*?)"', page))
    assert all(part in page for part in ("<h2>Methods", "Settings", pcakm.__version__, "<img"))
    assert not pyplot.get_fignums()


def test_a_saved_model_is_the_same_model(result, tmp_path):
    result.save(tmp_path / "model.json")
    loaded = pcakm.load(tmp_path / "model.json")
    assert loaded.predict(TABLE).equals(result.labels)
    assert loaded.summary() == result.summary()
    pd.testing.assert_frame_equal(loaded.tidy(), result.tidy(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.glance(), result.glance(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.profile().means, result.profile().means)
    loaded.to_html(tmp_path / "report.html")
    with pytest.raises(pcakm.InputError, match="saved model does not hold"):
        loaded.augment()


def test_a_result_crosses_processes(result):
    assert pickle.loads(pickle.dumps(result)).labels.equals(result.labels)


def test_the_users_text_stays_text(tmp_path):
    names = ["<script>alert(1)</script>", r"$\frac$ cost", "꽃잎 길이", "_a\n\x1b[2Jb"]
    table = TABLE.rename(columns=dict(zip(MEASURES, names, strict=True))).assign(note="<i>x</i>")
    fit = pcakm.kmeans(table, 2).rename(["<b>bold</b>", "$a^$"])
    fit.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    for text in page, fit.summary()._repr_html_(), fit.profile()._repr_html_():
        assert not re.search("<script|<b>|<i>", text)
        assert "꽃잎 길이" in text
    images = "".join(base64.b64decode(code).decode() for code in re.findall('base64,(.*?)"', page))
    assert r"$\frac$ cost" in images
    assert "<script" not in images
    assert "\x1b" not in fit.summary() + fit.profile().summary()
