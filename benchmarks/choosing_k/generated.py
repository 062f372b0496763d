"""Generated tables: how often the default search finds the known k."""

import zlib

import numpy as np
import pandas as pd

import pcakm
from benchmarks.choosing_k.generators import CLOUDS, FAMILIES

FRESH_BATCH = 3  # batches 0 and 1 were used in designing the rule


def tables(batch):
    """Fifteen tables of each family of groups and nine of each cloud. Batches are independent."""
    for families, count in (FAMILIES, 15), (CLOUDS, 9):
        for family, make in families.items():
            for number in range(batch * count, (batch + 1) * count):
                seed = zlib.crc32(f"{family} {number}".encode())
                yield family, *make(np.random.default_rng(seed))


def suite(folder):
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path)
        yield "labelled suite", table.drop(columns="label"), table["label"].nunique()


def report(entries):
    def answer(family, table, k):
        found = pcakm.search(table, k_max=10 if k <= 8 else 20)
        return family, "single clouds" if k == 1 else "with groups", found.k == k

    results = pd.DataFrame([answer(*entry) for entry in entries], None, ["family", "kind", "right"])
    for by in "family", "kind":
        counts = results.groupby(by, sort=False)["right"].agg(tables="size", right="sum")
        print(f"\n{counts.to_string()}")
