"""R's own k-means without R, and checks of any result in live R."""

from pcakm.r.fit import kmeans

__all__ = ["kmeans"]
