"""How the kernels hold a mixture. Parameters, their factors and the E-step's sums are *points*.

For component `c` of a point:

    point[c, OWN, MASS]         its proportion; the row's other entries are named below
    point[c, MEAN, a]           its mean in column `a`
    point[c, VARIANCE, a]       its variance there
    point[c, LEVEL, l]          the probability of level `l`, counting through the category columns
    point[c, CROSS + a, b]      its covariance of column `a` with an earlier column `b`
    point[c, CROSS + p + a, b]  coordinate `b` of its axis `a`, where there are `p` columns

Only models that need the last two parts have them.
"""

from typing import NamedTuple

OWN, MEAN, VARIANCE, LEVEL, CROSS = range(5)
MASS, VOLUME, TAIL = range(3)  # in parameters. The tail is one over the degrees of freedom
# In sums: the mass times t's weights, and the mass of the rows for which it is the likeliest.
SCALED, MODAL = 1, 2
# In the first component's sums: totals, and two derivatives in the degrees of freedom.
LOGLIK, CLASSIFIED, ENTROPY, SLOPE, CURVATURE = range(3, 8)
OWN_ENTRIES = 8

IDENTITY, EQUAL, VARYING = range(3)  # mclust's letters I, E and V
SOUND, SPARSE, CONSTANT, FLAT = range(4)  # how a point can fail
COLD = 12  # rounds of an M-step with no earlier answer; Jacobi's method needs under ten


class Form(NamedTuple):
    """What is fitted."""

    width: int  # numeric columns
    volume: int
    shape: int
    orientation: int
    free_tail: bool  # whether the degrees of freedom are estimated
    shrinkage: float  # in rows
    fewest: float  # the rows that a component needs
