"""A small model of the real ratings' values: biases, and a few factors of what those leave unexplained."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.support.arrays import Counts, Floats

FACTORS = 5
ROUNDS = 15
FIRST_NOISE, FIRST_PRIOR, FIRST_SPREAD = 0.5, 0.2, 0.3  # where the search starts, for ratings with a variance of 1
LEAST_NOISE = 0.01
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class RatingFactors:
    """A prediction is the item's mean rating, plus the product of the user's row and the item's.

    The squared distance of two users' rows is the mean squared gap between their predictions, with an item counted
    once for each of its ratings, in units of the noise's variance.
    """

    item_means: Floats
    users: Floats
    items: Floats

    @classmethod
    def of(cls, ratings: Matrix, random: np.random.Generator) -> RatingFactors:
        """By variational Bayes, which learns from the ratings how far to trust the factors, on any scale."""
        mean, deviation = ratings.values.mean(), max(float(ratings.values.std()), TINY)
        rated, scores = ratings.sparse(), ratings.sparse((ratings.values - mean) / deviation)
        of_users, of_items = (_Posterior.initial(count, random) for count in ratings.shape)
        noise = FIRST_NOISE
        for _ in range(ROUNDS):
            of_users, noise = of_users.updated(rated, scores, of_items, noise)
            of_items, noise = of_items.updated(rated.T, scores.T, of_users, noise)
        items, _ = of_items.regressors()
        # The same products, on axes along which the items spread alike.
        weighted = items * np.sqrt(ratings.item_counts / len(ratings))[:, None]
        _, spreads, axes = np.linalg.svd(weighted, full_matrices=False)
        units = np.maximum(spreads, TINY) / np.sqrt(noise)
        item_means = mean + deviation * of_items.means[:, 0]
        return cls(item_means, of_users.means @ axes.T * units, items @ axes.T * (deviation / units))

    def of_groups(self, groups: Counts, activity: Counts) -> RatingFactors:
        """With a row for each group: the mean of its members', each counted once for each of their ratings."""
        sums = np.column_stack([np.bincount(groups, axis * activity) for axis in self.users.T])
        return replace(self, users=sums / np.maximum(np.bincount(groups, activity), 1)[:, None])

    def predict(self, pairs: Matrix) -> Floats:
        values = self.item_means[pairs.items]
        for users, items in zip(self.users.T, self.items.T, strict=True):
            values += users[pairs.users] * items[pairs.items]
        return values


@dataclass(frozen=True, eq=False)
class _Posterior:
    """A normal distribution for each user, or each item, over its bias and then its factors."""

    means: Floats
    covariances: Floats
    prior: Floats  # the variance of each, over all of them

    @classmethod
    def initial(cls, count: int, random: np.random.Generator) -> _Posterior:
        width = 1 + FACTORS
        means = random.normal(0, FIRST_SPREAD, (count, width)) * (np.arange(width) > 0)
        return cls(means, np.zeros((count, width, width)), np.full(width, FIRST_PRIOR))

    def regressors(self) -> tuple[Floats, Floats]:
        """What the other side multiplies, in which a 1 stands for the bias, and its expected outer products."""
        means, covariances = self.means.copy(), self.covariances.copy()
        means[:, 0], covariances[:, 0], covariances[:, :, 0] = 1, 0, 0
        return means, covariances + means[:, :, None] * means[:, None, :]

    def updated(self, rated: Any, scores: Any, other: _Posterior, noise: float) -> tuple[_Posterior, float]:
        """Given the other side, whose entries are the columns. The variance of the noise is updated too."""
        known, squares = other.regressors()
        biases = other.means[:, :1]
        grams = (rated @ squares.reshape(len(known), -1)).reshape(self.covariances.shape)
        pulls = scores @ known - rated @ (biases * known)
        covariances = np.linalg.inv(grams / noise + np.diag(1 / self.prior))
        means = np.einsum("nij,nj->ni", covariances, pulls) / noise
        moments = covariances + means[:, :, None] * means[:, None, :]
        to_explain = scores.data @ scores.data - 2 * (scores @ biases).sum() + (rated @ biases**2).sum()
        unexplained = to_explain - 2 * np.vdot(means, pulls) + np.vdot(grams, moments)
        prior = moments[grams[:, 0, 0] > 0].mean(axis=0).diagonal()
        return _Posterior(means, covariances, prior), max(unexplained / rated.nnz, LEAST_NOISE)
