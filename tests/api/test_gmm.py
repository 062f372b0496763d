import numpy as np
import pandas as pd
import pytest
from scipy.special import entr
from scipy.stats import multivariate_normal

import pcakm
from pcakm.mixture.family import MODELS
from tests.tables import blobs


@pytest.mark.parametrize("covariance", MODELS)
def test_the_labelled_parameters_give_the_likelihood(iris, covariance):
    fit = pcakm.gmm(iris, 3, covariance=covariance)
    joint = np.array(
        [
            share
            * multivariate_normal(fit.centers.loc[c], fit.covariances.loc[c]).pdf(iris.iloc[:, :4])
            for c, share in fit.proportions.items()
        ]
    ).T
    assert fit.loglik == pytest.approx(np.log(joint.sum(axis=1)).sum(), rel=1e-10)
    np.testing.assert_allclose(fit.probabilities, joint / joint.sum(axis=1)[:, None], atol=1e-10)
    np.testing.assert_allclose(fit.uncertainty, 1 - fit.probabilities.max(axis=1))
    assert (fit.labels == fit.probabilities.idxmax(axis=1)).all()
    assert fit.bic == pytest.approx(fit.parameters * np.log(150) - 2 * fit.loglik)


def test_the_grid_is_kept_and_the_lowest_criterion_wins(iris):
    fit = pcakm.gmm(iris, range(1, 5), covariance=["full", "tied"], criterion="aic")
    assert len(fit.criteria) == 8
    best = fit.criteria.loc[fit.criteria["aic"].idxmin()]
    assert (fit.k, fit.covariance, fit.aic) == (best["k"], best["covariance"], best["aic"])


def test_means_come_back_in_the_users_units():
    table = blobs(600, 8, 3) * 100 + 5000
    truth = table.groupby(pcakm.kmeans(table, 3).labels).mean()
    for options in {"scale": True}, {"components": 2}:
        np.testing.assert_allclose(pcakm.gmm(table, 3, **options).centers, truth, atol=10)


def test_components_are_fitted_as_scores(iris):
    scores = pcakm.pca(iris, scale=False).scores.iloc[:, :2]
    assert pcakm.gmm(iris, 2, components=2).bic == pytest.approx(pcakm.gmm(scores, 2).bic)


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (range(0), {}, "no model to fit"),
        (range(1, 10**9), {}, "above the limit"),
        (3, {"components": [2, 3]}, "components must be a whole number"),
        (3, {"components": 9}, "only 4"),
        (3, {"covariance": "VVX"}, "'full'"),
    ],
)
def test_bad_requests(iris, k, options, message):
    with pytest.raises(pcakm.InputError, match=message):
        pcakm.gmm(iris, k, **options)


def test_all_means_mclusts_models_and_any_can_be_taken(iris):
    fit = pcakm.gmm(iris, range(1, 4), covariance="all")
    assert fit.criteria["covariance"].unique().tolist() == list(MODELS)
    assert (fit.k, fit.covariance) == (2, "VEV")
    row = fit.criteria.set_index(["k", "covariance"]).loc[(3, "EEE")]
    tied = fit.at(3, "tied")
    assert (tied.k, tied.covariance, tied.bic, tied.entropy) == (3, "EEE", row.bic, row.entropy)
    assert row.smallest == pytest.approx(tied.sizes.min() / 150)
    assert "lowest BIC of" not in tied._wording().methods
    assert fit.at(3).covariance == "VEV"
    with pytest.raises(pcakm.InputError, match="k = 7 was not fitted"):
        fit.at(7)
    alone = pcakm.gmm(iris[["Petal.Length"]], 2, covariance="all")
    assert alone.criteria["covariance"].tolist() == ["E", "V"]


