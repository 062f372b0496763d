"""Runs the benchmarks and prints the tables of docs/benchmarks.md."""

import argparse
import importlib
import sys
import time
from pathlib import Path

PARTS = "search", "functions", "growth", "optima", "mixtures", "processes"

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="all, unless some are named")
    parser.add_argument("--data", type=Path, help="a folder that holds optima/")
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        began = time.perf_counter()
        getattr(importlib.import_module(f"benchmarks.{name}"), name)(arguments.data)
        print(f"{name} took {time.perf_counter() - began:.0f} s", file=sys.stderr)
