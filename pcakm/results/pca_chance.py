"""What a table's components would be if its variables were independent."""

from dataclasses import replace

import numpy as np

from pcakm.components.pca import Components, components_in
from pcakm.components.retention import Independence, level_spectrum
from pcakm.engine.moments import Moments
from pcakm.engine.rows import Block
from pcakm.table.prepared import Prepared
from pcakm.table.table import Table


def independence(table: Table, moments: Moments, found: Components) -> Independence:
    """The null of the parallel analysis of `found`, the components of the table's features."""
    encoding, scales = table.encoding, found.space.scale
    inflation = np.ones(len(found.singular_values))
    if table.intake.gaps and encoding.imputer:
        # Filling a gap from the other variables ties them together, even if they are independent.
        # Filling it with the mean does not, so chance is judged on the table filled that way.
        by_means = replace(encoding.imputer, loadings=np.empty((encoding.width, 0)))
        plain = Prepared.of(replace(table, encoding=replace(encoding, imputer=by_means)))
        moments, origin = plain.moments, plain.moments.means[0]
        space = replace(found.space, origin=origin, basis=None)
        own = components_in(space, plain.rows, moments).singular_values[: len(inflation)]
        np.divide(found.singular_values**2, own**2, out=inflation, where=own > 0)
    variances = moments.squares[0] / scales**2 / (moments.masses[0] - (not encoding.levels))
    places = [encoding.owners == n for n in range(len(encoding.numeric), len(encoding.variables))]
    shares = [moments.means[0, own] for own in places]
    spectra = [
        level_spectrum(moments.means[0, own], scales[own], variances[own].sum()) for own in places
    ]
    rows = float(moments.masses[0])
    if not table.intake.counts:  # Kish's effective sample size: unequal weights add noise
        rows = rows**2 / sum(table.map_values(_squared_weights))
    return Independence(rows, variances[: len(encoding.numeric)], shares, spectra, inflation)


def _squared_weights(block: Block) -> float:
    return float(block.weights @ block.weights)
