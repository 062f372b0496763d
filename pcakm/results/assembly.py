"""Turns a fit into the fields that every clustering result shares."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.assigner import Assigner
from pcakm.engine.moments import Moments, group_moments, merge
from pcakm.engine.rows import Block, pieces
from pcakm.engine.space import Space
from pcakm.results.fitted import Fitted, Labeller
from pcakm.results.model import Model
from pcakm.results.sums import split_squares
from pcakm.table.encoding import Encoding
from pcakm.table.table import Table

_ROWS_PER_CLUSTER = 128  # in a piece, so that its clusters' moments are small beside it


def shared_fields(
    table: Table, space: Space, assigner: Assigner, labels: Ints | None = None
) -> dict[str, Any]:
    """Measure the clusters in one pass, and number them: largest first, ties by centre.

    `space` is where the assigner works. Given `labels` keep their own numbering.
    """
    model = Model(table.encoding.into(space), assigner, np.arange(assigner.k))
    fitted = Fitted(table, Labeller(model, labels))
    parts = table.map_values(partial(_measure, fitted.labeller))
    clusters, in_space = map(merge, zip(*chain.from_iterable(parts), strict=True))
    divisors = _divisors(model.encoding, clusters)
    within, between = split_squares(in_space, divisors, table.intake.weight_unit)
    if labels is None:
        # Rounded, so that the order of summing cannot break a tie.
        sizes = np.round(clusters.masses / clusters.masses.sum(), 13)
        means = np.round((clusters.means - clusters.means.min(axis=0)) / _spans(clusters.means), 9)
        ranks = list(zip(-sizes, means.tolist(), strict=True))
        order = np.array(sorted(range(len(ranks)), key=ranks.__getitem__))
        model = replace(model, order=order)
        fitted, clusters, within = fitted.with_model(model), clusters.take(order), within[order]
    return {
        "_within": within,
        "_between": between,
        "_model": model,
        "_intake": table.intake,
        "_clusters": clusters,
        "_fitted": fitted,
    }


def _measure(labeller: Labeller, block: Block) -> list[tuple[Moments, Moments]]:
    least = _ROWS_PER_CLUSTER * labeller.model.assigner.k
    return pieces(block, least).map(lambda piece: _measure_piece(labeller, piece.contiguous()))


def _measure_piece(labeller: Labeller, block: Block) -> tuple[Moments, Moments]:
    """Each cluster's moments in the user's units, and those from which its sums of squares come."""
    encoding, k = labeller.model.encoding, labeller.model.assigner.k
    features = encoding.features(block.columns)
    points = encoding.space.project(features)
    labels = labeller.of_points(block, points)
    own = group_moments(Block(encoding.indicated(block.columns), block.weights), labels, k)
    measured = features if encoding.space.basis is None else points
    if measured is block.columns or (_by_codes(encoding) and not encoding.transforms):
        return own, own
    measured = encoding.indicated(measured) if _by_codes(encoding) else measured
    return own, group_moments(Block(measured, block.weights), labels, k)


def _by_codes(encoding: Encoding) -> bool:
    """Whether the features hold levels as codes, which have no sums of squares."""
    return bool(encoding.levels) and not encoding.imputer


def _divisors(encoding: Encoding, clusters: Moments) -> Floats:
    space, count = encoding.space, len(encoding.numeric)
    if _by_codes(encoding):
        return np.append(
            space.scale[:count], encoding.scaling(clusters.pooled(), False).scale[count:]
        )
    return space.scale if space.basis is None else np.ones(space.width)


def _spans(means: Floats) -> Floats:
    """Each column's range over the clusters, or infinity where only rounding tells them apart."""
    spans = np.ptp(means, axis=0)
    return np.where(spans > 1e-14 * np.abs(means).max(axis=0), spans, np.inf)
