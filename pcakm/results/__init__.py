"""Frozen, labelled results."""
