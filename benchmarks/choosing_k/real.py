"""Real tables with recorded groups: the adjusted Rand of the default search and of R's recipes."""

import time

import pandas as pd
from sklearn.metrics import adjusted_rand_score

import pcakm
from benchmarks.choosing_k.peers import RECIPES, peer_results


def scored(path):
    """Rows without a label count as one more cluster."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    groups = table.pop("label")
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    start = time.process_time()
    found = pcakm.search(table, categories=True)
    labels = found.labels.fillna(0).to_numpy(int)
    seconds = time.process_time() - start
    return {
        "kind": "mixed" if path.parent.name == "mixed" else "numeric and wide",
        "groups": groups.nunique(),
        "k": found.k,
        "method": found.method,
        "support": found.support,
        "seconds": seconds,
        "pcakm": adjusted_rand_score(groups, labels),
    }


def report(folder, cache):
    """Score the tables in the subfolders of `folder`, beside R's recipes if there is a `cache`."""
    paths = sorted(folder.glob("*/*.csv"))
    scored(paths[0])  # compiling is not timed
    results = pd.DataFrame(map(scored, paths), [path.stem for path in paths])
    if cache:
        peers = [peer_results(path, cache) for path in paths]
        results[RECIPES] = [each["rand"][RECIPES].tolist() for each in peers]
        results["Mclust seconds"] = [each["seconds"]["mclust"] for each in peers]
    print(f"\n{folder.name}\n{results.round(2).to_string()}\n")
    kinds = results.groupby("kind")
    means = kinds[[name for name in ("pcakm", *RECIPES) if name in results]].mean()
    sums = kinds[list(results.filter(like="seconds"))].sum()
    print(pd.concat([kinds.size().rename("tables"), means, sums], axis=1).round(3).to_string())
