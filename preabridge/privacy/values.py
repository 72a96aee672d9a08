"""The values that forged ratings take. A rule is given the training ratings alone, never the test set."""

from collections.abc import Callable

import numpy as np

from preabridge.data.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale

ValueRule = Callable[[Matrix, Scale, Matrix, np.random.Generator], Floats]


def uniform(train: Matrix, scale: Scale, forged: Matrix, random: np.random.Generator) -> Floats:
    return scale.nearest_step(scale.minimum + scale.step * random.integers(scale.step_count, size=len(forged)))


FORGED_VALUES: dict[str, ValueRule] = {
    "uniform": uniform,
}
