# ---- The density of a mixture ----

# The rows of x, grouped by which of their values are present.
by_pattern <- function(x) {
  if (!anyNA(x)) return(list(seq_len(nrow(x))))
  split(seq_len(nrow(x)), apply(is.na(x), 1, paste, collapse = ""))
}

# Each row's log density under a Gaussian or t, and its squared distance, by the values it has.
component_density <- function(x, mean, covariance, freedom = Inf) {
  squares <- log_root <- numeric(nrow(x))
  for (rows in by_pattern(x)) {
    seen <- which(!is.na(x[rows[1], ]))
    if (!length(seen)) next
    root <- chol(covariance[seen, seen, drop = FALSE])
    offsets <- t(x[rows, seen, drop = FALSE]) - mean[seen]
    squares[rows] <- colSums(backsolve(root, offsets, transpose = TRUE)^2)
    log_root[rows] <- sum(log(diag(root)))
  }
  p <- rowSums(!is.na(x))
  log_density <- if (is.finite(freedom)) {
    lgamma((freedom + p) / 2) - lgamma(freedom / 2) - p / 2 * log(freedom * pi) -
      (freedom + p) / 2 * log1p(squares / freedom)
  } else {
    -(squares + p * log(2 * pi)) / 2
  }
  list(log = log_density - log_root, squares = squares)
}

# The log of each component's proportion times its density, with a column for each. The means
# have a row each, and the covariances are a list.
mixture_log_terms <- function(x, proportions, means, covariances, freedom = Inf) {
  matrix(vapply(seq_along(proportions), function(j) {
    log(proportions[j]) + component_density(x, means[j, ], covariances[[j]], freedom)$log
  }, numeric(nrow(x))), nrow(x))
}

# A model is a list of its proportions, its means (a row each), its covariances, its degrees of
# freedom and, for each category column, its levels' probabilities (a row for each component).
# The rows are a list of their numbers z, their codes from 1 and their weights w; NA is a gap.

# The E-step: each row's log density jointly with each component, and what follows from those.
expect <- function(rows, model) {
  joint <- mixture_log_terms(rows$z, model$proportions, model$means, model$covariances,
                             model$freedom)
  for (j in seq_along(model$levels)) {
    chances <- t(log(model$levels[[j]]))[rows$codes[[j]], , drop = FALSE]
    joint <- joint + replace(chances, is.na(chances), 0)
  }
  labels <- highest(joint)
  top <- joint[cbind(seq_along(labels), labels)]
  density <- top + log(rowSums(exp(joint - top)))
  list(probabilities = exp(joint - density), labels = labels, loglik = sum(rows$w * density),
       classified = sum(rows$w * top))
}
