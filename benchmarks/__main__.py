"""Runs the benchmarks and prints the tables of docs/benchmarks.md."""

import argparse
from pathlib import Path

from benchmarks import engine, mixtures, out_of_memory, processes, verbs

PARTS = {
    part.__name__: part
    for part in (
        engine.search,
        engine.wide,
        engine.optima,
        engine.scaling,
        mixtures.mixtures,
        verbs.functions,
        verbs.survey,
        processes.processes,
        out_of_memory.dask,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(PARTS), help="all, unless some are named")
    parser.add_argument("--data", type=Path, help="a folder that holds optima/")
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.data)
