"""Finishes centres on all the rows, in passes whose block sums add up.

A pass gives every cluster's sums, and also the few rows that lie near a boundary. Hartigan's moves
on those alone then do the work of many Lloyd passes.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pcakm.core.rows import Block, Rows, stack
from pcakm.core.threads import checkpoint
from pcakm.kernels.distances import nearest
from pcakm.kernels.hartigan import sweep
from pcakm.kernels.jit import Floats, Ints
from pcakm.kernels.sums import add_up

_BORDER_SHARE = 0.15
_BORDER_CELLS = 2**22  # about the most values that one pass brings back
_PROBE_ROWS = 1024
_MAX_SWEEPS = 40


@dataclass(frozen=True)
class Partition:
    """The clusters formed by giving each row to the nearest of `centres`.

    Centres narrower than the table use its leading columns.
    """

    centres: Floats
    means: Floats
    masses: Floats
    within: Floats  # each cluster's sum of squares about its mean

    @property
    def cost(self) -> float:
        return float(self.within.sum())


@dataclass(frozen=True)
class Step:
    """A partition, and the better centres that one pass over it suggests."""

    partition: Partition
    centres: Floats
    gain: float  # the next partition costs at least this much less

    @property
    def promised(self) -> float:
        return self.partition.cost - self.gain


def refine(
    rows: Rows, sample: Block, count: int, starts: list[Floats], tolerance: float, passes: int
) -> list[Step]:
    """Improve each of `starts` until a pass gains at most `tolerance` of its cost.

    Each of at most `passes` passes over the `count` rows serves all that are still moving.
    """
    steps: dict[int, Step] = {}
    moving = dict(enumerate(starts))
    for _ in range(passes):
        checkpoint()
        cells = count * sum(centres.shape[1] + 2 for centres in moving.values())
        share = _BORDER_SHARE if rows is sample else min(_BORDER_SHARE, _BORDER_CELLS / cells)
        plans = [(centres, _border(sample, centres, share)) for centres in moving.values()]
        tallies = zip(*rows.map(partial(_tally_all, plans)), strict=True)
        for (which, centres), parts in zip(moving.items(), tallies, strict=True):
            steps[which] = _settle(centres, parts, tolerance)
        moving = {
            which: steps[which].centres
            for which in moving
            if steps[which].gain > tolerance * steps[which].partition.cost
        }
        if not moving:
            break
    return list(steps.values())


def _border(sample: Block, centres: Floats, share: float) -> float:
    """The ratio of nearest to next-nearest squared distance that about `share` of rows exceed."""
    if len(sample) <= _PROBE_ROWS:
        return -1.0
    stride = max(1, int(len(sample) * share / (_BORDER_SHARE * _PROBE_ROWS)))
    _, gaps = nearest(np.ascontiguousarray(sample.columns[: centres.shape[1], ::stride]), centres)
    ratios = gaps[0] / (gaps[1] + 1e-300)
    place = int((len(ratios) - 1) * (1 - share))
    return float(np.partition(ratios, place)[place])


@dataclass(frozen=True)
class _Tally:
    masses: Floats
    sums: Floats  # of rows less their centre
    squares: Floats  # about the centres
    border: Block
    border_labels: Ints


def _tally_all(plans: list[tuple[Floats, float]], block: Block) -> list[_Tally]:
    return [_tally(block.leading(centres.shape[1]), centres, ratio) for centres, ratio in plans]


def _tally(block: Block, centres: Floats, ratio: float) -> _Tally:
    checkpoint()
    labels, gaps = nearest(block.columns, centres)
    masses, sums = np.empty(len(centres)), np.empty(centres.shape)
    add_up(block.columns, block.weights, labels, centres, masses, sums)
    squares = np.bincount(labels, block.weights * gaps[0], len(centres))
    near = np.flatnonzero(gaps[0] > ratio * gaps[1]) if len(centres) > 1 else labels[:0]
    return _Tally(masses, sums, squares.astype(float), block.take(near), labels[near])


def _settle(centres: Floats, parts: tuple[_Tally, ...], tolerance: float) -> Step:
    masses = sum((part.masses for part in parts[1:]), parts[0].masses)
    sums = sum((part.sums for part in parts[1:]), parts[0].sums)
    squares = sum((part.squares for part in parts[1:]), parts[0].squares)
    shifts = sums / np.where(masses > 0, masses, 1.0)[:, None]
    drops = masses * np.square(shifts).sum(axis=1)
    partition = Partition(centres, centres + shifts, masses, np.maximum(squares - drops, 0.0))

    border = stack([part.border for part in parts])
    labels = np.concatenate([part.border_labels for part in parts])
    better, moved_masses = partition.means.copy(), masses.copy()
    gain, enough = float(drops.sum()), tolerance * partition.cost / 8
    for _ in range(_MAX_SWEEPS):
        checkpoint()
        gained = sweep(border.columns, border.weights, labels, better, moved_masses)[1]
        gain += gained
        if gained <= enough:
            break
    return Step(partition, better, gain)
