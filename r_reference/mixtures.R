# The log-likelihood by mclust's own E step. It is given each model's volumes, shapes and axes, and
# only the first of any that the model holds equal, so it also tests the form of the covariances.
mclust_loglik <- function(x, model, proportions, means, covariances) {
  d <- ncol(x)
  k <- length(proportions)
  sigma <- array(covariances, c(d, d, k))
  code <- strsplit(model, "")[[1]]
  scale <- apply(sigma, 3, function(s) det(s)^(1 / d))
  own <- if (code[1] == "E") scale[1] else scale
  variance <- list(modelName = model, d = d, G = k, sigmasq = own)
  if (d > 1) {
    axes <- sapply(1:k, simplify = "array", function(j) {
      switch(code[3], I = diag(d), E = eigen(sigma[, , 1])$vectors, V = eigen(sigma[, , j])$vectors)
    })
    shape <- sapply(1:k, function(j) colSums(axes[, , j] * sigma[, , j] %*% axes[, , j]) / scale[j])
    variance <- c(variance, list(
      scale = own, shape = if (code[2] == "V") shape else shape[, 1],
      orientation = if (code[3] == "V") axes else axes[, , 1],
      cholSigma = chol(sigma[, , 1]), cholsigma = array(apply(sigma, 3, chol), dim(sigma))
    ))
  }
  parameters <- list(pro = proportions, mean = drop(t(means)), variance = variance)
  estep(drop(x), model, parameters)$loglik
}
