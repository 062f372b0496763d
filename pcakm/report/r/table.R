# ---- The table ----

# The second pass recovers what rounding loses in a column far from zero.
weighted_means <- function(x, w) {
  apply(x, 2, function(column) {
    rough <- weighted.mean(column, w, na.rm = TRUE)
    rough + weighted.mean(column - rough, w, na.rm = TRUE)
  })
}

# The rows that can be placed (x), their weights (w), and the centred, perhaps scaled table (z).
prepare <- function(given) {
  x <- do.call(cbind, given$columns)
  colnames(x) <- given$variables
  imputing <- !is.null(given$fill)
  placed <- if (imputing) rowSums(!is.na(x)) > 0 else complete.cases(x)
  w <- if (is.null(given$weights)) rep(1, sum(placed)) else given$weights[placed]
  x <- x[placed, , drop = FALSE]
  center <- weighted_means(x, w)
  # The stored values fill the gaps, and `check_fill` holds them to the means.
  if (imputing) x[is.na(x)] <- given$fill[col(x)[is.na(x)]]

  # Whole weights count rows. Others say nothing of the sample's size, so they average one.
  unit <- if (all(w == round(w))) 1 else mean(w[w > 0])
  w <- w / unit
  deviations <- sqrt(colSums(w * scale(x, center, FALSE)^2) / (sum(w) - 1))
  divisors <- if (given$scale) deviations else rep(1, ncol(x))
  z <- if (is.null(given$weights)) scale(x, scale = given$scale) else scale(x, center, divisors)

  blur <- tolerances[["rounding"]] * abs(center)
  rounding <- sqrt(sum((blur / divisors)[deviations > 0]^2) / sum((deviations / divisors)^2))
  list(
    x = x, z = z, w = w, unit = unit, placed = placed, center = center, divisors = divisors,
    deviations = deviations, blur = blur, rounding = max(rounding, 0, na.rm = TRUE)
  )
}

check_fill <- function(given, data, compare) {
  if (is.null(given$fill)) return(NULL)
  compare("imputed values", data$center, size = data$deviations, ours = given$fill,
          slack = data$blur * sqrt(nrow(data$x)))
}

# Values of the placed rows, spread over all the rows with NA for the others.
on_all_rows <- function(values, data) {
  as.matrix(values)[ifelse(data$placed, cumsum(data$placed), NA), , drop = FALSE]
}

# ---- Principal components ----

decompose <- function(data) {
  root <- data$z * sqrt(data$w)
  count <- min(ncol(root), round(sum(data$w)))
  padded <- function(values) c(values, numeric(count))[seq_len(count)]
  fit <- prcomp(root, center = FALSE, retx = FALSE)
  d <- padded(svd(root, 0, 0)$d)
  list(
    d = d, rank = sum(d > 1e-7 * d[1]), rotation = fit$rotation,
    eigenvalues = padded(fit$sdev^2) * (nrow(root) - 1) / (sum(data$w) - 1),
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
