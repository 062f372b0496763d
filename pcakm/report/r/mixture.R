# ---- Mixtures ----
# A covariance model is mclust's three letters: volume, shape and orientation.

# A component's next mean and free covariance. Gaps count by their conditional moments, and under
# t tails a far row counts for less.
moments <- function(z, masses, mean, covariance, freedom) {
  scaled <- masses
  if (is.finite(freedom)) {
    squares <- component_density(z, mean, covariance)$squares
    scaled <- masses * (freedom + rowSums(!is.na(z))) / (freedom + squares)
  }
  doubt <- 0 * covariance
  for (rows in by_pattern(z)) {
    gap <- is.na(z[rows[1], ])
    if (!any(gap)) next
    precision <- chol2inv(chol(covariance))
    given <- chol2inv(chol(precision[gap, gap, drop = FALSE]))
    offsets <- t(z[rows, !gap, drop = FALSE]) - mean[!gap]
    z[rows, gap] <- t(mean[gap] - given %*% precision[gap, !gap, drop = FALSE] %*% offsets)
    doubt[gap, gap] <- doubt[gap, gap] + sum(masses[rows]) * given
  }
  mean <- colSums(scaled * z) / sum(scaled)
  scatter <- crossprod(sqrt(scaled) * sweep(z, 2, mean))
  list(mean = mean, covariance = (scatter + doubt) / sum(masses))
}

pooled <- function(matrices, weights) Reduce(`+`, Map(`*`, matrices, weights))

# The likeliest matrices with the model's volumes and shapes (Celeux and Govaert 1995). Where
# that takes iteration, this is one round, from the volumes of the `last` matrices.
constrain_sizes <- function(free, proportions, code, last) {
  p <- ncol(free[[1]])
  volume <- function(s) exp(determinant(s)$modulus[[1]] / p)
  letters <- substr(code, 1, 2)
  if (letters %in% c("EI", "VI")) free <- lapply(free, function(s) diag(mean(diag(s)), p))
  switch(letters,
    EI = , EE = rep(list(pooled(free, proportions)), length(free)),
    EV = Map(`*`, free, sum(proportions * sapply(free, volume)) / sapply(free, volume)),
    VE = {
      shape <- pooled(free, proportions / sapply(last, volume))
      lapply(free, function(s) shape * sum(s * chol2inv(chol(shape))) / p)
    },
    free
  )
}

# The axes that the `last` covariances share, after a step of Newton's for each pair's angle.
common_axes <- function(free, proportions, last) {
  axes <- eigen(pooled(last, proportions), symmetric = TRUE)$vectors
  slope <- bend <- 0
  for (j in seq_along(free)) {
    own <- crossprod(axes, free[[j]] %*% axes)
    precisions <- 1 / colSums(axes * last[[j]] %*% axes)
    contrast <- proportions[j] * outer(precisions, precisions, `-`)
    slope <- slope + contrast * own
    bend <- bend + abs(contrast * outer(diag(own), diag(own), `-`))
  }
  turn <- svd(diag(ncol(axes)) + slope / (bend + 1e-4)) # equal variances leave an angle free
  axes %*% tcrossprod(turn$u, turn$v)
}

constrain <- function(free, proportions, code, last) {
  if (code %in% c("EEE", "VEE", "EVV", "VVV")) return(constrain_sizes(free, proportions, code, last))
  axes <- switch(substr(code, 3, 3),
    I = list(diag(ncol(free[[1]]))),
    E = list(common_axes(free, proportions, last)),
    V = lapply(free, function(s) eigen(s, symmetric = TRUE)$vectors)
  )
  along <- Map(function(s, d) diag(colSums(d * s %*% d), ncol(d)), free, axes)
  Map(function(s, d) d %*% s %*% t(d), constrain_sizes(along, proportions, code, last), axes)
}

# The M-step: a likelier model for these probabilities, with the same degrees of freedom.
maximise <- function(rows, probabilities, code, model) {
  masses <- rows$w * probabilities
  model$proportions <- colSums(masses) / sum(rows$w)
  model$levels <- Map(function(codes, old) {
    counts <- crossprod(masses, outer(codes, seq_len(ncol(old)), `==`) & !is.na(codes))
    pmax(counts / rowSums(counts), 1e-15)
  }, rows$codes, model$levels)
  if (!ncol(rows$z)) return(model)
  fits <- lapply(seq_len(ncol(masses)), function(j) {
    moments(rows$z, masses[, j], model$means[j, ], model$covariances[[j]], model$freedom)
  })
  model$means <- do.call(rbind, lapply(fits, `[[`, "mean"))
  free <- lapply(fits, `[[`, "covariance")
  model$covariances <- constrain(free, model$proportions, code, model$covariances)
  model
}

