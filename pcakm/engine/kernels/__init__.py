"""Compiled loops over arrays. A table is stored by column, with shape (columns, rows)."""
