"""Finishes centres on all the rows, in passes whose block sums add up.

A pass gives every cluster's sums, and also the few rows that lie near a boundary. Hartigan's moves
on those alone then do the work of many Lloyd passes.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.kernels.distances import nearest
from pcakm.engine.rows import Block, Rows, stack, stretches
from pcakm.engine.threads import run_all, turns
from pcakm.k_means.kernels.passes import settle, tally

_BORDER_SHARE = 0.15
_BORDER_CELLS = 2**22  # about the most values that one pass brings back
_PROBE_ROWS = 1024
_MAX_SWEEPS, _SETTLE_WORK = 40, 4 * 10**9


@dataclass(frozen=True)
class Partition:
    """The clusters formed by giving each row to the nearest of `centres`.

    Centres narrower than the table use its leading columns.
    """

    centres: Floats
    means: Floats
    masses: Floats
    within: Floats  # each cluster's sum of squares about its mean

    @cached_property
    def cost(self) -> float:
        return float(self.within.sum())


@dataclass(frozen=True)
class Step:
    """A partition, and the better centres that one pass over it suggests."""

    partition: Partition
    centres: Floats
    promised: float  # the next partition costs no more than this
    gain: float  # how far the cost has come down from that about the old centres
    settled: bool  # whether that gain is within the tolerance
    ratio: float  # rows above this, as `_border` defines it, were offered a move


def refine(
    rows: Rows, sample: Block, count: int, starts: list[Floats], tolerance: float, passes: int
) -> list[Step]:
    """Improve each of `starts` until a pass gains at most `tolerance` of its cost.

    Each of at most `passes` passes over the `count` rows serves all that are still moving.
    """
    steps: dict[int, Step] = {}
    moving = dict(enumerate(starts))
    for _ in turns(passes, "Refining"):
        cells = count * sum(centres.shape[1] + 2 for centres in moving.values())
        share = _BORDER_SHARE if rows is sample else min(_BORDER_SHARE, _BORDER_CELLS / cells)
        plans = [(centres, _border(sample, centres, share)) for centres in moving.values()]
        tallies = zip(*rows.map(partial(_tally_all, plans)), strict=True)
        for which, plan, parts in zip(moving, plans, tallies, strict=True):
            steps[which] = _settle(*plan, list(chain.from_iterable(parts)), tolerance)
        moving = {which: steps[which].centres for which in moving if not steps[which].settled}
        if not moving:
            break
    return list(steps.values())


def _border(sample: Block, centres: Floats, share: float) -> float:
    """The ratio of nearest to next-nearest squared distance that about `share` of rows exceed."""
    if len(centres) == 1:
        return np.inf
    if len(sample) <= _PROBE_ROWS:
        return -1.0
    stride = max(1, int(len(sample) * share / (_BORDER_SHARE * _PROBE_ROWS)))
    _, gaps = nearest(np.ascontiguousarray(sample.columns[: centres.shape[1], ::stride]), centres)
    ratios = gaps[0] / (gaps[1] + 1e-300)
    place = int((len(ratios) - 1) * (1 - share))
    # Just above a row's own ratio, so that rounding does not decide which side that row is on.
    return float(np.partition(ratios, place)[place]) * (1 + 1e-9)


@dataclass(frozen=True)
class _Tally:
    sums: Floats  # a row per cluster: its rows less its centre, then its mass
    squares: Floats  # about the centres
    border: Block
    border_labels: Ints


def _tally_all(plans: list[tuple[Floats, float]], block: Block) -> list[list[_Tally]]:
    """For each plan, the tally of each stretch of the block."""
    return [
        run_all(
            partial(_tally, block.leading(centres.shape[1]), centres, ratio),
            stretches(len(block), centres.size),
        )
        for centres, ratio in plans
    ]


def _tally(block: Block, centres: Floats, ratio: float, rows: range) -> _Tally:
    k, width = centres.shape
    sums, squares, near = np.zeros((k, width + 1)), np.zeros(k), np.empty((2, len(rows)), np.int64)
    count = tally(block.columns, block.weights, rows.start, centres, ratio, sums, squares, near)
    return _Tally(sums, squares, block.take(near[0, :count]), near[1, :count].copy())


def _settle(centres: Floats, ratio: float, parts: list[_Tally], tolerance: float) -> Step:
    sums = sum((part.sums for part in parts[1:]), parts[0].sums)
    squares = sum((part.squares for part in parts[1:]), parts[0].squares)
    masses = sums[:, -1].copy()
    shifts = sums[:, :-1] / np.maximum(sums[:, -1:], 1e-300)
    drops = masses * np.square(shifts).sum(axis=1)
    partition = Partition(centres, centres + shifts, masses, np.maximum(squares - drops, 0.0))

    border = stack([part.border for part in parts])
    labels = np.concatenate([part.border_labels for part in parts])
    better, enough = partition.means.copy(), tolerance * partition.cost / 6
    sweeps = min(_MAX_SWEEPS, 1 + _SETTLE_WORK // (1 + len(border) * centres.size))
    gain = settle(border.columns, border.weights, labels, better, masses.copy(), enough, sweeps)
    promised, gain = partition.cost - gain, gain + float(drops.sum())
    return Step(partition, better, promised, gain, gain <= tolerance * partition.cost, ratio)
