"""The splits of MovieLens 100K in PREABRIDGE_TEST_DATA, on which PREA's numbers were recorded."""

from functools import cache

import pandas as pd

from preabridge.data.matrix import Matrix
from preabridge.engines.interface import Problem

SHAPE = (943, 1682)


@cache
def reference_problem(shared, training):
    def matrix(name):
        frame = pd.read_csv(shared / "reference" / f"{name}.csv")
        return Matrix.of(frame["user"] - 1, frame["item"] - 1, frame["rating"], SHAPE)

    train = Matrix.of([], [], [], SHAPE) if training == "empty" else matrix(f"train-{training}")
    return Problem(train, matrix("test"), 1, 5)
