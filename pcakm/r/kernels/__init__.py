"""The compiled loops of R's k-means."""
