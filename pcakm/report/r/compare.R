# ---- Tolerances ----

# Each is relative to the size of the quantity; for an array, to its largest value.
tolerances <- c(
  # Whatever both sides compute by a formula.
  exact = 1e-10,
  # Labels, counts and decisions.
  count = 0,
  # EM only approaches its fixed point, so one more step still moves the parameters a little.
  em = 1e-6,
  # A table too long to hold whole is finished in a few passes, which stop at a small gain in
  # WCSS, or at an EM step far below the standard errors.
  long_kmeans = 1e-5,
  long_em = 1e-2,
  # Gaps are filled by a model of some thousands of rows, whose means are this near the table's.
  sampled = 0.2,
  # No method is sure of the best k-means partition, so R's may be better by this much.
  optimum = 0.02,
  # Nor of the best mixture. This one is log-likelihood for each row, and R may gain one more
  # unit for each free parameter, since that much comes from fitting noise.
  likelihood = 0.02,
  # Rounding can turn components whose variances are this close, so they are aligned together.
  tied = 1e-5,
  # A double holds a value only to about this share of itself. Where a column lies far from zero
  # or a matrix is nearly singular, what that costs is added to the other tolerances.
  rounding = 16 * .Machine$double.eps
)

# ---- Comparing ----

# A function that compares one whole quantity, and reports the cell that is furthest out.
# With `at_most`, R's value is a rival's, and ours may be lower by any amount.
comparison <- function(claims, rounding) {
  function(quantity, r, kind = "exact", size = max(abs(r[is.finite(r)]), 0),
           ours = claims[[quantity]], slack = 0, at_most = FALSE) {
    allowed <- if (kind == "count") 0 else (tolerances[[kind]] + rounding) * size + slack
    if (length(ours) != length(r) || NROW(ours) != NROW(r)) {
      return(data.frame(quantity, ours = NA, R = NA, difference = Inf, tolerance = 0, ok = FALSE))
    }
    ours <- as.double(ours)
    r <- as.double(r)
    allowed <- rep_len(allowed, length(r))
    difference <- if (at_most) pmax(ours - r, 0) else abs(ours - r)
    difference[which(ours == r | is.na(ours) & is.na(r))] <- 0
    difference[is.na(difference)] <- Inf
    worst <- order(-ifelse(difference > 0, difference / allowed, 0), is.na(r))[1]
    data.frame(
      quantity, ours = ours[worst], R = r[worst], difference = difference[worst],
      tolerance = allowed[worst], ok = isTRUE(all(difference == 0 | difference <= allowed))
    )
  }
}

# Prints the comparisons, and stops if any has failed.
report <- function(given, checks) {
  for (part in intersect(c("variables", "clusters"), names(given))) {
    cat(part, ": ", toString(encodeString(given[[part]], quote = '"'), width = 400), "\n", sep = "")
  }
  shown <- checks
  shown[2:3] <- lapply(checks[2:3], sprintf, fmt = "%.10g")
  shown[4:5] <- lapply(checks[4:5], sprintf, fmt = "%.2g")
  print(shown, row.names = FALSE, width = 120)
  if (!all(checks$ok)) {
    stop("R disagrees on: ", toString(checks$quantity[!checks$ok]), call. = FALSE)
  }
  if (!is.null(given$trusted)) writeLines(strwrap(paste("Taken on trust:", given$trusted), 100))
  cat("R agrees on all", nrow(checks), "quantities.\n")
}
