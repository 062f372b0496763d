"""Runs the benchmarks and prints the tables of docs/benchmarks.md."""

import argparse
from pathlib import Path

import pcakm
from benchmarks import engine, mixtures, out_of_memory, processes, tables, verbs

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


def compile_everything():
    table = tables.groups(5000, 3, 3)
    pcakm.search(table, threshold=0.1)
    pcakm.compare_inits(table, 3, 1)
    pcakm.gmm(table, 2)
    pcakm.r.kmeans(table, 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(PARTS), help="all, unless some are named")
    parser.add_argument("--data", type=Path, help="a folder that holds optima/")
    arguments = parser.parse_args()
    compile_everything()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.data)
