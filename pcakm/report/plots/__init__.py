"""Plots of plain tables. Each draws on `ax` if given one, and returns the figure."""
