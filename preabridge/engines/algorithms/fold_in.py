"""Folding in: a new user's factors, by the algorithm's own objective with the items' factors held still."""

from collections.abc import Callable

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.engines.interface import Factors
from preabridge.parameters import Values

NMF_ROUNDS = 200
TINY = 1e-9
BPMF_NOISE_PRECISION = 2.0  # PREA's


def each_user(factors: Factors, ratings: Matrix, solve: Callable[[Floats, Floats], Floats]) -> Floats:
    """`solve` is given the factors of the items that a user rated, and the ratings less the offset."""
    users = np.zeros((ratings.shape[0], factors.items.shape[1]))
    for user in np.flatnonzero(ratings.user_counts):
        own = slice(*ratings.starts[user : user + 2])
        users[user] = solve(factors.items[ratings.items[own]], ratings.values[own] - factors.offset)
    return users


def _ridge(factors: Factors, ratings: Matrix, penalty_per_rating: float) -> Floats:
    def solve(items: Floats, values: Floats) -> Floats:
        gram = items.T @ items + penalty_per_rating * len(values) * np.eye(items.shape[1])
        return np.asarray(np.linalg.lstsq(gram, items.T @ values)[0], np.float64)

    return each_user(factors, ratings, solve)


def regsvd(factors: Factors, ratings: Matrix, values: Values) -> Floats:
    return _ridge(factors, ratings, values["regulariser"])


def pmf(factors: Factors, ratings: Matrix, values: Values) -> Floats:
    """PREA's gradient counts the error twice and the penalty once."""
    return _ridge(factors, ratings, values["regulariser"] / 2)


def nmf(factors: Factors, ratings: Matrix, values: Values) -> Floats:
    def solve(items: Floats, stars: Floats) -> Floats:
        gram, wanted = items.T @ items, np.maximum(items.T @ stars - values["regulariser"], TINY)
        user: Floats = factors.users.mean(axis=0)
        for _ in range(NMF_ROUNDS):
            user = user * wanted / (gram @ user + TINY)
        return user

    return each_user(factors, ratings, solve)


def bpmf(factors: Factors, ratings: Matrix, values: Values) -> Floats:
    """The posterior mean, where the prior is the normal distribution of the known users' factors."""
    known = factors.users[factors.users.any(axis=1)]
    mean, spread = known.mean(axis=0), np.atleast_2d(np.cov(known.T, bias=True))

    def solve(items: Floats, stars: Floats) -> Floats:
        gain = BPMF_NOISE_PRECISION * spread @ items.T
        return np.asarray(mean + np.linalg.solve(np.eye(len(mean)) + gain @ items, gain @ (stars - items @ mean)))

    return each_user(factors, ratings, solve)
