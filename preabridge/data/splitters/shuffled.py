"""Splitting each user's ratings at random, as the thesis does."""

import numpy as np

from preabridge.arrays import Counts, Mask, round_half_away
from preabridge.data.matrix import Matrix
from preabridge.parameters import Values
from preabridge.seeds import stream


class AtRandom:
    parameters = ()

    def tested(self, ratings: Matrix, train_ratio: float, values: Values, seed: int) -> Mask:
        place = shuffled_positions(ratings, seed) - ratings.starts[ratings.users]
        return place >= round_half_away(train_ratio * ratings.user_counts)[ratings.users]

    def describe(self, train_ratio: float, values: Values) -> str:
        return f"{train_ratio * 100:g}% of each user's ratings for training"


def shuffled_positions(ratings: Matrix, seed: int) -> Counts:
    """A random permutation of the ratings' positions that keeps each within its user's stretch."""
    size = len(ratings)
    order = np.argsort(ratings.users.astype(np.int64) * size + stream(seed, "split").permutation(size))
    positions = np.empty(size, np.int64)
    positions[order] = np.arange(size)
    return positions
