"""k-means. The underscore keeps this folder from hiding the verb `pcakm.kmeans`."""
