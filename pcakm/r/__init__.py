"""R's own k-means without R, and checks of any result in live R."""

from pcakm.r.fit import kmeans
from pcakm.r.live import check, verify

__all__ = ["check", "kmeans", "verify"]
