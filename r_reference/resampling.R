# Two checks by simulation: Hennig's bootstrap stability, and Horn's parallel analysis.
# Run them on Iris with: Rscript r_reference/resampling.R

# For each cluster, its mean Jaccard similarity with the likest cluster of a refitted resample.
# `counts` has a column per resample, which says how often each row is drawn.
bootstrap_jaccard <- function(x, cluster, counts, nstart = 25) {
  k <- max(cluster)
  similarities <- apply(counts, 2, function(count) {
    rows <- rep(seq_along(count), count)
    again <- kmeans(x[rows, , drop = FALSE], k, iter.max = 100, nstart = nstart)$cluster
    once <- !duplicated(rows)
    shared <- table(factor(cluster[rows[once]], 1:k), again[once])
    either <- outer(rowSums(shared), colSums(shared), "+") - shared
    ifelse(rowSums(shared) > 0, apply(shared / either, 1, max), NA)
  })
  rowMeans(similarities, na.rm = TRUE)
}

# The eigenvalues of tables like x, but with independent Gaussian columns: a column per table.
chance_eigenvalues <- function(x, scale = TRUE, draws = 1000) {
  deviations <- rep(apply(x, 2, sd), each = nrow(x))
  replicate(draws, {
    noise <- matrix(rnorm(length(x), sd = deviations), nrow(x))
    prcomp(noise, scale. = scale)$sdev^2
  })
}

if (sys.nframe() == 0) { # run as a script, not sourced
  set.seed(1)
  x <- as.matrix(iris[1:4])
  cluster <- kmeans(x, 3, nstart = 25)$cluster
  counts <- rmultinom(100, nrow(x), rep(1, nrow(x)))
  print(rbind(size = table(cluster), jaccard = bootstrap_jaccard(x, cluster, counts)), digits = 3)
  chance <- apply(chance_eigenvalues(x), 1, quantile, 0.95)
  print(rbind(eigenvalue = prcomp(x, scale. = TRUE)$sdev^2, chance), digits = 3)
}
