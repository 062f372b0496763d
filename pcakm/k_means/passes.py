"""Rounds of refinement on a table that is too long to hold, at one pass each."""

from functools import partial
from typing import NamedTuple

import numpy as np

from pcakm.engine.arrays import Floats, Labels
from pcakm.engine.moments import Moments, merge
from pcakm.engine.rows import Block, stack
from pcakm.engine.sample import Sampled
from pcakm.engine.threads import turns
from pcakm.k_means.kernels.border import border_limit
from pcakm.k_means.refine import BORDER_SHARE, Clusters, Partition

_BORDER_VALUES = 2**22  # 32 MB: about the most that one pass brings back
_SWEEP_SHARE = 1 / 6  # of the tolerance: sweeps go on for longer, as they are cheap beside a pass
_PROBED = 200  # rows of the sample's border, which fix its width to within a tenth

_Part = tuple[Partition, Block, Labels]  # of one block: its clusters, its border and their labels


class Round(NamedTuple):
    """A partition, and the better centres that its border suggests."""

    partition: Partition
    centres: Floats
    settled: bool  # whether the round gained too little to be worth another


def refine(table: Sampled, starts: list[Floats], tolerance: float, passes: int) -> list[Round]:
    """The last round from each of `starts`. A pass serves all that are not yet settled."""
    rounds: dict[int, Round] = {}
    moving = dict(enumerate(starts))
    for _ in turns(passes, "Refining"):
        values = table.count * sum(centres.shape[1] + 2 for centres in moving.values())
        limit = partial(_limit, table.sample, min(BORDER_SHARE, _BORDER_VALUES / values))
        plans = [(centres, limit(centres)) for centres in moving.values()]
        by_start = zip(*table.rows.map(partial(_step, plans)), strict=True)
        for which, parts in zip(moving, by_start, strict=True):
            rounds[which] = _round(parts, tolerance)
        moving = {which: rounds[which].centres for which in moving if not rounds[which].settled}
        if not moving:
            break
    return list(rounds.values())


def _limit(sample: Block, share: float, centres: Floats) -> float:
    """The closeness at which the border begins. It is one for all blocks, however they are cut."""
    probe = sample.take(np.arange(0, len(sample), max(1, int(len(sample) * share / _PROBED))))
    closeness = np.empty(len(probe))
    Clusters(probe, centres).lloyd_step(closeness)
    return border_limit(closeness, share)


def _step(plans: list[tuple[Floats, float]], block: Block) -> list[_Part]:
    parts, closeness = [], np.empty(len(block))
    for centres, limit in plans:
        clusters = Clusters(block, centres)
        cost, _ = clusters.lloyd_step(closeness)
        border = np.flatnonzero(closeness > limit)
        partition = Partition(centres, clusters.centres, clusters.masses, cost)
        parts.append((partition, clusters.block.take(border), clusters.labels[border]))
    return parts


def _round(parts: tuple[_Part, ...], tolerance: float) -> Round:
    """Pool the blocks' clusters, and sweep all their borders as one."""
    partitions, borders, labels = zip(*parts, strict=True)
    pooled, before = merge([_of_means(each) for each in partitions]), partitions[0].centres
    cost = float(pooled.squares.sum() + sum(each.cost for each in partitions))
    partition = Partition(before, pooled.means, pooled.masses, cost)
    gain = float(pooled.masses @ np.square(pooled.means - before).sum(axis=1))
    border = Clusters(stack(list(borders)), partition.means)
    border.labels, border.masses = np.concatenate(labels), pooled.masses.copy()
    gain += border.settle(np.arange(len(border.block)), _SWEEP_SHARE * tolerance * cost)
    return Round(partition, border.centres, gain <= tolerance * cost)


def _of_means(partition: Partition) -> Moments:
    """The moments that the clusters would have with every row at its cluster's mean."""
    zeros = np.zeros_like(partition.means)
    return Moments(partition.masses, zeros + partition.masses[:, None], partition.means, zeros)
