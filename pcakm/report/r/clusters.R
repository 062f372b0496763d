# ---- Clusters ----

# Squared distances, with a row for each row of z and a column for each centre.
distances <- function(z, centers) {
  by_column <- t(z)
  apply(centers, 1, function(center) colSums((by_column - center)^2))
}

# The column of each row's highest score. Our pick stands where it is within `slack` of that.
highest <- function(scores, ours = NA, slack = 0) {
  rows <- seq_len(nrow(scores))
  best <- max.col(scores, "first")
  tied <- which(scores[cbind(rows, ours)] >= scores[cbind(rows, best)] - slack)
  replace(best, tied, ours[tied])
}

# The sizes, means and sums of squares of the clusters that `labels` form.
measure <- function(z, w, labels, k) {
  by_cluster <- function(values) {
    sums <- matrix(0, k, NCOL(values))
    sums[sort(unique(labels)), ] <- rowsum(w * values, labels, na.rm = TRUE)
    sums
  }
  sizes <- by_cluster(rep(1, nrow(z)))[, 1]
  present <- by_cluster(!is.na(z))
  means <- by_cluster(z) / present
  finite <- replace(means, is.na(means), 0)
  center <- colSums(w * z, na.rm = TRUE) / colSums(present)
  list(
    sizes = sizes, means = means,
    within = by_cluster(rowSums((z - finite[labels, , drop = FALSE])^2, na.rm = TRUE))[, 1],
    between = sum(t(present) * (t(finite) - center)^2),
    total = sum(w * colSums((t(z) - center)^2, na.rm = TRUE))
  )
}

# Points of the centred table, a row each, in the user's units.
restore <- function(points, data) t(t(points) * data$divisors + data$center)

# Everything that follows from the labels. `centers` are their observed means unless given.
check_partition <- function(data, z, labels, ours, compare, centers = NULL, kind = "exact") {
  k <- length(ours$sizes)
  sums <- measure(z, data$w * data$unit, labels, k)
  wcss <- sum(sums$within)
  least <- 1e-8 * sums$total # a smaller sum is lost in the rounding of the rows
  # Rotating back from components spreads the widest column's rounding over the others.
  leak <- tolerances[["rounding"]] * data$divisors * max(data$deviations / data$divisors)
  means <- do.call(rbind, lapply(seq_len(k), function(cluster) {
    weighted_means(data$observed, data$w * (labels == cluster))
  }))
  centers <- if (is.null(centers)) means else restore(centers, data)
  spreads <- apply(data$observed, 2, sd, na.rm = TRUE)
  blur <- tolerances[["rounding"]] * apply(abs(data$observed), 2, max, na.rm = TRUE)
  numeric <- data$numeric
  rbind(
    compare("k", nrow(centers), "count"),
    compare("rows", sum(data$w > 0), "count"),
    compare("left_out", sum(!data$placed), "count"),
    compare("labels", on_all_rows(labels, data), "count"),
    compare("sizes", sums$sizes),
    compare("share", sums$sizes / sum(sums$sizes)),
    if (length(numeric)) {
      compare("centers", centers[, numeric, drop = FALSE], kind, rep(spreads[numeric], each = k),
              slack = rep((blur + leak)[numeric], each = k))
    },
    if (data$categories) compare("shares", means[, seq_len(ncol(means)) > length(numeric), drop = FALSE], size = 1),
    compare("wcss by cluster", sums$within, size = max(sums$within, least)),
    compare("wcss", wcss, size = max(wcss, least)),
    compare("bcss", sums$between, size = sums$total),
    compare("tss", sums$total),
    compare("explained", if (sums$total > 0) sums$between / sums$total else 0, size = 1),
    compare("residual", if (sums$total > 0) wcss / sums$total else 1, size = 1)
  )
}

# The rows go to the model's nearest centre. If it has converged, one more of Lloyd's steps, to
# the means and then to the nearest of those, gains nothing.
check_centers <- function(given, data, z, centers, ours, compare) {
  w <- data$w * data$unit
  total <- sum(w * z^2)
  squares <- distances(z, centers)
  slack <- (tolerances[["exact"]] + data$rounding) * sqrt(total / sum(w))
  labels <- highest(-sqrt(squares), ours$labels[data$placed], slack)
  cost <- function(squares) sum(w * squares[cbind(seq_along(w), highest(-squares))])
  means <- na.omit(measure(z, w, labels, nrow(centers))$means)
  rbind(
    check_partition(data, z, labels, ours, compare),
    if (ours$converged) {
      compare("converged: wcss after one more step", cost(distances(z, means)),
              if (given$long) "long_kmeans" else "exact", ours = cost(squares),
              slack = (tolerances[["exact"]] + data$rounding^2) * total)
    }
  )
}

# R's own clusters, from random starts. kmeans takes no weights and is slow on a long table, so it
# gets repeated or resampled rows, and all the rows then go to its centres.
rival_labels <- function(z, w, k) {
  most <- 10000
  set.seed(1, "Mersenne-Twister", sample.kind = "Rejection")
  repeatable <- all(w == round(w)) && sum(w) <= most
  count <- min(10 * nrow(z), most)
  rows <- if (repeatable) rep(seq_along(w), w) else sample(nrow(z), count, replace = TRUE, prob = w)
  drawn <- zapsmall(z[rows, , drop = FALSE], 12) # kmeans stops if only rounding parts two centres
  centers <- unique(drawn)
  if (nrow(centers) > k) {
    nstart <- if (length(drawn) * k < 1e5) 25 else 5
    centers <- suppressWarnings(kmeans(drawn, k, iter.max = 50, nstart = nstart))$centers
  }
  highest(-distances(z, centers))
}

rival_wcss <- function(z, w, k) sum(measure(z, w, rival_labels(z, w, k), k)$within)
