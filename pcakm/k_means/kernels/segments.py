"""One step of the dynamic programme that solves k-means exactly on a line."""

import numpy as np
from numpy.typing import NDArray

from pcakm.engine.arrays import Floats
from pcakm.engine.jit import kernel


@kernel
def add_segment(
    mass: Floats, moment: Floats, before: Floats, after: Floats, cuts: NDArray[np.int32]
) -> None:
    """Extend the best splits of each prefix of the sorted values by one more segment.

    `mass` and `moment` are running sums of weights and weighted values, from zero. `before[i]` and
    `after[i]` are the greatest between-segment sums of squares of the first i values. `cuts[i]`
    is where the last segment begins: the old place on entry, the new one on return. It never moves
    left as i or the number of segments grows, so halving the stride bounds each search.
    """
    count = len(mass) - 1
    least = 1e-15 * mass[count]  # a running sum cannot tell a lighter segment from nothing
    stride = 1
    while 2 * stride <= count:
        stride *= 2
    while stride > 0:
        for i in range(stride, count + 1, 2 * stride):
            low = max(cuts[i], cuts[i - stride])
            high = min(i - 1, cuts[i + stride]) if i + stride <= count else i - 1
            best, place = -np.inf, high
            for j in range(np.uint64(min(low, high)), np.uint64(high + 1)):
                between = before[j] + (moment[i] - moment[j]) ** 2 / max(mass[i] - mass[j], least)
                if between > best:
                    best, place = between, np.int64(j)
            after[i], cuts[i] = best, place
        stride //= 2
