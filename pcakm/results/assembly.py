"""Turns a fit into the fields that every clustering result shares."""

from dataclasses import replace
from typing import Any

import numpy as np

from pcakm.engine.arrays import Floats, Ints
from pcakm.engine.space import Space
from pcakm.mixture.model import Mixture
from pcakm.results.fitted import Fitted, Labeller
from pcakm.results.model import Model
from pcakm.results.sums import split_squares
from pcakm.table.table import Table


def shared_fields(
    table: Table,
    space: Space,
    centres: Floats,
    mixture: Mixture | None = None,
    labels: Ints | None = None,
) -> dict[str, Any]:
    """Measure the clusters in one pass, and number them: largest first, ties by centre.

    Given `labels` keep their own numbering.
    """
    model = Model(table.recipe, space, centres, np.arange(len(centres)), mixture)
    fitted = Fitted(table, Labeller(model, labels))
    clusters, projected = fitted.cluster_moments()
    if projected is None:
        within, between = split_squares(clusters, space.scale, table.intake.weight_unit)
    else:
        within, between = split_squares(projected, np.ones(space.width), table.intake.weight_unit)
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


def _spans(means: Floats) -> Floats:
    """Each column's range over the clusters, or infinity where only rounding tells them apart."""
    spans = np.ptp(means, axis=0)
    return np.where(spans > 1e-14 * np.abs(means).max(axis=0), spans, np.inf)
