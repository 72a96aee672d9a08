"""What the two engines have in common."""

import threading
from dataclasses import dataclass, field
from typing import Protocol

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.engines.algorithms import Algorithm

METRICS = ("mae", "rmse", "asymm", "hlu", "ndcg", "kendall", "spearman", "avgp")


@dataclass(frozen=True, eq=False)
class Problem:
    """A split on a scale that PREA can take: `low` and `high` are whole and positive."""

    train: Matrix
    test: Matrix
    low: int
    high: int


@dataclass(frozen=True)
class Outcome:
    predictions: Floats  # in the order of `Problem.test`; NaN where the recommender gave none
    metrics: dict[str, float] = field(default_factory=dict)  # those that the engine worked out itself
    fallbacks: int | None = None  # predictions made without evidence, where the engine can tell
    rounds: int | None = None
    fit_seconds: float = 0.0
    notes: tuple[str, ...] = ()
    evaluate_seconds: float | None = None  # predicting and measuring alone, where a run also writes and reads files


class Undefined(Exception):
    """The algorithm has no result on these ratings: PREA would hang, crash or mislead. The text says why."""


class Engine(Protocol):
    """Engines hold no Java object, so that they can be sent to a cluster's workers."""

    @property
    def name(self) -> str: ...

    def identity(self) -> dict[str, str]:
        """What a result records about the engine, beside its name."""

    def check(self, algorithm: Algorithm) -> list[str]:
        """Raise InputError if this engine cannot run the algorithm; otherwise give any warnings about it."""

    def run(self, problem: Problem, algorithm: Algorithm, seed: int, stop: threading.Event | None) -> Outcome:
        """Fit and predict, drawing from `java.util.Random(seed)`. Raises Undefined or EngineError."""
