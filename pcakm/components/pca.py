"""Principal components of a weighted table."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pcakm.engine.arrays import Floats
from pcakm.engine.moments import Moments, cross_products
from pcakm.engine.rows import Block, Rows
from pcakm.engine.space import Space, standard_space
from pcakm.engine.threads import run_long, serial_blas

_NULL = 1e-7  # cross-products cannot tell a smaller relative singular value from zero


@dataclass(frozen=True)
class Components:
    """The decomposition Z = U D V', where Z is the centred and perhaps scaled table."""

    space: Space  # its basis is V
    singular_values: Floats

    @property
    def explained(self) -> Floats:
        """Each component's share of the sum of squares."""
        return self.singular_values**2 / np.sum(self.singular_values**2)

    @property
    def cumulative(self) -> Floats:
        running = np.cumsum(self.singular_values**2)
        return running / running[-1]

    @property
    def rank(self) -> int:
        return int(np.sum(self.singular_values > _NULL * self.singular_values[0]))

    def leading(self, count: int) -> "Components":
        return Components(self.space.leading(count), self.singular_values[:count])

    def needed_for(self, threshold: float) -> int:
        """The least number of components whose cumulative share reaches `threshold`."""
        return min(int(np.searchsorted(self.cumulative, threshold - 1e-12)) + 1, self.rank)


def components(rows: Rows, moments: Moments, scale: bool) -> Components:
    """The components of the centred table, scaled to unit variance if `scale`."""
    return components_in(standard_space(moments, scale), rows, moments)


def components_in(space: Space, rows: Rows, moments: Moments) -> Components:
    """As many components as R's `prcomp` gives: the lesser of the rows and the columns.

    In each, the loading of greatest magnitude is positive; on a tie, the first of them.
    """
    width = space.width
    count = min(width, round(moments.masses[0]))
    with serial_blas():
        if isinstance(rows, Block) and len(rows) < max(2 * width, _direct_rows(width)):
            solve = partial(_from_rows, rows, space, count)
        else:
            solve = partial(_from_products, cross_products(rows, space.origin), space.scale)
        basis, singular_values = run_long(solve, width * count**2, "Components")
    basis = np.ascontiguousarray(basis[:, :count])
    basis *= leading_signs(basis)
    return Components(Space(space.origin, space.scale, basis), singular_values[:count])


def leading_signs(axes: Floats) -> Floats:
    """The sign of each column's value of greatest magnitude; on a tie, of the first of them."""
    sizes = np.abs(axes)
    leaders = np.argmax(sizes >= sizes.max(axis=0) * (1 - 1e-9), axis=0)
    return np.sign(axes[leaders, np.arange(axes.shape[1])])


def _direct_rows(width: int) -> float:
    """Below this many rows a direct SVD, which is the more precise, costs next to nothing."""
    return min(2**13, 2**21 / width**2)


def _from_rows(block: Block, space: Space, count: int) -> tuple[Floats, Floats]:
    """V and D by a direct SVD. Rows of zeros make up for merged repeats, to give `count`."""
    root = np.zeros((space.width, max(count, len(block))))
    np.multiply(space.project(block.columns), np.sqrt(block.weights), out=root[:, : len(block)])
    return np.linalg.svd(root, full_matrices=False)[:2]


def _from_products(products: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """V and D from the cross-products, by way of correlations so that small columns survive."""
    norms = np.sqrt(np.diag(products))
    divisors = np.where(norms > 0, norms, 1.0)
    values, vectors = np.linalg.eigh(products / np.outer(divisors, divisors))
    basis, roots = vectors[:, ::-1], np.sqrt(np.maximum(values[::-1], 0))
    lengths = norms / scale
    if np.allclose(lengths, lengths[0], rtol=1e-13, atol=0):
        return basis, roots * lengths[0]
    order = np.argsort(-lengths)  # LAPACK keeps small values precise when large ones come first
    _, singular_values, axes = np.linalg.svd((lengths[:, None] * basis * roots)[order].T)
    return axes.T[np.argsort(order)], singular_values


def leading_span(block: Block, width: int, seed: int) -> Space:
    """Roughly the span of the first `width` components, by a randomised power iteration."""
    mean = block.columns @ block.weights / block.weights.sum()
    root = block.columns - mean[:, None]
    root *= np.sqrt(block.weights)
    with serial_blas():
        if width >= len(block):
            span = root
        else:
            span = root @ np.random.default_rng(seed).standard_normal((len(block), width))
            span = root @ (root.T @ span)
        return Space(mean, np.ones_like(mean), np.linalg.qr(span)[0])
