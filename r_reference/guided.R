# KKZ starts (Katsavounidis, Kuo and Zhang 1994) and PCA-guided search (Xu, Ding, Liu and Luo 2015).
# Run them on Iris with: Rscript r_reference/guided.R

# The row of largest norm, then always the row farthest from those chosen.
kkz <- function(x, k) {
  chosen <- which.max(rowSums(x^2))
  reach <- Inf
  while (length(chosen) < k) {
    reach <- pmin(reach, colSums((t(x) - x[chosen[length(chosen)], ])^2))
    chosen <- c(chosen, which.max(reach))
  }
  x[chosen, , drop = FALSE]
}

lloyd <- function(x, centers) kmeans(x, centers, iter.max = 1000, algorithm = "Lloyd")

# Cluster in the first k components, carry the centres back, and finish in the full space.
guided_search <- function(x, k, start = kkz) {
  pca <- prcomp(x, rank. = k, tol = 1e-7)
  reduced <- lloyd(pca$x, start(pca$x, k))
  lloyd(x, sweep(reduced$centers %*% t(pca$rotation), 2, pca$center, "+"))
}

if (sys.nframe() == 0) { # run as a script, not sourced
  x <- as.matrix(iris[1:4])
  cat("WCSS from KKZ in the full space:", lloyd(x, kkz(x, 3))$tot.withinss, "\n")
  cat("WCSS from KKZ guided by PCA:", guided_search(x, 3)$tot.withinss, "\n")
}
