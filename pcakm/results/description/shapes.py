"""A second pass, for what sums cannot give: which numbers are levels or skewed, and quartiles."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Ints, Mask
from pcakm.engine.rows import Block, stack
from pcakm.engine.sample import positional_draws
from pcakm.results.description.census import Census, Reader
from pcakm.results.description.quantiles import midranks, quantiles
from pcakm.results.description.sums import Grouping, Numbers, Tally
from pcakm.results.fitted import Fitted
from pcakm.table.roles import role_of_whole_numbers
from pcakm.table.source import Part

SAMPLE_ROWS = 100_000  # they place a median within about a third of a percentile
_SAMPLE_CELLS = 2**24
_FEWEST_SAMPLED = 1000  # of one cluster, however wide the table and however many the clusters
_CODED_LEVELS = 7  # a number with no more values is a code, a stage or a rating
_LONGEST_SCALE = 11  # from 0 to 10; on such a scale, medians hide most differences
_SKEWED = 1.0  # Bulmer's (1979) limit for "highly skewed"


@dataclass(frozen=True)
class Shapes:
    """The numbers of all the rows or of a sample from each cluster, and what they show."""

    sample: Block
    labels: Ints
    chances: Floats  # with which each cluster's rows were drawn
    relative: bool
    tallies: dict[Hashable, Tally]  # of the numbers that have few values, over all the rows
    skewed: frozenset[Hashable]
    identifiers: frozenset[Hashable]

    @classmethod
    def of(cls, fitted: Fitted, census: Census) -> Self:
        assert census.lines is not None
        names, relative, lines = census.numeric, not census.intake.counts, census.lines
        size = min(SAMPLE_ROWS, _SAMPLE_CELLS / max(len(names), 1))
        each = size if lines.sum() <= size else max(size / len(lines), _FEWEST_SAMPLED)
        chances = np.minimum(each / np.maximum(lines, 1), 1)
        # A clustered rating was used as a number, so only a yes or no is shown by its levels.
        most = [2] * len(census.model.encoding.numeric) + [_CODED_LEVELS] * len(census.others)
        task = partial(_draw, Reader(fitted.labeller, relative, census.others), chances, most)
        blocks, labelled, counted = zip(*fitted.table.map_parts(task, True), strict=True)
        sample, labels = stack(list(blocks)), np.concatenate(labelled)
        half = int(census.numbers.powers[0].masses.sum() / 2)
        tallies = {
            name: tally
            for name, limit, *parts in zip(names, most, *counted, strict=True)
            if (tally := Tally.merged(parts, None, min(limit, half)))
        }
        residuals = sample.columns - census.numbers.means.T[:, labels]
        skewness = _skewness(residuals, sample.weights / chances[labels])
        skewed = (
            names[place]
            for place in np.flatnonzero(np.abs(skewness) > _SKEWED)
            if pd.Series(sample.columns[place]).nunique() > _LONGEST_SCALE
        )
        others = zip(census.others, sample.columns[len(names) - len(census.others) :], strict=True)
        naming = (name for name, values in others if name not in tallies and _names(name, values))
        return cls(sample, labels, chances, relative, tallies, frozenset(skewed), frozenset(naming))

    @property
    def whole(self) -> bool:
        return bool((self.chances == 1).all())

    def quartiles(self, place: int, clusters: Mask) -> Floats:
        """Of the column at `place`, over some clusters together."""
        values, weights, labels = self._observed(place, clusters)
        shares = [0.25, 0.5, 0.75]
        return quantiles(values, weights / self.chances[labels], shares, not self.relative)

    def ranks(self, place: int, clusters: Mask) -> Numbers:
        """The moments of the column's ranks among the rows of some clusters."""
        values, weights, labels = self._observed(place, clusters)
        grouping = Grouping(labels, weights, len(clusters), self.relative)
        return Numbers.of(midranks(values, weights)[None], grouping).part(clusters, [0])

    def _observed(self, place: int, clusters: Mask) -> tuple[Floats, Floats, Ints]:
        rows = np.isfinite(self.sample.columns[place]) & clusters[self.labels]
        return self.sample.columns[place, rows], self.sample.weights[rows], self.labels[rows]


def _draw(
    reader: Reader, chances: Floats, most: list[int], part: Part, block: Block, used: Mask | None
) -> tuple[Block, Ints, list[Tally | None]]:
    grouping, numbers = reader.read(part, block, used)
    kept = np.flatnonzero(positional_draws(block, 0) < chances[grouping.labels])
    tallies = [
        Tally.of(pd.Series(values, copy=False), slice(None), grouping, limit)
        for values, limit in zip(numbers, most, strict=True)
    ]
    return Block(numbers, block.weights).take(kept), grouping.labels[kept], tallies


def _skewness(residuals: Floats, weights: Floats) -> Floats:
    """Of the deviations from each cluster's mean, since unequal clusters skew any column."""
    observed = np.isfinite(residuals)
    residuals = np.where(observed, residuals, 0)
    with np.errstate(all="ignore"):
        residuals /= np.sqrt(residuals**2 @ weights / (observed @ weights))[:, None]
        return (residuals**2 * residuals) @ weights / (observed @ weights)


def _names(name: Hashable, values: Floats) -> bool:
    """Whether the numbers name rows or places. A fit judges only the columns that it might use."""
    values = np.sort(values[np.isfinite(values)])
    if not len(values) or (values % 1).any():
        return False
    return role_of_whole_numbers(name, values[0], values[-1], values) in ("identifier", "code")
