# ---- The table ----

# The second pass recovers what rounding loses in a column far from zero.
weighted_means <- function(x, w) {
  apply(x, 2, function(column) {
    rough <- weighted.mean(column, w, na.rm = TRUE)
    rough + weighted.mean(column - rough, w, na.rm = TRUE)
  })
}

# The numeric columns, then a column of 0 and 1 for each level. A level's code runs from 0.
indicated <- function(values, levels) {
  numeric <- ncol(values) - length(levels)
  do.call(cbind, c(
    list(values[, seq_len(numeric), drop = FALSE]),
    lapply(seq_along(levels), function(j) 1 * outer(values[, numeric + j], seq_len(levels[j]) - 1, "=="))
  ))
}

# Each gap's conditional mean, given the rest of its row, under pcakm's probabilistic PCA.
filled <- function(x, imputer) {
  for (row in which(!complete.cases(x))) {
    gaps <- is.na(x[row, ])
    x[row, gaps] <- imputer$means[gaps]
    if (is.null(imputer$loadings)) next
    known <- imputer$loadings[!gaps, , drop = FALSE]
    standard <- ((x[row, ] - imputer$means) / imputer$scales)[!gaps]
    scores <- solve(crossprod(known) + diag(ncol(known)), crossprod(known, standard))
    x[row, gaps] <- x[row, gaps] + (imputer$scales * imputer$loadings %*% scores)[gaps]
  }
  x
}

# The rows with `needed` values that are no gross outliers: their `values`, their weights (w), and
# their numbers and indicators as `observed`, after transforms and filling (x), and scaled (z).
prepare <- function(given, needed = given$needed) {
  values <- do.call(cbind, given$columns)
  numeric <- seq_len(ncol(values) - length(given$levels))
  unseen <- !is.na(values) & values < 0 & col(values) > length(numeric)
  placed <- rowSums(!is.na(values)) >= needed
  values[unseen] <- NA
  placed <- placed & rowSums(!is.na(values)) >= min(needed, ncol(values) / 2)
  for (fence in given$fences) {
    placed[which(values[, fence$column] < fence$low | values[, fence$column] > fence$high)] <- FALSE
  }
  values <- values[placed, , drop = FALSE]
  x <- observed <- indicated(values, given$levels)
  for (transform in given$transforms) {
    x[, transform$column] <- transformed(x[, transform$column], transform)
  }
  if (!is.null(given$imputer)) x <- filled(x, given$imputer)

  # Counts are copies of a row. Relative weights say nothing of the sample's size, so they average 1.
  w <- if (is.null(given$weights)) rep(1, sum(placed)) else given$weights[placed]
  unit <- if (given$relative) mean(w[w > 0]) else 1
  w <- w / unit
  center <- weighted_means(x, w)
  # With categories, as in FAMD, a variance has the divisor n and a level is scaled by its share.
  n <- colSums(w * !is.na(x)) - is.null(given$levels)
  deviations <- sqrt(colSums(w * scale(x, center, FALSE)^2, na.rm = TRUE) / n)
  divisors <- sqrt(pmax(center, given$rare_share) * if (length(numeric)) 1 else length(given$levels))
  divisors[numeric] <- if (given$scale) deviations[numeric] else 1
  plain <- is.null(given$weights) && is.null(given$levels)
  z <- if (plain) scale(x, scale = given$scale) else scale(x, center, divisors)

  blur <- tolerances[["rounding"]] * abs(center)
  rounding <- sqrt(sum((blur / divisors)[deviations > 0]^2) / sum((deviations / divisors)^2))
  list(
    values = values, observed = observed, numeric = numeric, categories = length(given$levels),
    x = x, z = z, w = w, unit = unit, placed = placed, center = center, divisors = divisors,
    deviations = deviations, blur = blur, rounding = max(rounding, 0, na.rm = TRUE)
  )
}

# The model that fills gaps is taken on trust, but it must be centred on the table that it fills.
check_fill <- function(given, data, compare) {
  if (is.null(given$imputer) || !anyNA(data$observed)) return(NULL)
  compare("means of the filled table", data$center, "sampled", pmax(data$deviations, data$divisors * given$scale),
          given$imputer$means, slack = data$blur * sqrt(nrow(data$x)))
}

# Values of the placed rows, spread over all the rows with NA for the others.
on_all_rows <- function(values, data) {
  as.matrix(values)[ifelse(data$placed, cumsum(data$placed), NA), , drop = FALSE]
}

# ---- Principal components ----

decompose <- function(data) {
  root <- data$z * sqrt(data$w)
  count <- min(ncol(root) - data$categories, round(sum(data$w)))
  padded <- function(values) c(values, numeric(count))[seq_len(count)]
  fit <- prcomp(root, center = FALSE, retx = FALSE)
  d <- padded(svd(root, 0, 0)$d)
  list(
    d = d, rank = sum(d > 1e-7 * d[1]), rotation = fit$rotation,
    eigenvalues = padded(fit$sdev^2) * (nrow(root) - 1) / (sum(data$w) - !data$categories),
    explained = d^2 / sum(d^2), cumulative = cumsum(d^2) / sum(d^2)
  )
}

# R's loadings, each with the sign of ours. Components of equal variance are defined only up to a
# rotation, so each such set gets the rotation nearest to ours. For a set of one, that is a sign.
align <- function(pca, loadings) {
  apart <- -diff(pca$d^2) > tolerances[["tied"]] * pca$d[1]^2
  sets <- split(seq_along(pca$d), cumsum(c(TRUE, apart)))
  do.call(cbind, lapply(sets, function(set) {
    target <- loadings[, set, drop = FALSE]
    # The last set takes all the directions that are left: a wide table has more than R returns.
    last <- max(set) == length(pca$d)
    v <- pca$rotation[, if (last) seq_len(min(set) - 1) else set, drop = FALSE]
    inside <- v %*% crossprod(v, target)
    nearest <- svd(if (last) target - inside else inside)
    tcrossprod(nearest$u, nearest$v)
  }))
}

# The second row shows that aligning has left each loading an eigenvector.
check_loadings <- function(data, pca, v, compare) {
  stretched <- crossprod(data$z, data$w * data$z %*% v)
  rbind(
    compare("loadings", v, size = 1),
    compare("Z'Z V = V D^2", stretched, size = pca$d[1]^2, ours = t(t(v) * pca$d^2))
  )
}
