"""Models that are no more than arrays, whichever engine learnt them. They need no JVM, and are saved as they are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.engines.interface import Block, Factors, Model, Predictions, Stop, user_blocks
from preabridge.support.arrays import Floats, Indices


@dataclass(frozen=True)
class Popularity(Model):
    """An item's score is the number of its ratings."""

    ratings: Matrix
    rounds: int | None = None
    fit_seconds: float = 0.0

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        return Predictions(self.ratings.item_counts[pairs.items].astype(np.float64))

    def blocks(self, users: Indices, shape: tuple[int, int], stop: Stop = None) -> Iterator[Block]:
        items, counts = np.arange(shape[1], dtype=np.int32), self.ratings.item_counts.astype(np.float64)
        return (Block(some, items, np.tile(counts, (len(some), 1))) for some in user_blocks(users, shape[1], stop))

    def for_users(self, ratings: Matrix) -> Model:
        return self


@dataclass(frozen=True)
class FactorModel(Model):
    of: Factors
    rounds: int | None = None
    fit_seconds: float = 0.0

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        products = np.zeros(len(pairs))
        # Factor by factor, as both engines add them up, so that the last bit is theirs too.
        for users, items in zip(self.of.users.T, self.of.items.T, strict=True):
            products += users[pairs.users] * items[pairs.items]
        return Predictions(self.of.offset + products)

    def factors(self) -> Factors:
        return self.of


@dataclass(frozen=True)
class ItemWeights(Model):
    """An item's score is the sum of its weights from the items that the user rated, times those ratings' values."""

    ratings: Matrix
    weights: Floats  # rated item x scored item
    rounds: int | None = None
    fit_seconds: float = 0.0

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        values = np.empty(len(pairs))
        for user in np.flatnonzero(pairs.user_counts):
            own = slice(*pairs.starts[user : user + 2])
            values[own] = self._scores(pairs.users[own][:1])[0, pairs.items[own]]
        return Predictions(values)

    def blocks(self, users: Indices, shape: tuple[int, int], stop: Stop = None) -> Iterator[Block]:
        items = np.arange(shape[1], dtype=np.int32)
        return (Block(some, items, self._scores(some)) for some in user_blocks(users, shape[1], stop))

    def for_users(self, ratings: Matrix) -> Model:
        return replace(self, ratings=ratings)

    def learnt(self) -> dict[str, Floats]:
        return {"item_weights": self.weights}

    def _scores(self, users: Indices) -> Floats:
        rated = self.ratings.rows(users)
        return np.asarray(rated.sparse(rated.values) @ self.weights)


def restored(train: Matrix, arrays: Mapping[str, Floats]) -> Model:
    """The model whose `learnt` gave these arrays. Raises ValueError or KeyError if they do not fit the ratings."""
    users, items = train.shape
    if not all(array.dtype == np.float64 and np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("what was learnt is not all finite numbers")
    if "item_weights" in arrays:
        if arrays["item_weights"].shape != (items, items):
            raise ValueError("the weights do not match the items")
        return ItemWeights(train, arrays["item_weights"])
    factors = Factors(arrays["user_factors"], arrays["item_factors"], arrays["offset"].item())
    width = factors.users.shape[-1]
    if (factors.users.shape, factors.items.shape) != ((users, width), (items, width)):
        raise ValueError("the factors do not match the users and items")
    return FactorModel(factors)
