"""Blocks of rows, threads, sampling, moments and compiling: what every method stands on."""
