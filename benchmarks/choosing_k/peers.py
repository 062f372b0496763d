"""What R's usual recipes find in a table with recorded groups."""

import subprocess
from pathlib import Path

import pandas as pd

RECIPES = ["HCPC", "k-means", "mclust", "PAM"]


def peer_results(path, cache):
    """Each recipe's k, adjusted Rand and processor seconds. `cache` keeps them, as R is slow."""
    kept = cache / f"{path.parent.name}-{path.name}"
    if not kept.exists():
        cache.mkdir(parents=True, exist_ok=True)
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), path, kept], check=True)
    return pd.read_csv(kept, index_col="recipe")
