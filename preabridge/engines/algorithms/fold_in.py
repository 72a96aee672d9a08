"""Folding in: solving for each new user's factors, with the items' factors held still."""

from collections.abc import Iterator

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.engines.interface import Factors
from preabridge.support.arrays import Floats


def each_user(factors: Factors, ratings: Matrix) -> Iterator[tuple[Floats, Floats]]:
    """The factors of the items that a user rated, and those ratings less the offset."""
    for first, end in zip(ratings.starts[:-1], ratings.starts[1:], strict=True):
        yield factors.items[ratings.items[first:end]], ratings.values[first:end] - factors.offset


def ridge(factors: Factors, ratings: Matrix, penalty_per_rating: float) -> Floats:
    users, identity = [], np.eye(factors.items.shape[1])
    for items, values in each_user(factors, ratings):
        gram = items.T @ items + penalty_per_rating * len(values) * identity
        users.append(np.linalg.lstsq(gram, items.T @ values)[0])
    return np.array(users)
