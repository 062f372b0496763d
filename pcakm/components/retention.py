"""Horn's parallel analysis: the eigenvalues that independent variables would give by chance."""

from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.assigner import Record
from pcakm.engine.threads import run_all, serial_blas

DRAWS = 200
QUANTILE = 0.95


@dataclass(frozen=True)
class Independence:
    """Tables like the user's, but whose variables have nothing to do with one another."""

    rows: float  # the effective sample size
    numeric: Floats  # each numeric variable's variance
    categories: list[Floats]  # for each, the variances along the dimensions that its levels span
    inflation: Floats  # for each eigenvalue, the factor by which filling gaps has changed it

    @property
    def shape(self) -> tuple[int, int]:
        """The number of eigenvalues, and of dimensions."""
        width = len(self.numeric) + sum(map(len, self.categories))
        return min(width, max(round(self.rows) - 1, 1)), width

    def chance_eigenvalues(self, scaled: bool, seed: int) -> Floats:
        """The 95th percentile of each eigenvalue, over tables of independent Gaussian variables.

        Bartlett's decomposition draws each table's cross-products directly, at no cost per row.
        """
        (depth, width), freedom = self.shape, max(self.rows - 1, 1)
        ends = np.cumsum([len(self.numeric), *map(len, self.categories)])

        def eigenvalues(draw: int) -> Floats:
            random = np.random.default_rng([seed, draw])
            root = np.triu(random.standard_normal((depth, width)))
            root[range(depth), range(depth)] = np.sqrt(random.chisquare(freedom - np.arange(depth)))
            numbers, *categories = np.split(root, ends[:-1], axis=1)
            numbers /= np.linalg.norm(numbers, axis=0) if scaled else np.sqrt(freedom)
            numbers *= np.sqrt(self.numeric)
            for own, variances in zip(categories, self.categories, strict=True):
                left, _, right = np.linalg.svd(own, full_matrices=False)
                own[:] = left @ right * np.sqrt(variances)  # a category's own shape is no chance
            return np.linalg.eigvalsh(root @ root.T)[::-1]

        with serial_blas():
            draws = run_all(eigenvalues, range(DRAWS), "Parallel analysis")
        return np.quantile(draws, QUANTILE, axis=0) * self.inflation[:depth]

    def record(self) -> Record:
        return dict(vars(self))

    @classmethod
    def from_record(cls, record: Record) -> "Independence":
        numeric, inflation = (np.array(record[name], float) for name in ("numeric", "inflation"))
        categories = [np.array(each, float) for each in record["categories"]]
        return cls(record["rows"], numeric, categories, inflation)


def level_spectrum(shares: Floats, scales: Floats, total: float) -> Floats:
    """The variances along the dimensions of a category's scaled indicators, given their `total`."""
    covariances = (np.diag(shares) - np.outer(shares, shares)) / np.outer(scales, scales)
    variances = np.linalg.eigvalsh(covariances)[1:].clip(0)
    return variances * total / variances.sum()
