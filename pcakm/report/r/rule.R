# ---- The default rule ----
# docs/choosing-k.md states it. `given$constants` holds its constants, and `given$points` the rows
# on which it worked.

skewness <- function(x, w) {
  x <- x - weighted.mean(x, w, na.rm = TRUE)
  third <- weighted.mean(x^3, w, na.rm = TRUE) / weighted.mean(x^2, w, na.rm = TRUE)^1.5
  if (is.finite(third)) third else 0
}

# The logarithms and fences, worked out from the raw rows. Of a long table pcakm reads a sample.
check_screening <- function(given, compare) {
  if (!isTRUE(given$screened)) return(NULL)
  rule <- given$constants
  raw <- prepare(given[!names(given) %in% c("fences", "transforms", "imputer")])
  values <- raw$values[raw$w > 0, , drop = FALSE]
  keys <- apply(values, 1, function(row) paste(sprintf("%a", row), collapse = " "))
  w <- rowsum(raw$w[raw$w > 0], keys, reorder = FALSE)[, 1]
  x <- values[!duplicated(keys), raw$numeric, drop = FALSE]
  copies <- w / max(min(w), 1)
  wide <- ncol(x) > rule$wide
  widened <- function(ends) ends + c(-1, 1) * if (diff(ends) > 0) rule$fence * diff(ends) else Inf
  ends <- apply(x, 2, function(column) {
    ordered <- sort(rep(column, pmin(pmax(round(copies), 1), rule$least_rows)))
    strays <- min(rule$least_rows - 1, length(ordered) %/% 10)
    ordered[c(1 + strays, length(ordered) - strays)]
  })
  fences <- if (wide) ends + c(-Inf, Inf) else apply(ends, 2, widened)
  outside <- function() t(t(x) < fences[1, ] | t(x) > fences[2, ])
  inside <- replace(x, which(outside()), NA)
  skewed <- apply(inside, 2, skewness, w)
  skewed <- if (wide) rep(median(skewed), ncol(x)) else skewed
  shifts <- rep(NA, ncol(x))
  for (j in which(skewed > rule$skewed)) {
    ordered <- sort(inside[, j])
    if (ordered[1] < 0 || length(unique(ordered)) < 3) next
    positive <- ordered[ordered > 0]
    shifts[j] <- if (ordered[1] > 0) 0 else positive[length(positive) %/% 4 + 1]
    if (!wide) fences[2, j] <- exp(widened(log(ends[, j] + shifts[j]))[2]) - shifts[j]
  }
  fenced <- rowSums(outside(), na.rm = TRUE) > 0
  if (sum(copies[fenced]) > max(rule$least_rows - 1, rule$most_fenced * sum(copies))) fences[] <- NA
  fences[, !is.finite(colSums(fences))] <- NA

  our_shifts <- rep(NA, ncol(x))
  our_fences <- fences * NA
  for (each in given$transforms) our_shifts[each$column] <- each$shift
  for (each in given$fences) our_fences[, each$column] <- c(each$low, each$high)
  rbind(
    compare("shifts of the logarithms", shifts, ours = our_shifts),
    compare("fences", fences, size = rep(apply(abs(fences), 2, max, 0, na.rm = TRUE), each = 2), ours = our_fences)
  )
}

# Rows as `expect` takes them: the numbers z, and the codes that follow the numbers in `values`.
coded_rows <- function(z, values, data, w) {
  codes <- lapply(seq_len(data$categories), function(j) values[, length(data$numeric) + j] + 1)
  list(z = z, codes = codes, w = w)
}

# How far the furthest point is from being a row of the table, by a sum that tells rows apart.
furthest_from_table <- function(given, data) {
  rows <- data$values
  for (each in given$transforms) rows[, each$column] <- transformed(rows[, each$column], each)
  spreads <- pmax(apply(rows, 2, sd, na.rm = TRUE), 1e-300)
  key <- function(x) {
    x <- scale(x, colMeans(rows, na.rm = TRUE), spreads)
    drop(replace(x, is.na(x), pi) %*% sin(seq_len(ncol(x))))
  }
  known <- c(-Inf, sort(key(rows)), Inf)
  drawn <- key(given$points$rows)
  below <- findInterval(drawn, known)
  max(pmin(drawn - known[below], known[below + 1] - drawn))
}

# Each column made normal by its ranks, with the mean and the spread that it had.
normal_scores <- function(x, w) {
  grid <- (seq_len(4096) - 0.5) / 4096
  for (j in seq_len(ncol(x))) {
    ranked <- order(x[, j])
    scores <- approx(grid, qnorm(grid), (cumsum(w[ranked]) - w[ranked] / 2) / sum(w), rule = 2)$y
    x[ranked, j] <- scores * sqrt(mean((x[, j] - mean(x[, j]))^2)) + mean(x[, j])
  }
  x
}

