"""How each row sits among the clusters."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from pcakm.engine.arrays import Floats, Mask
from pcakm.engine.assigner import Record
from pcakm.engine.moments import Moments
from pcakm.engine.rows import Block
from pcakm.results.description.quantiles import quantiles
from pcakm.results.fitted import Fitted, Labeller
from pcakm.results.model import Model, spread
from pcakm.table.source import Part

# A cluster reaches twice as far as nine in ten of its rows. That holds 99.9% of a normal cluster
# in one dimension and more in several, and a tenth of the rows may be wild without moving it.
_CORE, _REACH = 0.9, 2.0
_MARGIN = 0.5  # of a variable's range; it takes in a 7 on a scale of 1 to 6, but not a 9
_DEVIATIONS = 6.0  # by Chebyshev's inequality, they hold over 97% of any variable
TYPICAL_ROWS = 5


@dataclass(frozen=True)
class Bounds:
    """Where the fitted rows end.

    A distance alone would miss a wild value in a variable that a subspace all but ignores.
    """

    reach: Floats  # a distance for each of the assigner's clusters
    low: Floats  # for each numeric variable, in the user's units
    high: Floats

    @classmethod
    def of_rows(cls, fitted: Fitted) -> Self:
        model, sample, survey = fitted.labeller.model, fitted.table.sample, fitted.table.survey
        points = model.encoding.points(sample.columns)
        own, distances = model.assigner.assign(points), model.assigner.place(points).distance
        groups = [own == cluster for cluster in range(model.assigner.k)]
        cores = [quantiles(distances[rows], sample.weights[rows], _CORE) for rows in groups]
        # A small or tight cluster says little of its own extent, so it borrows that of all.
        reach = _REACH * np.fmax(cores, quantiles(distances, sample.weights, _CORE))
        margin = _MARGIN * (survey.high - survey.low)
        return cls(reach, survey.low - margin, survey.high + margin)

    @classmethod
    def of_moments(cls, clusters: Moments, count: int) -> Self:
        """For a file of format 1, which holds neither distances nor ranges."""
        means, margin = clusters.means[:, :count], _DEVIATIONS * clusters.pooled().deviations[0]
        reach, margin = np.full(len(means), np.inf), margin[:count]
        return cls(reach, means.min(axis=0) - margin, means.max(axis=0) + margin)

    def record(self) -> Record:
        return {"reach": self.reach, "low": self.low, "high": self.high}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(*(np.array(record[name], float) for name in ("reach", "low", "high")))

    def exceeded(self, values: Floats) -> Mask:
        """The rows with a number far outside its fitted range."""
        numbers = values[: len(self.low)]
        return ((numbers < self.low[:, None]) | (numbers > self.high[:, None])).any(axis=0)


def membership(model: Model, bounds: Bounds, part: Part) -> pd.DataFrame:
    """A line for every row of the part, whether or not it can be placed."""
    encoding, assigner, index = model.encoding, model.assigner, part.frame.index
    values, (placed, usable) = encoding.values(part)[0], encoding.placeable(part)
    points = encoding.points(placed)
    own, place = assigner.assign(points), assigner.place(points)
    far = place.distance > bounds.reach[own]
    if far.any():  # such a row may still lie within a wider cluster's reach
        distances = np.sqrt(assigner.distances(points.compress(far, axis=1)))
        far[far] = ~(distances <= bounds.reach[:, None]).any(axis=0)
    numbers = np.append(np.argsort(model.order), -1)
    columns = {
        "cluster": model.as_labels(numbers[own], usable, index).array,
        "runner_up": model.as_labels(numbers[place.runner_up], usable, index).array,
        "certainty": spread(place.certainty, usable, np.nan),
        "distance": spread(place.distance, usable, np.nan),
        "outlier": spread(far, usable, False) | bounds.exceeded(values) | encoding.outlying(values),
        "answered": encoding.known(values).mean(axis=0),
    }
    return pd.DataFrame(columns, index, copy=False)


def typical_rows(fitted: Fitted) -> pd.DataFrame:
    """The rows nearest to each cluster's centre, on the user's index. One pass."""
    nearest = _nearest(pd.concat(fitted.table.map_parts(partial(_candidates, fitted.labeller))))
    labels = fitted.labeller.model.as_labels(nearest["cluster"].to_numpy(), None, nearest.index)
    return nearest.assign(cluster=labels.array).drop(columns="gaps")


def _candidates(labeller: Labeller, part: Part, block: Block, used: Mask | None) -> pd.DataFrame:
    encoding = labeller.model.encoding
    points = encoding.points(block.columns)
    columns = {
        "cluster": labeller.of_points(block, points),
        "gaps": (~encoding.known(block.columns)).sum(axis=0),
        "distance": labeller.model.assigner.place(points).distance,
    }
    index = part.frame.index
    return _nearest(pd.DataFrame(columns, index if used is None else index[used]))


def _nearest(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows with gaps come last, since a row that says less seems nearer."""
    order = np.lexsort([rows[name].to_numpy() for name in ("distance", "gaps", "cluster")])
    clusters = rows["cluster"].to_numpy()[order]
    ranks = np.arange(len(order)) - np.searchsorted(clusters, clusters)
    return rows.iloc[order[ranks < TYPICAL_ROWS]]
