"""Models that are no more than arrays, whichever engine learnt them. They need no JVM, and are saved as they are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.engines.interface import Block, Factors, Model, Predictions, Request, Stop, user_blocks
from preabridge.engines.sparse import rows_of
from preabridge.support.arrays import Floats, Indices
from preabridge.support.cores import on_own_cores

PANEL_ITEMS = 256  # so many columns of a table of weights stay in the processor's cache while every user is scored


@dataclass(frozen=True)
class Popularity(Model):
    """An item's score is the number of its ratings."""

    ratings: Matrix
    rounds: int | None = None
    fit_seconds: float = 0.0

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        return Predictions(self.ratings.item_counts[pairs.items].astype(np.float64))

    def blocks(self, request: Request, stop: Stop = None) -> Iterator[Block]:
        users, items, counts = request.users, request.items, self.ratings.item_counts.astype(np.float64)
        return (Block(some, items, np.tile(counts, (len(some), 1))) for some in user_blocks(users, len(items), stop))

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
    weights: Floats | Matrix  # rated item x scored item, as a whole table or a sparse one
    rounds: int | None = None
    fit_seconds: float = 0.0

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        values = np.empty(len(pairs))
        for block in self._scores(np.flatnonzero(pairs.user_counts).astype(np.int32), stop):
            own = np.arange(pairs.starts[block.users[0]], pairs.starts[block.users[-1] + 1])
            own = own[(block.items[0] <= pairs.items[own]) & (pairs.items[own] <= block.items[-1])]
            rows, columns = np.searchsorted(block.users, pairs.users[own]), pairs.items[own] - block.items[0]
            values[own] = block.scores[rows, columns]
        return Predictions(values)

    def blocks(self, request: Request, stop: Stop = None) -> Iterator[Block]:
        return self._scores(request.users, stop)

    def _scores(self, users: Indices, stop: Stop) -> Iterator[Block]:
        from preabridge.engines.item_kernels import dense_product, sparse_product

        def scored(part: tuple[Indices, Indices]) -> Block:
            block = Block(*part, np.zeros((len(part[0]), len(part[1]))))
            if isinstance(self.weights, Matrix):
                sparse_product(rows_of(self.ratings), rows_of(self.weights), block.users, block.scores)
            else:
                dense_product(rows_of(self.ratings), self.weights, block.users, block.items[0], block.scores)
            return block

        items = np.arange(self.ratings.shape[1], dtype=np.int32)
        width = len(items) if isinstance(self.weights, Matrix) else PANEL_ITEMS
        panels = np.split(items, range(width, len(items), width))
        return on_own_cores(scored, ((some, panel) for panel in panels for some in user_blocks(users, width, stop)))

    def for_users(self, ratings: Matrix) -> Model:
        return replace(self, ratings=ratings)

    def learnt(self) -> dict[str, Floats]:
        if isinstance(weights := self.weights, Matrix):
            return {"weighted_pairs": weights.pairs().astype(np.float64), "pair_weights": weights.values}
        return {"item_weights": weights}


def restored(train: Matrix, arrays: Mapping[str, Floats]) -> Model:
    """The model whose `learnt` gave these arrays. Raises ValueError or KeyError if they do not fit the ratings."""
    users, items = train.shape
    if not all(array.dtype == np.float64 and np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("what was learnt is not all finite numbers")
    if "item_weights" in arrays:
        if arrays["item_weights"].shape != (items, items):
            raise ValueError("the weights do not match the items")
        return ItemWeights(train, arrays["item_weights"])
    if "pair_weights" in arrays:
        pairs, weights = arrays["weighted_pairs"], arrays["pair_weights"]
        if not pairs.shape == weights.shape == (pairs.size,) or ((pairs < 0) | (pairs >= items**2)).any():
            raise ValueError("the weights do not match the items")
        return ItemWeights(train, Matrix.of(*np.divmod(pairs.astype(np.int64), items), weights, (items, items)))
    factors = Factors(arrays["user_factors"], arrays["item_factors"], arrays["offset"].item())
    width = factors.users.shape[-1]
    if (factors.users.shape, factors.items.shape) != ((users, width), (items, width)):
        raise ValueError("the factors do not match the users and items")
    return FactorModel(factors)