def test_the_fit_table_follows_its_definitions(iris):
    fit = pcakm.gmm(iris, 3, covariance="EEI")
    chances = fit.probabilities
    assert fit.sabic == pytest.approx(fit.parameters * np.log(152 / 24) - 2 * fit.loglik)
    assert fit.entropy == pytest.approx(1 - entr(chances).sum().sum() / (150 * np.log(3)))
    np.testing.assert_allclose(fit.classification, chances.groupby(fit.labels).mean())


def test_the_better_of_two_near_maxima_is_found():
    draws = np.random.RandomState(1234)
    large = draws.multivariate_normal([2, 4], [[5, 2], [2, 6]], 300)
    fit = pcakm.gmm(np.vstack([large, draws.multivariate_normal([0, 0], [[4, 2], [2, 3]], 100)]), 2)
    assert fit.loglik == pytest.approx(-1803.87, abs=0.01)
    np.testing.assert_allclose(fit.proportions, [0.76, 0.24], atol=0.01)


def test_survey_weights_make_no_clusters():
    draws = np.random.default_rng(0)
    weights = draws.integers(500, 3000, 300)
    assert pcakm.gmm(draws.normal(size=(300, 3)), range(1, 7), weights=weights).k == 1


def test_gaps_that_depend_on_another_column_leave_no_bias():
    values = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 4000)
    table = pd.DataFrame(values, columns=["a", "b"])
    table["b"] = table["b"].mask(table["a"] > 0)
    assert pcakm.gmm(table, 1).centers.loc[1, "b"] == pytest.approx(0, abs=0.05)
    assert pcakm.gmm(table, 1, impute=False).centers.loc[1, "b"] == pytest.approx(-0.64, abs=0.05)


def test_a_sparse_row_informs_the_fit_but_gets_no_label(iris):
    table = iris.iloc[:, :4].copy()
    table.iloc[0, 1:] = np.nan
    fit = pcakm.gmm(table, 2)
    assert fit.labels.isna().tolist() == [True] + [False] * 149
    assert fit.loglik < pcakm.gmm(table.iloc[1:], 2).loglik - 0.5


@pytest.mark.parametrize("seed", range(3))
def test_heavy_tails_are_not_taken_for_more_groups(seed):
    draws = np.random.default_rng(seed)
    noise = draws.normal(size=(600, 3)) / np.sqrt(draws.chisquare(3, (600, 1)) / 3)
    rows = noise + 8 * np.eye(3).repeat(200, axis=0)
    fit = pcakm.gmm(rows, range(1, 7), tails="t")
    assert fit.k == 3 < pcakm.gmm(rows, range(1, 7)).k
    assert fit.freedom == pytest.approx(3, abs=0.8)


def answers(rows=600):
    """Two latent classes that answer five questions, with some gaps."""
    draws = np.random.default_rng(0)
    chances = np.where(np.arange(rows)[:, None] < 0.7 * rows, 0.85, 0.2)
    yes = pd.DataFrame(draws.random((rows, 5)) < chances, columns=list("abcde"))
    return yes.map({True: "yes", False: "no"}.get).mask(draws.random((rows, 5)) < 0.1)


def test_latent_classes_give_each_levels_probability():
    fit = pcakm.gmm(answers(), range(1, 5))
    assert (fit.k, fit.parameters) == (2, 11)
    np.testing.assert_allclose(fit.proportions, [0.7, 0.3], atol=0.04)
    yes = fit.level_probabilities.xs("yes", axis=1, level="level")
    np.testing.assert_allclose(yes, [[0.85] * 5, [0.2] * 5], atol=0.08)
    unseen = pd.DataFrame([["no", "no", "no", "no", "perhaps"]], columns=list("abcde"))
    assert fit.predict(unseen).tolist() == [2]


def penguins():
    table = pcakm.datasets.penguins().drop(columns=["species", "year"])
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.2)