# A model's row of the fit table. `loglik` serves for one that a simpler model stands in for.
scores <- function(rows, model, k, code, given, loglik = NA) {
  p <- ncol(rows$z)
  n <- sum(rows$w)
  copies <- c(I = 0, E = 1, V = k)[strsplit(code, "")[[1]]]
  spreads <- if (p) sum(copies * c(1, p - 1, p * (p - 1) / 2)) + given$estimate_freedom else 0
  free <- k - 1 + k * (p + sum(given$level_counts - 1)) + spreads
  icl <- entropy <- smallest <- NA
  if (length(model)) {
    fit <- expect(rows, model)
    loglik <- fit$loglik
    icl <- free * log(n) - 2 * fit$classified
    doubt <- -sum(rows$w * fit$probabilities * log(fit$probabilities), na.rm = TRUE)
    entropy <- if (k > 1) 1 - doubt / (n * log(k)) else 1
    smallest <- min(colSums(rows$w * outer(fit$labels, seq_len(k), `==`))) / n
  }
  c(loglik = loglik, parameters = free, bic = free * log(n) - 2 * loglik,
    aic = 2 * free - 2 * loglik, icl = icl, sabic = free * log((n + 2) / 24) - 2 * loglik,
    entropy = entropy, smallest = smallest)
}

# How far rounding can move a model's log densities: a narrow or flat component magnifies it.
sensitivity <- function(model, blur) {
  max(0, unlist(lapply(if (length(blur)) model$covariances, function(s) {
    precision <- diag(chol2inv(chol(s)))
    blur * sqrt(precision) + tolerances[["rounding"]] * diag(s) * precision
  })))
}

# The share of the rows whose likeliest component is a matter of rounding.
undecided <- function(model, rows) {
  if (!length(model)) return(0)
  chances <- expect(rows, model)$probabilities
  weighted.mean(rowSums(chances > apply(chances, 1, max) - 1e-9) > 1, rows$w)
}

# R's own fit: EM from R's k-means clusters. One that collapses, or may yet, is no rival; nor is
# one that rests on few rows, or is narrower than the steps in which a column is recorded.
rival_loglik <- function(rows, model, code) {
  k <- length(model$proportions)
  spreads <- apply(rows$z, 2, sd, na.rm = TRUE)
  steps <- apply(rows$z, 2, function(column) median(diff(sort(unique(column)))))
  points <- scale(do.call(cbind, c(list(rows$z), rows$codes)), scale = FALSE)
  labels <- rival_labels(replace(points, is.na(points), 0), rows$w, k)
  fit <- list(probabilities = diag(k)[labels, , drop = FALSE], loglik = -Inf)
  model$covariances <- rep(list(diag(as.numeric(spreads)^2, ncol(rows$z))), k)
  for (step in 1:100) {
    before <- fit$loglik
    model <- tryCatch(maximise(rows, fit$probabilities, code, model), error = function(e) NULL)
    fit <- tryCatch(expect(rows, model), error = function(e) NULL)
    if (is.null(fit) || !is.finite(fit$loglik)) break
    if (sensitivity(model, tolerances[["rounding"]] * spreads) > 1e-8) break
    if (fit$loglik - before >= 1e-5 * sum(rows$w)) next
    few <- min(model$proportions) * sum(rows$w) < 5 * (ncol(rows$z) + 1)
    narrow <- any(sapply(model$covariances, diag) < steps^2 / (2 * pi), na.rm = TRUE)
    return(if (few || narrow) -Inf else fit$loglik)
  }
  -Inf
}

# ---- The check of a mixture ----

# The rows that have `needed` values, as the model takes them: scaled as `data` is, and projected.
model_rows <- function(given, data, needed, basis = NULL) {
  own <- if (needed == given$needed) data else prepare(given, needed)
  if (!is.null(basis)) return(list(z = data$z %*% basis, codes = list(), w = data$w))
  numeric <- data$numeric
  z <- t((t(own$x[, numeric, drop = FALSE]) - data$center[numeric]) / data$divisors[numeric])
  codes <- lapply(seq_len(data$categories), function(j) own$values[, length(numeric) + j] + 1)
  list(z = z, codes = codes, w = own$w)
}

