"""The compiled loops of the principal components."""
