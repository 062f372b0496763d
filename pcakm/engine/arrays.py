"""The types of the arrays that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Labels = NDArray[np.int16]  # k-means keeps several sets at once, and k is at most 2,000
Mask = NDArray[np.bool_]
