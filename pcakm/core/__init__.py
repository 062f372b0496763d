"""The algorithms, on arrays and blocks of rows."""
