"""Factors between SI and the units at the edges, and the array types used throughout."""

import numpy as np
from numpy.typing import NDArray

FOOT_M = 0.3048
NAUTICAL_MILE_M = 1852.0
KNOT_MPS = NAUTICAL_MILE_M / 3600
DAY_S = 86_400

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]
