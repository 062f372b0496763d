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
    compare("scores", on_all_rows(data$z %*% v, data))
  )
}
