"""Horn's parallel analysis: the eigenvalues that independent columns would give by chance."""

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.threads import run_all, serial_blas

DRAWS = 200
QUANTILE = 0.95


def chance_eigenvalues(variances: Floats, rows: float, scaled: bool, seed: int) -> Floats:
    """The 95th percentile of each eigenvalue, over tables of independent Gaussian columns.

    Bartlett's decomposition draws each table's cross-products directly, at no cost per row.
    """
    width = len(variances)
    depth = min(width, round(rows) - 1)

    def eigenvalues(draw: int) -> Floats:
        random = np.random.default_rng([seed, draw])
        root = np.triu(random.standard_normal((depth, width)))
        root[range(depth), range(depth)] = np.sqrt(random.chisquare(rows - 1 - np.arange(depth)))
        root *= 1 / np.linalg.norm(root, axis=0) if scaled else np.sqrt(variances / (rows - 1))
        return np.linalg.eigvalsh(root @ root.T)[::-1]

    with serial_blas():
        return np.quantile(
            run_all(eigenvalues, range(DRAWS), "Parallel analysis"), QUANTILE, axis=0
        )
