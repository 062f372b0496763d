"""scikit-learn estimators over the same verbs, for use in a Pipeline.

They follow scikit-learn, not the rest of pcakm: every column is used, gaps are an error,
whole-number weights are counts, and labels are an array numbered from 0.
`result_` holds the full pcakm result.
"""

from typing import Any, Self

import numpy as np

from pcakm.api.gmm import gmm
from pcakm.api.kmeans import kmeans
from pcakm.api.pca import pca
from pcakm.api.search import search
from pcakm.choose.decision import DEFAULT_ELBOW
from pcakm.engine.arrays import Floats, Ints
from pcakm.errors import InputError
from pcakm.results.clustering import Clustering
from pcakm.table import limits

try:
    from sklearn import base
    from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
except ImportError as error:
    raise ImportError("pcakm.estimators needs scikit-learn 1.6 or later. Install it.") from error

__all__ = ["PCA", "GaussianMixture", "KMeans", "SubspaceSearch"]


def _fitting_rows(estimator: Any, rows: Any, sample_weight: Any) -> tuple[Floats, Floats | None]:
    rows = validate_data(estimator, rows, dtype=np.float64, ensure_min_samples=2)
    if sample_weight is None:
        return rows, None
    if not (weights := np.asarray(sample_weight, np.float64)).any():
        raise InputError("Every sample weight is zero. Give at least two rows a positive weight.")
    return rows, weights


def _weighting(weights: Floats | None) -> dict[str, Any]:
    """scikit-learn requires whole-number weights to act as repeated rows."""
    return {"counts" if weights is None or not (weights % 1).any() else "weights": weights}


def _new_rows(estimator: Any, rows: Any) -> Floats:
    check_is_fitted(estimator)
    return validate_data(estimator, rows, dtype=np.float64, reset=False)


class _Clusterer(base.ClusterMixin, base.BaseEstimator):
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:  # noqa: N803
        rows, weights = _fitting_rows(self, X, sample_weight)
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        self.result_ = self._fit(rows, seed=seed, **_weighting(weights))
        self.labels_ = self.result_.labels.to_numpy(np.int64, na_value=0) - 1
        self.n_clusters_, self.inertia_ = self.result_.k, self.result_.wcss
        centres = self.result_.centers.reindex(columns=range(rows.shape[1])).to_numpy()
        # A constant column is constant only over the rows that have weight.
        counted = rows[0 if weights is None else weights.argmax()]
        self.cluster_centers_ = np.where(np.isnan(centres), counted, centres)
        return self

    def predict(self, X: Any) -> Ints:  # noqa: N803
        rows = _new_rows(self, X)
        return self.result_.predict(rows).to_numpy(np.int64, na_value=0) - 1

    def _fit(self, rows: Floats, **options: Any) -> Any:
        raise NotImplementedError


class KMeans(_Clusterer):
    """`pcakm.kmeans` as an estimator.

    In R: `kmeans(x, n_clusters, nstart = 25)`.

    >>> import pcakm
    >>> rows = pcakm.datasets.iris().iloc[:, :4]
    >>> round(pcakm.estimators.KMeans(3).fit(rows).inertia_, 4)
    78.8514
    """

    def __init__(self, n_clusters: int = 2, *, scale: bool = False, random_state: Any = 0) -> None:
        self.n_clusters, self.scale, self.random_state = n_clusters, scale, random_state

    def _fit(self, rows: Floats, **options: Any) -> Clustering:
        return kmeans(rows, self.n_clusters, scale=self.scale, **options)


class SubspaceSearch(_Clusterer):
    """`pcakm.search` as an estimator. It finds `n_clusters_` itself, and labels outliers -1.

    In R: `prcomp` and a loop over `kmeans`.

    >>> import pcakm
    >>> pcakm.estimators.SubspaceSearch().fit(pcakm.datasets.faithful()).n_clusters_
    2
    """

    def __init__(
        self,
        threshold: float = 0.8,
        *,
        k_min: int = 1,
        k_max: int = 10,
        method: str = "auto",
        measure: str = "local",
        elbow: str = DEFAULT_ELBOW,
        scale: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.threshold, self.k_min, self.k_max = threshold, k_min, k_max
        self.method, self.measure = method, measure
        self.elbow, self.scale, self.random_state = elbow, scale, random_state

    def _fit(self, rows: Floats, **options: Any) -> Clustering:
        options |= self.get_params()
        del options["random_state"]
        return search(rows, **options)


class GaussianMixture(_Clusterer):
    """`pcakm.gmm` as an estimator. `n_clusters` may be a range to choose from.

    In R: `mclust::Mclust(x, G = n_clusters)`.

    >>> import pcakm
    >>> rows = pcakm.datasets.faithful()
    >>> pcakm.estimators.GaussianMixture(2).fit(rows).predict_proba(rows).shape
    (272, 2)
    """

    def __init__(
        self,
        n_clusters: Any = (1, 2, 3, 4, 5),
        *,
        covariance: Any = ("full", "spherical"),
        tails: str = "gaussian",
        components: int | None = None,
        criterion: str = "bic",
        random_state: Any = 0,
    ) -> None:
        self.n_clusters, self.covariance = n_clusters, covariance
        self.tails, self.criterion = tails, criterion
        self.components, self.random_state = components, random_state

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        rows = _new_rows(self, X)
        return self.result_.predict_probabilities(rows).to_numpy()

    def _fit(self, rows: Floats, **options: Any) -> Clustering:
        options |= {"covariance": self.covariance, "components": self.components}
        options |= {"tails": self.tails, "criterion": self.criterion}
        return gmm(rows, self.n_clusters, **options)


class PCA(base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, base.BaseEstimator):
    """`pcakm.pca` as a transformer. `n_components` is a count, a share, "kaiser" or "parallel".

    In R: `prcomp(x, scale. = TRUE, rank. = n_components)`.

    >>> import pcakm
    >>> pcakm.estimators.PCA(0.8).fit_transform(pcakm.datasets.iris().iloc[:, :4]).shape
    (150, 2)
    """

    def __init__(self, n_components: float | str = 0.8, *, scale: bool = True) -> None:
        self.n_components, self.scale = n_components, scale

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:  # noqa: N803
        rows, weights = _fitting_rows(self, X, sample_weight)
        self.result_ = pca(rows, scale=self.scale, **_weighting(weights))
        wanted, available = self.n_components, len(self.result_.explained)
        if isinstance(wanted, int | np.integer):
            self.n_components_ = limits.whole_number("n_components", wanted, most=available)
        else:
            self.n_components_ = max(1, self.result_.n_components(wanted))
        self._n_features_out = self.n_components_
        return self

    def transform(self, X: Any) -> Floats:  # noqa: N803
        rows = _new_rows(self, X)
        return self.result_.transform(rows).to_numpy()[:, : self.n_components_].copy()
