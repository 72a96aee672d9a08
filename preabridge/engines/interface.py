"""What a fit is given, and the model that it gives."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from preabridge.arrays import Floats, Indices
from preabridge.data.matrix import Matrix

Stop = threading.Event | None

NO_ITEM = -1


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


@dataclass(frozen=True, eq=False)
class Factors:
    """A row for each user and each item. A score is the offset plus the product of two rows."""

    users: Floats
    items: Floats
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Lists:
    """A row for each user, the best item first. A list that is short ends in NO_ITEM."""

    items: Indices
    scores: Floats


class Model(ABC):
    """A fitted recommender, in the indices of the ratings that it was fitted on. Only `predict` must be written."""

    rounds: int | None
    fit_seconds: float

    @abstractmethod
    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        """No prediction of an engine's depends on which other pairs are asked for. Raises Undefined or EngineError."""

    def scores(self, users: Indices, items: Indices, shape: tuple[int, int], stop: Stop = None) -> Floats:
        """A block of predictions, users x items. Both lists ascend; `shape` is that of the ratings."""
        size = len(users) * len(items)
        pairs = Matrix(np.repeat(users, len(items)), np.tile(items, len(users)), np.ones(size), shape)
        return self.predict(pairs, stop).values.reshape(len(users), len(items))

    def works_by_item(self) -> bool:
        """Whether most work goes into each item, so that a block should hold many users and few items."""
        return False

    def own_lists(self, users: Indices, left_out: Matrix, length: int) -> Lists | None:
        """Where it makes its lists itself, and not by its scores."""
        return None

    def factors(self) -> Factors | None:
        """Where its predictions are products of factors."""
        return None

    def for_users(self, ratings: Matrix) -> Model | None:
        """What it has learnt, applied to other users: the rows of `ratings`. None if that would take a new fit."""
        return None

    def learnt(self) -> dict[str, Floats]:
        """The arrays from which `learnt.restored` makes it again. With none, a saved model is fitted again."""
        if (factors := self.factors()) is None:
            return {}
        return {"user_factors": factors.users, "item_factors": factors.items, "offset": np.array(factors.offset)}