KINDS = {
    "classes": lambda: pcakm.gmm(answers(), [1, 2]),
    "mixed": lambda: pcakm.gmm(penguins(), 3, covariance="VEE", categories=True, scale=True),
    "t with gaps": lambda: pcakm.gmm(penguins(), [2, 3], covariance="EEV", tails="t"),
    "weights": lambda: pcakm.gmm(penguins(), 2, weights=np.arange(344) % 3, covariance="VVE"),
    "components": lambda: pcakm.gmm(penguins(), 2, categories=True, components=2, scale=True),
    "another model": lambda: pcakm.gmm(penguins(), range(1, 4), covariance="all").at(2, "EVE"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_saved_whole_and_reports(kind, tmp_path):
    fit = KINDS[kind]()
    fit.save(tmp_path / "model.json")
    loaded = pcakm.load(tmp_path / "model.json")
    table = answers() if kind == "classes" else penguins()
    assert loaded.predict_probabilities(table).equals(fit.probabilities)
    assert loaded.criteria.equals(fit.criteria)
    assert loaded.summary() == fit.summary()
    assert fit.stability(2).min() > 0.4
    assert fit.plot("profile").axes


@pytest.mark.r
@pytest.mark.parametrize("kind", KINDS)
def test_r_agrees_on_every_kind(kind):
    checks = pcakm.r.verify(KINDS[kind]())
    assert checks["ok"].all()


@pytest.mark.r
@pytest.mark.parametrize("covariance", MODELS)
def test_r_agrees_on_every_model(iris, covariance):
    assert pcakm.r.verify(pcakm.gmm(iris, 3, covariance=covariance))["ok"].all()


def test_a_dask_table_gives_the_same_mixture():
    import dask.dataframe as dd

    options = {"k": [2, 3], "categories": True, "tails": "t", "covariance": "EEE"}
    held = pcakm.gmm(penguins(), **options)
    lazy = pcakm.gmm(dd.from_pandas(penguins(), npartitions=3), **options)
    assert lazy.loglik == pytest.approx(held.loglik)
    assert lazy.at(2).labels.compute().equals(held.at(2).labels)
    np.testing.assert_allclose(lazy.lrt(5), held.lrt(5))


def test_the_bootstrap_test_stops_at_the_true_k():
    tests = pcakm.gmm(blobs(300, 2, 2), range(1, 4), covariance="EEE").lrt(99)
    assert tests.index.tolist() == [2, 3]
    assert tests.loc[2, "p"] == 0.01
    assert tests.loc[3, "p"] > 0.05
    alone = pcakm.gmm(blobs(300, 2, 2), 2, covariance="EEE").lrt(99)
    np.testing.assert_allclose(alone, tests.iloc[:1])
    assert pcakm.gmm(answers(), [2, 3]).lrt(39)["p"].gt(0.05).tolist() == [False, True]
    with pytest.raises(pcakm.InputError, match="k of 2 or more"):
        pcakm.gmm(answers(), 1).lrt()


def test_the_bootstrap_test_takes_counts_as_copies():
    table = answers().dropna()
    patterns = table.value_counts().reset_index()
    counted, copied = pcakm.gmm(patterns, [2], counts="count"), pcakm.gmm(table, [2])
    np.testing.assert_allclose(counted.lrt(19), copied.lrt(19))


@pytest.mark.parametrize("rows", [400, 20_000])
def test_intervals_of_separate_groups_are_those_of_their_means(rows):
    table = np.random.default_rng(0).normal(size=(rows, 2)) * [1, 5]
    table[: rows // 4] += 50
    fit = pcakm.gmm(table, 2, scale=True)
    found = fit.intervals(0.9)
    np.testing.assert_allclose(found["estimate"], fit.centers.to_numpy().ravel())
    errors = np.outer(fit.sizes**-0.5, [1, 5]).ravel()
    np.testing.assert_allclose(found["se"], errors, rtol=0.25)
    np.testing.assert_allclose(found["high"] - found["low"], 3.29 * found["se"], rtol=1e-3)
