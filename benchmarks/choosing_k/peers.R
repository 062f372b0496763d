# Rscript peers.R TABLE.csv OUT.csv: the k and the adjusted Rand of each of R's usual recipes.
suppressMessages(library(mclust))
paths <- commandArgs(TRUE)
table <- read.csv(paths[1], na.strings = "", stringsAsFactors = TRUE)
label <- table$label
table <- Filter(function(column) length(unique(na.omit(column))) > 1, table[names(table) != "label"])
numeric <- sapply(table, is.numeric)

# Gaps get the mean or the commonest level, and categories are coded as in FAMD.
z <- do.call(cbind, lapply(table, function(column) {
  if (is.numeric(column)) return(scale(replace(column, is.na(column), mean(column, na.rm = TRUE))))
  column[is.na(column)] <- names(which.max(summary(na.omit(column))))
  levels <- outer(column, levels(column), "==")
  scale(levels, scale = sqrt(colMeans(levels)))
}))

by_silhouette <- function(distances, divide) {
  partitions <- lapply(2:10, divide)
  widths <- sapply(partitions, function(each) mean(cluster::silhouette(each, distances)[, 3]))
  partitions[[which.max(widths)]]
}
recipes <- list(
  HCPC = function() {
    pca <- FactoMineR::PCA(z, scale.unit = FALSE, graph = FALSE)
    FactoMineR::HCPC(pca, nb.clust = -1, min = 2, graph = FALSE, description = FALSE)$data.clust$clust
  },
  "k-means" = function() by_silhouette(dist(z), function(k) kmeans(z, k, 50, 25)$cluster),
  mclust = function() {
    reduced <- !all(numeric) || ncol(z) > 30
    Mclust(if (reduced) prcomp(z, rank. = 5)$x else z, verbose = FALSE)$classification
  },
  PAM = function() {
    gower <- cluster::daisy(table, "gower")
    gower[is.na(gower)] <- mean(gower, na.rm = TRUE)
    by_silhouette(gower, function(k) cluster::pam(gower, k, cluster.only = TRUE, pamonce = 5))
  }
)
results <- lapply(names(recipes), function(recipe) {
  set.seed(1)
  seconds <- system.time(found <- suppressWarnings(recipes[[recipe]]()))[["user.self"]]
  data.frame(recipe, k = length(unique(found)), rand = adjustedRandIndex(found, label), seconds)
})
write.csv(do.call(rbind, results), paths[2], row.names = FALSE)
