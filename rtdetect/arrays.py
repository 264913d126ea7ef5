"""Names for the array types and casts that many modules use."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Vector = NDArray[np.float32]

F = np.float32  # kernels wrap their constants in this, or numba would compute in float64
U = np.uint64  # and their indices in this, or the test for negative ones would stop vectorisation
WHOLE = 256  # the sum of a pixel's weights, so that a weighted sum of bytes fits in 16 bits
