"""The compiled loops of EM."""
