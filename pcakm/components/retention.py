"""Horn's parallel analysis: the eigenvalues that independent variables would give by chance."""

from dataclasses import dataclass

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.assigner import Record
from pcakm.engine.threads import run_all, serial_blas

DRAWS = 200
QUANTILE = 0.95
# In a short table, two rare levels that meet in one row make a component, which Gaussian tables
# never do. So up to this length the categories are really shuffled.
_SHUFFLED_ROWS = 5000


@dataclass(frozen=True)
class Independence:
    """Tables like the user's, but whose variables have nothing to do with one another."""

    rows: float  # the effective sample size
    numeric: Floats  # each numeric variable's variance
    shares: list[Floats]  # of each category's levels
    spectra: list[Floats]  # each category's variances, along the dimensions that its levels span
    inflation: Floats  # for each eigenvalue, the factor by which filling gaps has changed it

    def chance_eigenvalues(self, scaled: bool, seed: int) -> Floats:
        """The 95th percentile of each eigenvalue over such tables. Their numbers are Gaussian."""
        width = len(self.numeric) + sum(map(len, self.spectra))
        rows = max(round(self.rows), 2)
        depth = min(width, rows - 1)

        def eigenvalues(draw: int) -> Floats:
            random = np.random.default_rng([seed, draw])
            if shuffled:
                numbers = random.standard_normal((rows, len(self.numeric)))
                numbers -= numbers.mean(axis=0)
                categories = [random.permutation(own) for own in shuffled]
            else:
                numbers, *categories = self._bartlett(random, depth, width)
            numbers /= np.linalg.norm(numbers, axis=0) if scaled else np.sqrt(self._freedom)
            root = np.hstack([numbers * np.sqrt(self.numeric), *categories])
            products = root @ root.T if len(root) <= width else root.T @ root
            return np.linalg.eigvalsh(products)[::-1][:depth]

        with serial_blas():
            pairs = zip(self.shares, self.spectra, strict=True) if rows <= _SHUFFLED_ROWS else []
            shuffled = [_shaped(_indicators(own, rows), spectrum) for own, spectrum in pairs]
            draws = run_all(eigenvalues, range(DRAWS), "Parallel analysis")
        return np.quantile(draws, QUANTILE, axis=0) * self.inflation[:depth]

    def record(self) -> Record:
        return dict(vars(self))

    @classmethod
    def from_record(cls, record: Record) -> "Independence":
        numeric, inflation = (np.array(record[name], float) for name in ("numeric", "inflation"))
        shares, spectra = ([np.array(x) for x in record[name]] for name in ("shares", "spectra"))
        return cls(record["rows"], numeric, shares, spectra, inflation)

    @property
    def _freedom(self) -> float:
        return max(self.rows - 1, 1)

    def _bartlett(self, random: np.random.Generator, depth: int, width: int) -> list[Floats]:
        """A root of a Gaussian table's cross-products, drawn at no cost per row.

        It comes in blocks: the numeric variables, then each category.
        """
        root = np.triu(random.standard_normal((depth, width)))
        np.fill_diagonal(root, np.sqrt(random.chisquare(self._freedom - np.arange(depth))))
        ends = np.cumsum([len(self.numeric), *map(len, self.spectra)])
        numbers, *categories = np.split(root, ends[:-1], axis=1)
        return [numbers, *map(_shaped, categories, self.spectra)]


def level_spectrum(shares: Floats, scales: Floats, total: float) -> Floats:
    """The variances along the dimensions of a category's scaled indicators, given their `total`."""
    covariances = (np.diag(shares) - np.outer(shares, shares)) / np.outer(scales, scales)
    variances = np.linalg.eigvalsh(covariances)[1:].clip(0)
    return variances * total / variances.sum()


def _indicators(shares: Floats, rows: int) -> Floats:
    """Centred indicators of all the levels but the commonest, the rarest first."""
    codes = np.searchsorted(np.cumsum(np.sort(shares)), (np.arange(rows) + 0.5) / rows)
    indicators = codes[:, None] == np.arange(len(shares) - 1)
    return indicators - indicators.mean(axis=0)


def _shaped(block: Floats, spectrum: Floats) -> Floats:
    """The nearest columns with a category's own variances, which are no matter of chance."""
    left, _, right = np.linalg.svd(block, full_matrices=False)
    return left @ right * np.sqrt(spectrum)
