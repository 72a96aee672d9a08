"""The baseline predictor: the global mean, plus a bias for the user and one for the item."""

from dataclasses import dataclass

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.support.arrays import Floats
from preabridge.support.cache import kept_with_first_argument

DAMPING = 5  # each bias is pulled towards 0 as if by this many average ratings
ROUNDS = 5


@dataclass(frozen=True, eq=False)
class Biases:
    mean: float
    users: Floats
    items: Floats

    def predict(self, pairs: Matrix) -> Floats:
        return self.mean + self.users[pairs.users] + self.items[pairs.items]

    def predict_left_out(self, fitted: Matrix) -> Floats:
        """For the ratings that were fitted: each one's prediction, with its own pull on the biases undone."""
        predictions = self.predict(fitted)
        others = (fitted.user_counts[fitted.users] - 1, fitted.item_counts[fitted.items] - 1)
        pull = 1 / (others[0] + DAMPING) + 1 / (others[1] + DAMPING)
        return np.asarray(predictions - pull * (fitted.values - predictions))


def overall_mean(ratings: Matrix, scale: Scale) -> float:
    return float(ratings.values.mean()) if len(ratings) else (scale.minimum + scale.maximum) / 2


@kept_with_first_argument
def fit_biases(ratings: Matrix, scale: Scale) -> Biases:
    """By alternating least squares."""
    mean = overall_mean(ratings, scale)
    centred = ratings.values - mean
    users, items = np.zeros(ratings.shape[0]), np.zeros(ratings.shape[1])
    for _ in range(ROUNDS):
        items[:] = np.bincount(ratings.items, centred - users[ratings.users], len(items))
        items /= ratings.item_counts + DAMPING
        users[:] = np.bincount(ratings.users, centred - items[ratings.items], len(users))
        users /= ratings.user_counts + DAMPING
    return Biases(mean, users, items)
