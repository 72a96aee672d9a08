"""What mending adds to any of PREA's algorithms: where it has no evidence, the mean plus the biases that are known."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from preabridge.data.biases import DAMPING, Biases
from preabridge.data.matrix import Matrix
from preabridge.engines.interface import NO_EVIDENCE, Block, Factors, Model, Predictions, Request, Stop
from preabridge.engines.learnt import FactorModel
from preabridge.support.arrays import Floats, Mask


class MendedModel(Model):
    """Around a model whose predictions are bare. Its own are clamped only once they have been reviewed or ranked."""

    is_clamped = True

    def __init__(self, model: Model, biases: Biases) -> None:
        self._model, self._biases = model, biases
        self.rounds, self.fit_seconds = model.rounds, model.fit_seconds
        self._factors = (factors := model.factors()) and _with_biases(factors, biases)

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        found = self._model.predict(pairs, stop)
        if factors := self._factors:
            unfounded = _is_cold(factors.users[:, :-2])[pairs.users] | _is_cold(factors.items[:, :-2])[pairs.items]
            values = found.values.copy()
            values[unfounded] = FactorModel(factors).predict(pairs.where(unfounded)).values
        else:
            unfounded = found.values == NO_EVIDENCE
            values = np.where(unfounded, self._biases.predict(pairs), found.values)
        return Predictions(values, int(unfounded.sum()), found.notes)

    def blocks(self, request: Request, stop: Stop = None) -> Iterator[Block]:
        if self._factors:
            yield from super().blocks(request, stop)
            return
        by_user = self._biases.mean + self._biases.users
        for block in self._model.blocks(request, stop):
            guesses = block.sums(by_user, self._biases.items)
            yield replace(block, scores=np.where(block.scores == NO_EVIDENCE, guesses, block.scores))

    def factors(self) -> Factors | None:
        return self._factors

    def for_users(self, ratings: Matrix) -> Model | None:
        if (model := self._model.for_users(ratings)) is None:
            return None
        surprises = ratings.values - self._biases.mean - self._biases.items[ratings.items]
        users = np.bincount(ratings.users, surprises, ratings.shape[0]) / (ratings.user_counts + DAMPING)
        return MendedModel(model, replace(self._biases, users=users))

    def learnt(self) -> dict[str, Floats]:
        return self._model.learnt()


def _is_cold(vectors: Floats) -> Mask:
    return np.asarray(~vectors.any(axis=1))


def _with_biases(factors: Factors, biases: Biases) -> Factors:
    """Two more columns, whose product is 0 unless the user or the item is cold. So lists are as quick as before."""
    cold_users, cold_items = _is_cold(factors.users), _is_cold(factors.items)
    offset = biases.mean if cold_users.all() else factors.offset  # with no ratings, it may have none
    of_users, of_items = (biases.mean - offset + side for side in (biases.users, biases.items))
    users = np.column_stack([factors.users, cold_users, np.where(cold_users, 0, of_users)])
    return Factors(users, np.column_stack([factors.items, of_items, cold_items]), offset, added=2)
