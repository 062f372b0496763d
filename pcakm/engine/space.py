"""The map from the user's units into the space in which a model works."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.assigner import Record
from pcakm.engine.moments import Moments
from pcakm.engine.rows import Block, Rows, Sums, by_span

_FAR = 1e3  # a column this many deviations from zero starts to cost sums their precision


@dataclass(frozen=True)
class Space:
    """Subtract `origin`, divide by `scale`, then project on the columns of `basis`, if any."""

    origin: Floats
    scale: Floats
    basis: Floats | None = None

    def project(self, columns: Floats, rows: Ints | None = None) -> Floats:
        """The coordinates of rows stored by column: all of them, or those at `rows`."""
        if self.basis is None and not self.origin.any() and (self.scale == 1).all():
            return np.ascontiguousarray(columns) if rows is None else columns.take(rows, axis=1)
        out = np.empty((self.width, columns.shape[1] if rows is None else len(rows)))
        basis = None if self.basis is None else (self.basis / self.scale[:, None]).T

        def fill(span: slice) -> None:
            if rows is None:
                centred = columns[:, span] - self.origin[:, None]
            else:
                centred = columns.take(rows[span], axis=1)
                centred -= self.origin[:, None]
            if basis is None:
                np.divide(centred, self.scale[:, None], out=out[:, span])
            else:
                np.matmul(basis, centred, out=out[:, span])

        by_span(fill, out.shape[1], len(columns))
        return out

    def restore(self, points: Floats) -> Floats:
        """Points given a row each, back in the user's units. The basis must be orthonormal."""
        return (points if self.basis is None else points @ self.basis.T) * self.scale + self.origin

    @property
    def width(self) -> int:
        return len(self.origin) if self.basis is None else self.basis.shape[1]

    def leading(self, width: int) -> "Space":
        """The space of the first `width` basis vectors."""
        assert self.basis is not None
        return Space(self.origin, self.scale, np.ascontiguousarray(self.basis[:, :width]))

    def record(self) -> Record:
        return {"origin": self.origin, "scale": self.scale, "basis": self.basis}

    @classmethod
    def from_record(cls, record: Record) -> "Space":
        basis = None if record["basis"] is None else np.array(record["basis"], float)
        return cls(np.array(record["origin"], float), np.array(record["scale"], float), basis)

    def view(self, rows: Rows) -> Rows:
        """`rows` in this space: at once for a block, and pass by pass for a larger table."""
        return _project(self, rows) if isinstance(rows, Block) else _Projected(rows, self)


def standard_space(moments: Moments, scale: bool) -> Space:
    """The centred table, with unit variances if `scale`."""
    mean = moments.means[0]
    return Space(mean, moments.deviations[0] if scale else np.ones_like(mean))


def plain_space(moments: Moments) -> Space:
    """The table as it is, so that ties fall as in R. Only columns far from zero are centred."""
    mean = moments.means[0]
    far = mean**2 * moments.masses[0] > _FAR**2 * moments.squares[0]
    return Space(np.where(far, mean, 0.0), np.ones_like(mean))


@dataclass(frozen=True)
class _Projected:
    rows: Rows
    space: Space

    def map(self, task: Callable[[Block], Sums]) -> list[Sums]:
        return self.rows.map(partial(_in_space, self.space, task))


def _in_space(space: Space, task: Callable[[Block], Sums], block: Block) -> Sums:
    return task(_project(space, block))


def _project(space: Space, block: Block) -> Block:
    return Block(space.project(block.columns), block.weights, block.start)
