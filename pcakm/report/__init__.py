"""From plain tables to text, plots, pages and R scripts."""
