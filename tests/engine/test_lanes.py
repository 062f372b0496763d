"""The compiled form of each function on lanes agrees with its numpy form."""

import numba
import numpy as np
import pytest

from pcakm.engine.kernels.lanes import (
    LANES,
    equal,
    first,
    less,
    load,
    repeat,
    store,
    total,
    where,
)


def mix(values, labels, out):
    summed = 0.0
    for start in range(0, len(values), LANES):
        x, label = load(values, start), load(labels, start)
        flags = less(x, 0.25) & ~equal(label, 1.0)
        mixed = where(flags, (2.0 - x) * x / (x + repeat(3.0)), label)
        store(out, start, mixed)
        store(labels, start, label + 1.0)
        summed += total(x) + (first(flags) if flags else 0)
    return summed


compiled = numba.njit(mix)


@pytest.mark.parametrize("rows", [1, LANES - 1, LANES, 3 * LANES + 5])
def test_both_forms_agree_and_stay_inside_their_arrays(rows):
    values, outcomes = np.random.default_rng(rows).random(rows + LANES), []
    for form in mix, compiled:
        labels, out = np.arange(rows + LANES, dtype=np.int16) % 3, np.full(rows + LANES, 7.0)
        outcomes.append([form(values[:rows], labels[:rows], out[:rows]), *labels, *out])
    np.testing.assert_allclose(*outcomes, rtol=1e-14)
    assert (out[rows:] == 7).all()