# By how many standard errors the rows of two groups thin out, along Fisher's discriminant.
dip <- function(rows, model, labels, pair, window) {
  if (length(rows$codes) || pair[1] == pair[2]) return(0)
  start <- model$means[pair[1], ]
  step <- model$means[pair[2], ] - start
  slopes <- solve(model$covariances[[pair[1]]] + model$covariances[[pair[2]]], step)
  line <- (rows$z %*% slopes - sum(slopes * start)) / sum(slopes * step)
  counts <- sapply(c(0, 1, 0.5), function(at) sum(rows$w[labels %in% pair & abs(line - at) < window]))
  peak <- min(counts[1:2])
  (peak - counts[3]) / sqrt(max(peak + counts[3], 1))
}

# A column for each model of a list, NA for an empty one. The overlap is the largest share of a
# group that it has in common with one other, and the dip lies between those two.
weigh <- function(rows, models, rule) {
  vapply(models, function(model) {
    if (!length(model)) return(rep(NA_real_, 4))
    fit <- expect(rows, model)
    masses <- rows$w * fit$probabilities
    common <- crossprod(masses, fit$probabilities) / colSums(masses)
    diag(common) <- -(nrow(common) > 1)
    pair <- arrayInd(which.max(common), dim(common))
    c(fit$loglik, -sum(masses * log(fit$probabilities), na.rm = TRUE), max(common),
      dip(rows, model, fit$labels, pair, rule$window))
  }, c(loglik = 0, entropy = 0, overlap = 0, dip = 0))
}

# The share of the variance that the groups explain, less a term for the smallest's rarity.
prominence <- function(rows, model, view, rule) {
  k <- length(model$proportions)
  sums <- measure(view, rows$w, expect(rows, model)$labels, k)
  sums$between / sums$total + rule$balance * log(k * min(sums$sizes) / sum(rows$w))
}

# The best of the `models` for each k with its score, and the best k from 2 on. `each` is the
# number of a group's parameters.
rank_fits <- function(rows, models, view, each, rule) {
  if (!length(models)) return(list(k = 1, scores = NA, models = list(list())))
  n <- sum(rows$w)
  fits <- weigh(rows, models, rule)
  ks <- vapply(models, function(model) length(model$proportions), 0)
  bic <- function(count, penalty) {
    count / n * (fits["loglik", ] - fits["loglik", 1]) - penalty * log(count) / 2 * each * (ks - 1)
  }
  valley <- fits["dip", ] > rule$dip
  apart <- valley | fits["overlap", ] < rule$apart
  ranked <- function(scores, yielding = FALSE) {
    at <- vapply(seq_len(max(ks)), function(k) which(ks == k)[which.max(scores[ks == k])][1], 0)
    k <- if (max(ks) > 1) which.max(scores[at][-1]) + 1 else 1
    near <- which(valley[at] & scores[at] >= rule$nearly * scores[at[k]])
    if (yielding && !apart[at[k]] && length(near)) k <- near[which.max(scores[at[near]])]
    list(k = k, scores = scores[at], valley = valley[at[k]], apart = apart[at[k]],
         models = lapply(at, function(j) if (is.na(j)) list() else models[[j]]))
  }
  count <- min(n, rule$trusted_rows)
  bonus <- vapply(models, function(model) prominence(rows, model, view, rule), 0)
  coarse <- ranked(bic(count, rule$penalty) + count * bonus, yielding = TRUE)
  fine <- ranked(bic(n, rule$fine))
  more <- coarse$k < fine$k && fine$k < rule$reach * coarse$k
  if (fine$k < max(ks) && fine$apart && (more || fine$valley && !coarse$apart)) fine else coarse
}

# Whether two Gaussian groups in the first two components beat one cloud.
halves <- function(rows, models, rule) {
  rows$z <- rows$z[, seq_len(min(2, ncol(rows$z))), drop = FALSE]
  fits <- weigh(rows, models, rule)
  isTRUE(diff(fits["loglik", ]) > max(rule$weak_price * (ncol(rows$z) + 2), fits["entropy", 2]))
}

# The support for each k against one cloud: 0 is none, 1 weak and 2 clear.
test_groups <- function(given, data, ours, smooth, basis, fits) {
  rule <- given$constants
  w <- given$points$weights
  contest <- function(x, models) {
    space <- given$points$test_space
    z <- if (!ncol(x)) x else if (data$categories) {
      scale(x, space$origin, space$scale) %*% space$basis
    } else {
      scale(x, data$center, data$divisors) %*% basis
    }
    own <- weigh(coded_rows(z, smooth, data, w), models, rule)
    list(gain = own["loglik", ] - own["loglik", 1], overlap = own["overlap", ],
         entropy = own["entropy", ], width = ncol(z))
  }
  numbers <- smooth[, data$numeric, drop = FALSE]
  plain <- contest(numbers, ours$plain)
  normal <- contest(normal_scores(numbers, w), ours$normal)
  each <- 1 + plain$width + (plain$width > 0) + sum(given$levels - 1)
  further <- each * (seq_along(plain$gain) - 1)
  price <- max(rule$clear_price, log(sum(w)) / 2) * further
  valley <- fits["dip", ] > rule$dip & fits["loglik", ] - fits["loglik", 1] > price
  clear <- valley | pmax(plain$overlap, fits["overlap", ]) < rule$apart & plain$gain > price
  weak <- plain$gain > rule$weak_price * further + rule$doubt * plain$entropy &
    normal$gain >= rule$kept * plain$gain
  replace(ifelse(clear %in% TRUE, 2, weak %in% TRUE), 1, 0)
}

