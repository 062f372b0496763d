"""From files to DataFrames, and back."""
