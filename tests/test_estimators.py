import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import pcakm
from pcakm import estimators


@parametrize_with_checks([getattr(estimators, name)() for name in estimators.__all__])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_pipeline(iris):
    rows = iris.iloc[:, :4]
    pipeline = make_pipeline(StandardScaler(), estimators.PCA(1), estimators.KMeans(3))
    labels = pipeline.fit_predict(rows)
    np.testing.assert_array_equal(labels + 1, pcakm.search(iris).labels)
    np.testing.assert_array_equal(pipeline.predict(rows), labels)
