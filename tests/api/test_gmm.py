import numpy as np
import pytest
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
