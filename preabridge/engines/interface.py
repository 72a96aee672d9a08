"""What a fit is given, and the model that it gives."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix

Stop = threading.Event | None


@dataclass(frozen=True, eq=False)
class Problem:
    """Training ratings on a scale that PREA can take: `low` and `high` are whole and positive."""

    train: Matrix
    held_out: Matrix  # PREA loads these too and then removes them, which changes the order of training. May be empty
    low: int
    high: int


@dataclass(frozen=True)
class Predictions:
    values: Floats  # in the order of the pairs; NaN where the model has none
    fallbacks: int | None = None  # those made without evidence, where the model can tell
    notes: tuple[str, ...] = ()
    by_getter: Mapping[str, float] = field(default_factory=dict)  # the original's own metrics of the held-out ratings


class Undefined(Exception):
    """The algorithm has no result on these ratings: PREA would hang, crash or mislead. The text says why."""


class Model(Protocol):
    """A fitted recommender, in the indices of the ratings that it was fitted on."""

    @property
    def rounds(self) -> int | None: ...

    @property
    def fit_seconds(self) -> float: ...

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        """No prediction of an engine's depends on which other pairs are asked for. Raises Undefined or EngineError."""
