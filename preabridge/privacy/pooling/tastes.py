"""A small model of the real ratings' values: biases, and a few factors of what those leave unexplained."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preabridge.arrays import Counts, Floats
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.privacy.biases import fit_biases

FACTORS = 5
PENALTY = 13.0  # for residuals with a deviation of 1, so that it suits any scale
ROUNDS = 8
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Tastes:
    """A prediction is the item's usual rating, plus the product of the user's row and the item's.

    The squared distance of two users' rows is the mean squared gap between their predictions, with an item counted
    once for each of its ratings, in units of the residuals' variance.
    """

    usual: Floats
    users: Floats
    items: Floats

    @classmethod
    def of(cls, ratings: Matrix, scale: Scale, random: np.random.Generator) -> Tastes:
        """By alternating least squares."""
        from scipy.sparse import csr_array

        biases = fit_biases(ratings, scale)
        residuals = ratings.values - biases.predict(ratings)
        deviation = max(float(np.sqrt(np.mean(residuals**2))), TINY)
        rated, unexplained = (
            csr_array((values, ratings.items, ratings.starts), ratings.shape)
            for values in (np.ones(len(ratings)), residuals / deviation)
        )
        items = random.normal(0, 0.1, (ratings.shape[1], FACTORS))
        for _ in range(ROUNDS):
            users = _ridge(rated, unexplained, items)
            items = _ridge(rated.T, unexplained.T, users)
        users = np.column_stack([biases.users / deviation, users])
        items = np.column_stack([np.ones(len(items)), items])
        # The same products, on axes along which the items spread alike.
        weighted = items * np.sqrt(ratings.item_counts / len(ratings))[:, None]
        _, spreads, axes = np.linalg.svd(weighted, full_matrices=False)
        spreads = np.maximum(spreads, TINY)
        return cls(biases.mean + biases.items, users @ axes.T * spreads, items @ axes.T * (deviation / spreads))

    def of_groups(self, groups: Counts, activity: Counts) -> Tastes:
        """With a row for each group: the mean of its members', each counted once for each of their ratings."""
        sums = np.column_stack([np.bincount(groups, axis * activity) for axis in self.users.T])
        return replace(self, users=sums / np.maximum(np.bincount(groups, activity), 1)[:, None])

    def predict(self, pairs: Matrix) -> Floats:
        values = self.usual[pairs.items]
        for users, items in zip(self.users.T, self.items.T, strict=True):
            values += users[pairs.users] * items[pairs.items]
        return values


def _ridge(rated: Any, values: Any, known: Floats) -> Floats:
    squares = (known[:, :, None] * known[:, None, :]).reshape(len(known), -1)
    grams = (rated @ squares).reshape(-1, FACTORS, FACTORS) + PENALTY * np.eye(FACTORS)
    return np.asarray(np.linalg.solve(grams, (values @ known)[:, :, None])[:, :, 0])
