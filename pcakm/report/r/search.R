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
  mixture <- ours$method == "mixture"
  own <- match(if (mixture) 0 else ours$space, ours$spaces)
  if (is.na(own) || !mixture && ncol(ours$model) != ncol(z)) {
    return(compare("columns of the space", ncol(z), "count", ours = NCOL(ours$model)))
  }
  rule <- if (given$elbow == "auto") replay_rule(given, data, pca, v, ours, compare)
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
    check_screening(given, compare),
    rule$checks,
    check_decision(given, data, ours, rule, compare),
    check_measures(given, ours, own, c(1, pca$cumulative)[ours$space + 1], compare),
    if (mixture) {
      check_assignment(given, data, z, scores, ours, compare)
    } else {
      model <- if (ours$space == 0) scale(ours$model, data$center, data$divisors) else ours$model
      check_centers(given, data, z, model, ours, compare)
    }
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

# An explicit rule's k in each space. Those that draw random numbers are taken as given.
classical_elbows <- function(given, data, ours) {
  ks <- seq_len(nrow(ours$local_ev))
  if (!is.null(given$asked)) return(rep(given$asked, length(ours$spaces)))
  rows <- round(sum(data$w))
  # Where next to nothing is left, rounding sets the index, so our pick gets the curve's tolerance.
  left <- 1 - ours$local_ev - outer(ks, ours$elbows, "==") * tolerances[["exact"]]
  scores <- switch(given$elbow,
    curvature = ours$curvature,
    "calinski-harabasz" = ours$local_ev / (ks - 1) / (pmax(left, 0) / (rows - ks))
  )
  if (is.null(scores)) return(ours$elbows)
  scores[ks < given$k_min, ] <- NA
  elbows <- highest(t(replace(scores, is.na(scores), -Inf)), ours$elbows, tolerances[["exact"]])
  replace(elbows, colSums(!is.na(scores)) == 0, length(ks))
}

# The decision is replayed on our curves, which are checked above cell by cell: on R's, rounding
# alone could tip a value that lies on the threshold.
check_decision <- function(given, data, ours, rule, compare) {
  elbows <- if (is.null(rule)) classical_elbows(given, data, ours) else rep(rule$k, length(ours$spaces))
  at_elbows <- function(curves) round(curves[cbind(elbows, seq_along(elbows))], 12)
  global <- at_elbows(ours$global_ev)
  value <- if (given$measure == "local") at_elbows(ours$local_ev) else global
  meets <- value >= given$threshold
  standing <- if (is.null(rule)) rep(TRUE, length(meets)) else rule$standing(meets)
  meets <- meets & standing
  ranks <- if (any(meets)) ifelse(meets, global, -Inf) else if (is.null(rule)) value else global
  winner <- if (meets[1]) 1 else which.max(ifelse(standing, ranks, -Inf))
  found <- if (!is.null(rule)) rule$found else if (is.null(given$asked)) elbows[winner]
  rbind(
    compare("elbows", elbows, "count"),
    compare("k of the decision", elbows[winner], "count", ours = ours$k),
    compare("labelled by a mixture", !any(standing), "count", ours = ours$method == "mixture"),
    compare("space", if (any(standing)) ours$spaces[winner] else rule$space, "count"),
    if (!is.null(found)) {
      compare("widen", found >= given$k_max && nrow(ours$local_ev) == given$k_max, "count")
    }
  )
}

# What follows from the share explained. `own` is the curve with which the result is compared.
check_measures <- function(given, ours, own, share, compare) {
  local <- given$measure == "local"
  curve <- (if (local) ours$local_ev else ours$global_ev)[, own]
  value <- if (local) ours$explained else ours$global_explained
  rbind(
    if (ours$method != "mixture") {
      compare("explained on the curve", ours$local_ev[ours$k, own], size = 1, ours = ours$explained)
    },
    compare("global_explained", ours$explained * share, size = 1),
    compare("met", ours$k > 1 && round(value, 12) >= given$threshold, "count"),
    compare("k_needed", which(curve >= given$threshold - 1e-12)[1], "count")
  )
}

# The rows go to the mixture's most probable component. Latent classes take gaps as they are.
check_assignment <- function(given, data, z, scores, ours, compare) {
  if (data$categories) {
    unfilled <- prepare(given[names(given) != "imputer"])
    z <- scale(unfilled$x, data$center, replace(unfilled$divisors, data$numeric, data$divisors[data$numeric]))
    rows <- coded_rows(z[, data$numeric, drop = FALSE], data$values, data, data$w)
  } else {
    rows <- coded_rows(scores[, seq_len(ncol(ours$model$means)), drop = FALSE], NULL, data, data$w)
  }
  chances <- expect(rows, ours$model)$probabilities
  labels <- highest(chances, ours$labels[data$placed], tolerances[["exact"]] + sqrt(data$rounding))
  check_partition(data, z, labels, ours, compare)
}
