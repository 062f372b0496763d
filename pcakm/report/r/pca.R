# ---- The check of a PCA ----

check_result <- function(given, ours) {
  data <- prepare(given)
  compare <- comparison(ours, data$rounding)
  pca <- decompose(data)
  v <- align(pca, ours$loadings)
  rbind(
    check_fill(given, data, compare),
    # Squared, because the root of a zero that has been rounded keeps only half its digits.
    compare("singular_values^2", pca$d^2, ours = ours$singular_values^2),
    compare("eigenvalues", pca$eigenvalues),
    compare("explained", pca$explained),
    compare("cumulative", pca$cumulative),
    check_loadings(data, pca, v, compare),
    compare("scores", on_all_rows(data$z %*% v, data)),
    check_variables(given, data, pca, v, compare)
  )
}

# Each variable's correlation with each score, or a category's correlation ratio, and the mean
# scores of each level. `x` holds numbers and then indicators, and `owner` the variable of each.
relations <- function(x, owner, numeric, scores, w) {
  parts <- lapply(unique(owner), function(j) {
    rows <- complete.cases(x[, owner == j]) & w > 0
    own <- x[rows, owner == j, drop = FALSE]
    u <- w[rows] / sum(w[rows])
    s <- scores[rows, , drop = FALSE]
    centred <- scale(s, colSums(u * s), FALSE)
    variances <- colSums(u * centred^2)
    if (j <= numeric) {
      own <- own - weighted_means(own, u)
      return(list(r = colSums(u * c(own) * centred) / sqrt(sum(u * own^2) * variances)))
    }
    shares <- colSums(u * own)
    between <- colSums(crossprod(u * own, centred)^2 / shares, na.rm = TRUE)
    list(r = sqrt(between / variances), means = crossprod(u * own, s) / shares)
  })
  lapply(c(r = "r", means = "means"), function(name) do.call(rbind, lapply(parts, `[[`, name)))
}

owners <- function(columns, levels) {
  rep(seq_along(columns), c(rep(1, length(columns) - length(levels)), levels))
}

check_variables <- function(given, data, pca, v, compare) {
  scores <- data$z %*% v
  owner <- owners(given$columns, given$levels)
  active <- relations(data$x, owner, length(data$numeric), scores, data$w)
  means <- active$means
  # Rounding in a score weighs the more, the less the score varies. One of no variance is all noise.
  blurred <- function(quantity, r, size = 1) {
    r[is.nan(r) & col(r) > pca$rank & !is.nan(r[, 1])] <- 0
    slack <- size * (1e-13 + data$rounding) * (pca$d[1] / pca$d)^2
    compare(quantity, r, size = size, slack = rep(slack, each = nrow(r)))
  }
  held <- rowsum(t(t(v) * pca$d)^2, owner) / c(rowsum(colSums(data$w * data$z^2), owner))
  checks <- rbind(
    blurred("correlations", active$r),
    compare("contributions", rowsum(v^2, owner), size = 1),
    blurred("cos2", held)
  )
  if (!is.null(extra <- given$supplementary)) {
    x <- indicated(do.call(cbind, extra$columns)[data$placed, , drop = FALSE], extra$levels)
    numeric <- length(extra$columns) - length(extra$levels)
    others <- relations(x, owners(extra$columns, extra$levels), numeric, scores, data$w)
    checks <- rbind(checks, blurred("supplementary", others$r))
    means <- rbind(means, others$means)
  }
  if (is.null(means)) return(checks)
  if (!length(data$numeric)) means <- t(t(means) / sqrt(pca$eigenvalues))
  rbind(checks, blurred("level_coordinates", means, max(abs(means[, 1:pca$rank]), na.rm = TRUE)))
}
