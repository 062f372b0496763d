# The workflow of Yoo (2022), "K-Means Clustering in the PCA Subspace using an Unified Measure".
# Run it on Iris with: Rscript r_reference/search.R

# The best of many runs of k-means.
best_kmeans <- function(x, k, nstart = 200) {
  suppressWarnings(kmeans(x, k, iter.max = 100, nstart = nstart))
}

# The curvature of explained variance against k = 1, 2, ..., drawn in the unit square, with a
# maximum of one. The elbow is where it peaks.
curvature <- function(explained) {
  height <- explained / explained[length(explained)]
  step <- 1 / (length(explained) - 1)
  slope <- diff(height, lag = 2) / (2 * step)
  bend <- -diff(height, differences = 2) / step^2 / (1 + slope^2)^1.5
  c(NA, bend / max(bend), NA)
}

# The four steps of the paper's Table 1. With `paper = TRUE` the subspaces are the paper's: all of
# them, projected from the unscaled table. Otherwise they are the scores of the scaled table.
subspace_search <- function(x, threshold = 0.8, k_max = 10, measure = "local", paper = FALSE,
                            nstart = 200) {
  z <- scale(x)
  s <- svd(z)
  rank <- sum(s$d > 1e-7 * s$d[1])
  cumulative <- cumsum(s$d^2) / sum(s$d^2)
  needed <- which(cumulative >= threshold)[1]

  scores <- if (paper) as.matrix(x) %*% s$v %*% diag(1 / s$d, length(s$d)) else z %*% s$v
  widths <- if (paper) 1:rank else intersect(needed + -1:1, 1:rank)
  spaces <- c(list(z), lapply(widths, function(j) scores[, 1:j, drop = FALSE]))
  names(spaces) <- c("SO", paste0("PC1:", widths))

  fits <- lapply(spaces, function(rows) lapply(1:k_max, best_kmeans, x = rows, nstart = nstart))
  local <- sapply(fits, sapply, function(fit) fit$betweenss / fit$totss)
  rownames(local) <- 1:k_max
  global <- sweep(local, 2, c(1, cumulative[widths]), "*")
  bends <- apply(local, 2, curvature)
  rownames(bends) <- 1:k_max
  elbows <- apply(bends, 2, which.max)

  # SO wins if its elbow meets the threshold; otherwise, of the subspaces that do, the one with
  # the highest global measure; and if none does, the nearest. Rounding lets SO win its tie with
  # the subspace of all the components.
  at_elbows <- function(curves) round(curves[cbind(elbows, seq_along(elbows))], 12)
  reached <- at_elbows(if (measure == "local") local else global)
  meets <- reached >= threshold
  winner <- if (meets[1]) 1 else which.max(if (any(meets)) meets * at_elbows(global) else reached)
  k <- elbows[[winner]]
  list(
    cumulative = cumulative, local = local, global = global, curvature = bends, elbows = elbows,
    space = names(spaces)[winner], k = k, met = meets[winner], cluster = fits[[winner]][[k]]$cluster
  )
}

if (sys.nframe() == 0) { # run as a script, not sourced
  set.seed(1)
  for (paper in c(TRUE, FALSE)) {
    found <- subspace_search(iris[1:4], paper = paper)
    cat(if (paper) "== As the paper computed it ==" else "== With consistent subspaces ==", "\n\n")
    print(lapply(found[c("cumulative", "local", "global", "curvature", "elbows")], round, 4))
    cat("Decision: k = ", found$k, " in ", found$space, "; threshold met: ", found$met, "\n\n",
        sep = "")
  }
}
