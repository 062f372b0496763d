"""Kaiser's varimax rotation."""

import numpy as np

from pcakm.components.pca import leading_signs
from pcakm.engine.arrays import Floats
from pcakm.engine.threads import serial_blas

_SETTLED = 1e-7  # the gradient's length; below it, rounding hides any gain in the criterion
_MOST_STEPS = 5000


def varimax(loadings: Floats) -> Floats:
    """The rotated loadings. Each variable counts alike, which is Kaiser's normalisation."""
    from statsmodels.multivariate.factor_rotation import rotate_factors

    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    # The criterion is a sum over the variables, so this makes its gradient independent of them.
    unit = loadings / np.where(lengths > 0, lengths, 1) / len(loadings) ** 0.25
    with serial_blas(), np.errstate(divide="ignore"):  # it logs a gradient that may be zero
        turn = rotate_factors(unit, "varimax", tol=_SETTLED, max_tries=_MOST_STEPS)[1]
    rotated = loadings @ turn
    return rotated * leading_signs(rotated)
