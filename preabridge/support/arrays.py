"""Array types, and the thesis's rounding."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Counts = NDArray[np.int64]
Mask = NDArray[np.bool_]


def round_half_away(values: ArrayLike) -> Counts:
    """MATLAB's `round`: halves go away from zero. A value within 1e-9 of a half is a half."""
    numbers = np.asarray(values, dtype=np.float64)
    return np.asarray(np.copysign(np.floor(np.abs(numbers) + (0.5 + 1e-9)), numbers), dtype=np.int64)
