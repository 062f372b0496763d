# ---- The check of k-means ----

check_result <- function(given, ours) {
  data <- prepare(given)
  compare <- comparison(ours, data$rounding)
  check <- if (given$as_in_r) check_same_run else check_optimum
  rbind(
    check_fill(given, data, compare),
    check(given, data, ours, compare),
    check_bound(data, ours, compare)
  )
}

# pcakm.r.kmeans promises R's very run, with its numbering.
check_same_run <- function(given, data, ours, compare) {
  set.seed(given$seed, "Mersenne-Twister", sample.kind = "Rejection")
  # R would take one centre in one column for a number of clusters. Any start gives the same one.
  start <- if (is.matrix(given$start) && length(given$start) == 1) 1 else given$start
  fit <- suppressWarnings(
    kmeans(data$x, start, given$iter_max, given$nstart, given$algorithm)
  )
  fault <- if (is.null(fit$ifault)) NA else fit$ifault
  rbind(
    check_partition(data, data$z, fit$cluster, ours, compare),
    compare("iterations", fit$iter, "count"),
    compare("ifault", fault, "count"),
    compare("converged", fault %in% c(NA, 0), "count")
  )
}

# A textbook start promises only a local optimum; the default must also match R's starts.
check_optimum <- function(given, data, ours, compare) {
  centers <- scale(ours$model, data$center, data$divisors)
  rbind(
    check_centers(given, data, data$z, centers, ours, compare),
    if (!given$textbook) {
      compare("wcss against R's starts", rival_wcss(data$z, data$w, nrow(centers)) * data$unit,
              if (ours$exact) "exact" else "optimum", ours = ours$wcss,
              slack = tolerances[["exact"]] * ours$tss, at_most = TRUE)
    }
  )
}

# Ding and He: no WCSS is below what the first k - 1 components leave unexplained.
check_bound <- function(data, ours, compare) {
  pca <- decompose(data)
  place <- seq_along(pca$d)
  bound <- min(sum(pca$d[place >= ours$k & place <= pca$rank]^2) * data$unit, ours$wcss)
  excess <- if (ours$exact || ours$wcss == 0) 0 else ours$wcss / ours$lower_bound - 1
  rbind(
    compare("lower_bound", bound, size = ours$tss),
    compare("excess", excess, size = if (is.finite(excess)) 1 + excess else 0)
  )
}
