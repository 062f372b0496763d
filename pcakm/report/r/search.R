# ---- The check of a search ----

check_result <- function(given, ours) {
  data <- prepare(given)
  pca <- decompose(data)
  v <- align(pca, ours$loadings)
  scores <- data$z %*% v
  if (given$paper) { # it projects the unscaled table, and divides by the singular values
    scores <- t(t(scale(data$x, data$center, FALSE) %*% v) / pca$d)
    strain <- (pca$d[1] / pca$d[pca$rank])^2 + max(data$deviations) / min(data$deviations)
    data$rounding <- data$rounding + tolerances[["rounding"]] * strain
  }
  compare <- comparison(ours, data$rounding)

  # A space goes by its number of components, with 0 for the whole table, SO.
  rows_in <- function(space) if (space == 0) data$z else scores[, seq_len(space), drop = FALSE]
  centers_in <- function(space, centers) {
    if (space == 0) tcrossprod(centers, v[, seq_len(ncol(centers)), drop = FALSE]) else centers
  }
  needed <- min(sum(pca$cumulative < given$threshold - 1e-12) + 1, pca$rank)
  subspaces <- intersect(seq_len(pca$rank), if (given$paper) seq_len(pca$rank) else needed + -1:1)
  shares <- c(1, pca$cumulative)[ours$spaces + 1]

  # For each space and k: the share left by our centres' clusters, and by R's own.
  ks <- seq_len(nrow(ours$local_ev))
  left <- rival <- matrix(NA, length(ks), length(ours$spaces))
  for (place in seq_along(ours$spaces)) {
    space <- ours$spaces[place]
    z <- rows_in(space)
    for (k in ks) {
      labels <- highest(-distances(z, centers_in(space, ours$grid[[place]][[k]])))
      sums <- measure(z, data$w, labels, k)
      left[k, place] <- sum(sums$within) / sums$total
      rival[k, place] <- rival_wcss(z, data$w, k) / sums$total
    }
  }
  bends <- apply(1 - left, 2, curvature)
  peaks <- rep(apply(bends, 2, max, -Inf, na.rm = TRUE), each = length(ks))

  z <- rows_in(ours$space)
  if (ncol(ours$model) != ncol(z)) {
    return(compare("columns of the space", ncol(z), "count", ours = ncol(ours$model)))
  }
  model <- if (ours$space == 0) scale(ours$model, data$center, data$divisors) else ours$model
  rbind(
    check_fill(given, data, compare),
    compare("components", cbind(pca$explained, pca$cumulative)),
    check_loadings(data, pca, v, compare),
    compare("spaces", c(0, subspaces), "count"),
    compare("largest k", min(given$k_max, nrow(unique(data$x[data$w > 0, , drop = FALSE]))),
            "count", ours = length(ks)),
    compare("local_ev", 1 - left, size = 1),
    compare("global_ev", t(t(1 - left) * shares), size = 1),
    compare("residuals against R's starts", rival, "optimum", rival, 1 - ours$local_ev,
            slack = tolerances[["exact"]] + data$rounding, at_most = TRUE),
    # Second differences over small steps, divided by their peak, magnify the curve's rounding.
    compare("curvature", bends / ifelse(peaks > 0, peaks, 1),
            size = pmax(length(ks)^2 / abs(peaks), 1)),
    check_decision(given, data, ours, compare),
    check_centers(given, data, z, model, ours, compare)
  )
}

# The curvature of explained variance against k, drawn in the unit square.
curvature <- function(explained) {
  if (length(explained) < 3) return(explained * NA)
  height <- explained / explained[length(explained)]
  step <- 1 / (length(explained) - 1)
  slope <- diff(height, lag = 2) / (2 * step)
  c(NA, -diff(height, differences = 2) / step^2 / (1 + slope^2)^1.5, NA)
}

# The decision is replayed on our curves, which are checked above cell by cell: on R's, rounding
# alone could tip a value that lies on the threshold.
check_decision <- function(given, data, ours, compare) {
  ks <- seq_len(nrow(ours$local_ev))
  rows <- round(sum(data$w))
  # Where next to nothing is left, rounding sets the index, so our pick gets the curve's tolerance.
  left <- 1 - ours$local_ev - outer(ks, ours$elbows, "==") * tolerances[["exact"]]
  scores <- switch(given$elbow,
    curvature = ours$curvature,
    "calinski-harabasz" = ours$local_ev / (ks - 1) / (pmax(left, 0) / (rows - ks))
  )
  elbows <- ours$elbows # the other rules draw random numbers, so their picks are taken as given
  if (!is.null(scores)) {
    known <- replace(scores, is.na(scores), -Inf)
    elbows <- highest(t(known), elbows, tolerances[["exact"]])
    elbows[colSums(!is.na(scores)) == 0] <- length(ks)
  }
  curves <- if (given$measure == "local") ours$local_ev else ours$global_ev
  at_elbows <- function(curves) round(curves[cbind(elbows, seq_along(elbows))], 12)
  meets <- at_elbows(curves) >= given$threshold
  winner <- if (given$elbow == "auto") {
    match(ours$space, ours$spaces)
  } else if (meets[1]) {
    1
  } else if (any(meets)) {
    which.max(ifelse(meets, at_elbows(ours$global_ev), -Inf))
  } else {
    which.max(at_elbows(curves))
  }
  chosen <- cbind(elbows[winner], winner)
  rbind(
    if (!is.null(scores)) compare("elbows", elbows, "count"),
    if (given$elbow != "auto") compare("space", ours$spaces[winner], "count"),
    if (given$elbow != "auto") compare("widen", elbows[winner] == given$k_max, "count"),
    compare("k at the elbow", elbows[winner], "count", ours = ours$k),
    compare("met", meets[winner], "count"),
    compare("k_needed", which(curves[, winner] >= given$threshold - 1e-12)[1], "count"),
    compare("explained on the curve", ours$local_ev[chosen], size = 1, ours = ours$explained),
    compare("global_explained", ours$global_ev[chosen], size = 1)
  )
}