# The k and the support that the rule gives, and in which spaces k-means may stand for its groups.
replay_rule <- function(given, data, pca, v, ours, compare) {
  rule <- given$constants
  points <- given$points
  complete <- if (is.null(points$filled)) points$rows else points$filled
  smooth <- if (is.null(points$smooth)) complete else points$smooth
  n <- nrow(smooth)
  strong <- sum(pca$explained > rule$faint * pca$explained[1])
  d <- max(1, min(rule$components, strong, n %/% rule$rows_per_component))
  basis <- v[, seq_len(d), drop = FALSE]
  scaled <- function(values) {
    x <- indicated(values, given$levels)
    scale(if (is.null(given$imputer)) x else filled(x, given$imputer), data$center, data$divisors)
  }
  as_rows <- function(values) {
    if (!data$categories) return(list(z = scaled(values) %*% basis, codes = list(), w = points$weights))
    numeric <- data$numeric
    z <- t((t(values[, numeric, drop = FALSE]) - data$center[numeric]) / data$divisors[numeric])
    coded_rows(z, values, data, points$weights)
  }
  rows <- as_rows(smooth)
  width <- ncol(rows$z)
  each <- 1 + if (data$categories) 2 * width + sum(given$levels - 1) else width + 1
  best <- rank_fits(rows, ours$fits, scaled(complete) %*% basis, each, rule)
  fits <- weigh(rows, best$models, rule)
  support <- test_groups(given, data, ours, smooth, basis, fits)
  found <- if (support[best$k] > 0 || any(support == 2) || halves(rows, ours$plane, rule)) best$k else 1

  k_max <- nrow(ours$local_ev)
  allowed <- replace(best$scores[given$k_min:k_max], is.na(best$scores[given$k_min:k_max]), -Inf)
  k <- if (!is.null(given$asked)) given$asked else if (found >= given$k_min) {
    min(found, k_max)
  } else if (found > 1) given$k_min - 1 + which.max(allowed) else min(max(ours$k, given$k_min), k_max)
  own <- if (found == 1 || k > length(support)) 0 else max(support[k], k == found)
  if (own == 1 && best$scores[k] <= best$scores[found] - rule$close) own <- 0

  model <- if (k > 1 && k <= ncol(fits) && (found > 1 || given$method == "mixture")) best$models[[k]]
  if (length(model) && length(ours$freed)) {
    further <- (k - 1) * (d * (d + 1) / 2 - 1)
    if (expect(rows, ours$freed)$loglik - fits["loglik", k] > rule$free_price * further) model <- ours$freed
  }
  standing <- function(meets) {
    if (!length(model)) return(seq_along(meets) == 1)
    groups <- factor(expect(as_rows(points$rows), model)$labels, seq_len(k))
    scores <- scaled(points$rows) %*% v
    matches <- vapply(ours$grid, function(centers) {
      clusters <- highest(-distances(scores[, seq_len(ncol(centers[[k]])), drop = FALSE], centers[[k]]))
      table <- tapply(points$weights, list(groups, factor(clusters, seq_len(k))), sum, default = 0)
      kept <- apply(table, 1, max)
      c(sum(kept) / sum(table), !anyDuplicated(highest(table)) && all(kept >= rule$whole_group * rowSums(table)))
    }, c(0, 0))
    stands <- matches[2, ] & matches[1, ] >= rule$same - 1e-12
    if (!any(stands)) stands <- matches[2, ] & matches[1, ] >= rule$same_if_met - 1e-12 & meets
    if (given$method == "kmeans" && !any(stands)) stands <- matches[1, ] >= rule$same * max(matches[1, ])
    stands & given$method != "mixture"
  }
  checks <- rbind(
    compare("distance of the points from the table's rows", 0, size = 0,
            ours = furthest_from_table(given, data), slack = 1e-8 + 100 * data$rounding * ncol(smooth)),
    compare("evidence for each k", best$scores, "em", size = max(n, abs(best$scores), na.rm = TRUE),
            ours = ours$scores, slack = n * sqrt(data$rounding)),
    compare("groups found", found, "count", ours = ours$found),
    compare("support", own, "count", ours = match(ours$support, c("none", "weak", "clear")) - 1),
    if (ours$method == "mixture" && length(model)) {
      compare("-loglik of the mixture that assigns", -expect(rows, model)$loglik, size = n,
              ours = -expect(rows, ours$model)$loglik)
    }
  )
  list(checks = checks, k = k, found = found, standing = standing,
       space = if (data$categories || d == pca$rank) 0 else d)
}