check_result <- function(given, ours) {
  data <- prepare(given)
  z <- data$z
  blur <- (data$blur / data$divisors)[data$numeric]
  basis <- NULL
  subspace <- !is.null(given$components)
  if (subspace) {
    pca <- decompose(data)
    v <- align(pca, ours$loadings)
    basis <- v[, seq_len(given$components), drop = FALSE]
    z <- z %*% basis
    blur <- drop((data$blur / data$divisors) %*% abs(basis))
  }
  # Rows with too few values for a label still count in the likelihood.
  rows <- model_rows(given, data, given$informing, basis)
  placed <- expect(model_rows(given, data, given$needed, basis), ours$model)$probabilities
  w <- rows$w
  rounding <- data$rounding + sensitivity(ours$model, blur)
  compare <- comparison(ours, rounding)
  k <- length(ours$model$proportions)
  fit <- expect(rows, ours$model)
  own <- scores(rows, ours$model, k, given$code, given)
  labels <- highest(placed, ours$labels[data$placed], tolerances[["exact"]] + rounding)

  # A converged model is a fixed point of EM, so R's next step must give it back.
  model <- if (ours$converged) maximise(rows, fit$probabilities, given$code, ours$model) else ours$model
  kind <- if (!ours$converged) "exact" else if (given$tight) "em" else "long_em"
  units <- if (subspace) 1 else tcrossprod(data$divisors[data$numeric])
  covariances <- lapply(model$covariances, `*`, units)
  spreads <- lapply(covariances, function(s) sqrt(outer(diag(s), diag(s))))
  centers <- if (subspace) tcrossprod(model$means, basis) else {
    cbind(model$means, matrix(0, k, ncol(z) - ncol(rows$z)))
  }

  tried <- t(mapply(scores, list(rows), ours$grid, given$ks, given$codes, list(given),
                    given$stand_ins))
  size <- function(values) abs(values) + sum(w) # a log-likelihood can be near zero by chance
  best <- min(tried[, given$criterion], na.rm = TRUE)
  members <- data$w * outer(labels, seq_len(k), `==`)
  rbind(
    check_fill(given, data, compare),
    if (subspace) check_loadings(data, pca, v, compare),
    check_partition(data, z, labels, ours, compare, centers, kind),
    compare("proportions", model$proportions, kind),
    if (ncol(rows$z)) {
      compare("covariances", do.call(rbind, covariances), kind, do.call(rbind, spreads))
    },
    if (length(rows$codes)) compare("level_probabilities", do.call(cbind, model$levels), kind, 1),
    compare("probabilities", on_all_rows(placed, data)),
    compare("uncertainty", on_all_rows(1 - apply(placed, 1, max), data), size = 1),
    compare("parameters", own[["parameters"]], "count"),
    do.call(rbind, lapply(c("loglik", "bic", "aic", "icl", "sabic"), function(name) {
      compare(name, own[[name]], size = size(own[[name]]))
    })),
    compare("freedom", if (is.finite(ours$model$freedom)) ours$model$freedom else NA),
    compare("entropy", own[["entropy"]], size = 1),
    compare("classification", crossprod(members, placed) / colSums(members), size = 1),
    compare("criteria", tried, size = size(tried),
            slack = sum(w) * vapply(ours$grid, sensitivity, 0, blur) +
              outer(vapply(ours$grid, undecided, 0, rows), colnames(tried) == "smallest")),
    if (given$chosen) {
      compare("lowest criterion", best, size = size(best), ours = ours[[given$criterion]])
    },
    if (given$estimate_freedom && ours$converged) {
      at <- function(freedom) expect(rows, replace(ours$model, "freedom", freedom))$loglik
      compare("-loglik at R's freedom", -optimize(at, c(2, 200), maximum = TRUE)$objective,
              size = size(ours$loglik), ours = -own[["loglik"]],
              slack = tolerances[[kind]]^2 * sum(w), at_most = TRUE)
    },
    compare("-loglik against R's start", -rival_loglik(rows, ours$model, given$code), "likelihood",
            sum(w), -ours$loglik, slack = own[["parameters"]], at_most = TRUE)
  )
}
