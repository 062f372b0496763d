"""Count how often each rule finds the known k: python -m benchmarks.choosing_k LABELLED."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from tqdm import tqdm

import pcakm
from benchmarks.choosing_k.peers import peer_answers
from benchmarks.choosing_k.tables import all_tables, generated

RULES = ["auto", "curvature", "silhouette", "clusGap", "mclust"]
FRESH_BATCH = 3  # batches 1 and 2 were used in designing the rule


def answers(table):
    frame = pd.DataFrame(table.values)
    return {"name": table.name, "family": table.family, "k": table.k} | {
        elbow: pcakm.search(frame, k_max=table.k_max, elbow=elbow).k for elbow in RULES[:2]
    }


def right(results, by):
    """For each value of `by`, the number of tables and how many of them each rule gets right."""
    hits = results.filter(RULES).eq(results["k"], axis=0)
    hits.insert(0, "tables", True)
    return hits.groupby(by, sort=False).sum()


def report(title, results):
    clouds = (results["k"] == 1).map({True: "single clouds", False: "with groups"})
    parts = [results["family"], clouds, pd.Series("all", results.index)]
    print(f"\n{title}\n{pd.concat([right(results, by) for by in parts]).to_string()}")
    missed = results[results["auto"] != results["k"]].drop(columns="family")
    print(f"\nMissed by auto\n{missed.to_string(index=False)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="a folder of CSV files with a `label` column")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(tempfile.gettempdir()) / "pcakm-choosing-k",
        help="where R's answers are kept between runs",
    )
    options = parser.parse_args()
    tables = list(all_tables(options.labelled))
    for title, held_out in ("Held-out third", True), ("Design set", False):
        chosen = tqdm([table for table in tables if table.held_out == held_out], disable=None)
        rows = [answers(table) | peer_answers(table, options.cache) for table in chosen]
        report(title, pd.DataFrame(rows))
    fresh = tqdm(list(generated(FRESH_BATCH)), disable=None)
    report("Fresh generated tables", pd.DataFrame(map(answers, fresh)))


if __name__ == "__main__":
    main()
