"""What a fit is given, and the model that it gives."""

from __future__ import annotations

import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass, field

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.support.arrays import Floats, Indices

Stop = threading.Event | None

NO_ITEM = -1
NO_EVIDENCE = -sys.float_info.max  # as in Problem.java. In a model with factors, a row of zeros says the same
BLOCK_CELLS = 1 << 19  # scores are made this many at a time
REVIEWED_RATINGS = 2000


@dataclass(frozen=True, eq=False)
class Problem:
    """Training ratings on a scale that PREA can take: `low` and `high` are whole and positive."""

    train: Matrix
    held_out: Matrix  # PREA loads these too and then removes them, which changes the order of training. May be empty
    low: int
    high: int
    bare: bool = False  # whether predictions are left to be mended: not clamped, and NO_EVIDENCE in place of a guess

    def reviewed_pairs(self) -> Matrix:
        """Those by whose predictions a fit is judged: the held-out pairs, or else a sample of the training ratings."""
        if len(self.held_out):
            return self.held_out
        return self.train.where(np.arange(len(self.train)) % (len(self.train) // REVIEWED_RATINGS + 1) == 0)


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
    added: int = 0  # so many last columns were not learnt, but give the scores for which there is no evidence


@dataclass(frozen=True, eq=False)
class Lists:
    """A row for each user, the best item first. A list that is short ends in NO_ITEM."""

    items: Indices
    scores: Floats


@dataclass(frozen=True, eq=False)
class Request:
    """For a list of this length for each of these users, who ascend, without the pairs of `left_out`."""

    users: Indices
    left_out: Matrix
    length: int

    @property
    def items(self) -> Indices:
        return np.arange(self.left_out.shape[1], dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Block:
    users: Indices
    items: Indices
    scores: Floats  # users x items

    @property
    def weighed(self) -> int:
        """How many pairs it accounts for."""
        return self.scores.size

    def sums(self, by_user: Floats, by_item: Floats) -> Floats:
        """One for each of its scores."""
        return by_user[self.users, None] + by_item[self.items]


@dataclass(frozen=True, eq=False)
class Candidates(Block):
    """What remains of a block without the pairs that cannot enter a list. Each score has its own user and item."""

    out_of: int

    @property
    def weighed(self) -> int:
        return self.out_of

    def sums(self, by_user: Floats, by_item: Floats) -> Floats:
        return by_user[self.users] + by_item[self.items]


def check_stop(stop: Stop) -> None:
    if stop is not None and stop.is_set():
        raise CancelledError


def user_blocks(users: Indices, items: int, stop: Stop) -> Iterator[Indices]:
    size = max(BLOCK_CELLS // items, 1)
    for first in range(0, len(users), size):
        check_stop(stop)
        yield users[first : first + size]


class Model(ABC):
    """A fitted recommender, in the indices of the ratings that it was fitted on. Only `predict` must be written."""

    rounds: int | None
    fit_seconds: float
    is_clamped = False  # whether users get its predictions clamped to the scale. Those that it gives here are not

    @abstractmethod
    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        """No prediction of an engine's depends on which other pairs are asked for. Raises Undefined or EngineError."""

    def blocks(self, request: Request, stop: Stop = None) -> Iterator[Block]:
        """The users' predictions for every item, in any order. Those that cannot enter a list may be left out."""
        items, shape = request.items, request.left_out.shape
        for some in user_blocks(request.users, len(items), stop):
            pairs = Matrix(
                np.repeat(some, len(items)), np.tile(items, len(some)), np.ones(len(some) * len(items)), shape
            )
            yield Block(some, items, self.predict(pairs, stop).values.reshape(len(some), len(items)))

    def own_lists(self, users: Indices, left_out: Matrix, length: int) -> Lists | None:
        """Where it makes its lists itself, and not by its scores."""
        return None

    def notes_on_lists(self, length: int) -> tuple[str, ...]:
        """What a reader must know about its own lists of this length."""
        return ()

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
