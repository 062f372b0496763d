"""Reads a saved result."""

from typing import Any

from pcakm.engine.assigner import Record
from pcakm.io.writing import PathLike
from pcakm.results import saving
from pcakm.results.clustering import Clustering
from pcakm.results.kmeans import KMeansResult, RKMeansResult
from pcakm.results.mixture import MixtureResult
from pcakm.results.pca import PCAResult
from pcakm.results.record import restored_fields
from pcakm.results.search import SearchResult

_KINDS = {kind.kind: kind for kind in (SearchResult, KMeansResult, RKMeansResult, MixtureResult)}


def load(path: PathLike) -> Any:
    """Read what `result.save(path)` wrote. It places rows exactly as the result did.

    The file holds none of the fitted rows, so give a table to `predict`, `augment` or `profile`,
    or to a PCA's `transform`.

    In R: `readRDS(path)`.

    >>> import pcakm
    >>> iris = pcakm.datasets.iris()
    >>> pcakm.kmeans(iris, 3).save("model.json")
    >>> pcakm.load("model.json").predict(iris.head(2)).tolist()
    [2, 2]
    """
    return saving.restore(path, _built)


def _built(record: Record) -> Clustering | PCAResult:
    if record["kind"] == PCAResult.kind:
        return PCAResult._from_record(record)
    kind: Any = _KINDS[record["kind"]]
    return kind(**restored_fields(record), **kind._from_details(record["details"]))
