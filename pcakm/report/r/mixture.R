# ---- Gaussian mixtures ----
# A model is a list of its proportions, its means (a row each) and its covariances.

# The E-step: each row's log density jointly with each component, and what follows from those.
expect <- function(z, w, model) {
  joint <- sapply(seq_along(model$proportions), function(j) {
    root <- chol(model$covariances[[j]])
    squares <- colSums(backsolve(root, t(z) - model$means[j, ], transpose = TRUE)^2)
    log(model$proportions[j]) - sum(log(diag(root))) - (squares + ncol(z) * log(2 * pi)) / 2
  })
  top <- joint[cbind(seq_along(w), highest(joint))]
  density <- top + log(rowSums(exp(joint - top)))
  list(probabilities = exp(joint - density), loglik = sum(w * density), classified = sum(w * top))
}

# The M-step: the likeliest model for these probabilities.
maximise <- function(z, w, probabilities, covariance) {
  masses <- w * probabilities
  proportions <- colSums(masses) / sum(w)
  fits <- lapply(seq_along(proportions), function(j) cov.wt(z, masses[, j], method = "ML"))
  full <- lapply(fits, `[[`, "cov")
  list(
    proportions = proportions,
    means = do.call(rbind, lapply(fits, `[[`, "center")),
    covariances = switch(covariance,
      full = full,
      tied = rep(list(Reduce(`+`, Map(`*`, full, proportions))), length(full)),
      diagonal = lapply(full, function(s) diag(diag(s), ncol(z))),
      spherical = lapply(full, function(s) diag(mean(diag(s)), ncol(z)))
    )
  )
}

# A model's log-likelihood, free parameters, BIC, AIC and ICL. Lower criteria are better.
scores <- function(z, w, model, k, covariance) {
  p <- ncol(z)
  free <- k - 1 + k * p + switch(covariance,
    full = k * p * (p + 1) / 2, tied = p * (p + 1) / 2, diagonal = k * p, spherical = k
  )
  fit <- if (length(model)) expect(z, w, model) else list(loglik = NA, classified = NA)
  penalty <- free * log(sum(w))
  c(loglik = fit$loglik, parameters = free, bic = penalty - 2 * fit$loglik,
    aic = 2 * free - 2 * fit$loglik, icl = penalty - 2 * fit$classified)
}

# How far rounding can move a model's log densities: a narrow or flat component magnifies it.
sensitivity <- function(model, blur) {
  max(0, unlist(lapply(model$covariances, function(s) {
    precision <- diag(chol2inv(chol(s)))
    blur * sqrt(precision) + tolerances[["rounding"]] * diag(s) * precision
  })))
}

# R's own fit: EM from R's k-means clusters. One that collapses, or may yet, is no rival.
rival_loglik <- function(z, w, k, covariance) {
  fit <- list(probabilities = diag(k)[rival_labels(z, w, k), , drop = FALSE], loglik = -Inf)
  blur <- tolerances[["rounding"]] * apply(z, 2, sd)
  for (step in 1:100) {
    before <- fit$loglik
    model <- tryCatch(maximise(z, w, fit$probabilities, covariance), error = function(e) NULL)
    fit <- tryCatch(expect(z, w, model), error = function(e) NULL)
    if (is.null(fit) || sensitivity(model, blur) > 1e-8) break
    if (fit$loglik - before < 1e-5 * sum(w)) return(fit$loglik)
  }
  -Inf
}

# ---- The check of a mixture ----

check_result <- function(given, ours) {
  data <- prepare(given)
  z <- data$z
  w <- data$w
  blur <- data$blur / data$divisors
  subspace <- !is.null(given$components)
  if (subspace) {
    pca <- decompose(data)
    v <- align(pca, ours$loadings)
    basis <- v[, seq_len(given$components), drop = FALSE]
    z <- z %*% basis
    blur <- drop(blur %*% abs(basis))
  }
  rounding <- data$rounding + sensitivity(ours$model, blur)
  compare <- comparison(ours, rounding)
  k <- length(ours$model$proportions)
  fit <- expect(z, w, ours$model)
  own <- scores(z, w, ours$model, k, given$covariance)
  labels <- highest(fit$probabilities, ours$labels[data$placed], tolerances[["exact"]] + rounding)

  # A converged model is a fixed point of EM, so R's next step must give it back.
  model <- if (ours$converged) maximise(z, w, fit$probabilities, given$covariance) else ours$model
  kind <- if (!ours$converged) "exact" else if (given$long) "long_em" else "em"
  units <- if (subspace) 1 else outer(data$divisors, data$divisors)
  covariances <- lapply(model$covariances, `*`, units)
  spreads <- lapply(covariances, function(s) sqrt(outer(diag(s), diag(s))))
  centers <- if (subspace) tcrossprod(model$means, basis) else model$means

  tried <- t(mapply(scores, list(z), list(w), ours$grid, given$ks, given$kinds))
  size <- function(values) abs(values) + sum(w) # a log-likelihood can be near zero by chance
  best <- min(tried[, given$criterion], na.rm = TRUE)
  rbind(
    check_fill(given, data, compare),
    if (subspace) check_loadings(data, pca, v, compare),
    check_partition(data, z, labels, ours, compare, centers, kind),
    compare("proportions", model$proportions, kind),
    compare("covariances", do.call(rbind, covariances), kind, do.call(rbind, spreads)),
    compare("probabilities", on_all_rows(fit$probabilities, data)),
    compare("uncertainty", on_all_rows(1 - apply(fit$probabilities, 1, max), data), size = 1),
    compare("parameters", own[["parameters"]], "count"),
    do.call(rbind, lapply(c("loglik", "bic", "aic", "icl"), function(name) {
      compare(name, own[[name]], size = size(own[[name]]))
    })),
    compare("criteria", tried, size = size(tried),
            slack = sum(w) * vapply(ours$grid, sensitivity, 0, blur)),
    compare("lowest criterion", best, size = size(best), ours = ours[[given$criterion]]),
    compare("-loglik against R's start", -rival_loglik(z, w, k, given$covariance), "likelihood",
            sum(w), -ours$loglik, slack = own[["parameters"]], at_most = TRUE)
  )
}
