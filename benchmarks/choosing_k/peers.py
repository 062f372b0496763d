"""The k that R's usual tools pick, on the scaled table."""

import json

import numpy as np

from r_reference import bridge

MOST_ROWS = 2000  # silhouette and clusGap hold every distance

PEERS = """
suppressMessages(library(mclust))
set.seed(1)
z <- scale(x)
fit <- function(z, k) suppressWarnings(kmeans(z, k, nstart = 10, iter.max = 30))
distances <- dist(z)
widths <- sapply(2:k_max, function(k) mean(cluster::silhouette(fit(z, k)$cluster, distances)[, 3]))
gap <- cluster::clusGap(z, fit, k_max, B = 20, d.power = 2, verbose = FALSE)$Tab
models <- mclust.options("emModelNames")
if (ncol(z) > 10) models <- setdiff(models, c("VEE", "EVE", "VVE", "VEV"))  # the slowest to fit
bic <- mclustBIC(z, G = 1:k_max, modelNames = models, verbose = FALSE)
list(
  silhouette = which.max(widths) + 1,
  clusGap = cluster::maxSE(gap[, "gap"], gap[, "SE.sim"]),
  mclust = which(bic == max(bic, na.rm = TRUE), arr.ind = TRUE)[1, 1]
)
"""


def peer_answers(table, cache):
    """Each peer's k. They are slow, so the folder `cache` keeps their answers."""
    path = cache / f"{table.name}.json"
    if not path.exists():
        rows = np.random.default_rng(0).permutation(table.values)[:MOST_ROWS]
        answers = bridge.run(PEERS, x=rows, k_max=table.k_max)
        cache.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({peer: int(k[0]) for peer, k in answers.items()}))
    return json.loads(path.read_text())
