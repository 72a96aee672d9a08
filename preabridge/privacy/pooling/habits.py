"""Which items go together in the real ratings, and thinning the groups' rows so that they tell the same."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.privacy.factors import Factors
from preabridge.support.arrays import Floats

FACTORS_PER_ROOT = 0.4  # of the number of users, since more rows can carry more. `Factors` has at most 40
DAMPING = 0.25  # a row is divided by this power of its length, so that the busiest users do not own the factors
SHRINKAGE = 0.9  # below 1, so that there are items to spare
ROUNDS = 4
FEWEST = 3  # so that no user and no item vanishes
TINY = 1e-4  # a shorter row or a weaker axis is rounding, which must not be magnified


@dataclass(frozen=True, eq=False)
class InteractionFactors:
    """The leading singular vectors of who rated what, times their singular values.

    The users' rows are cut to one length and then spread alike on each axis, since a weak axis can tell an attribute.
    """

    users: Floats
    items: Floats

    @classmethod
    def of(cls, ratings: Matrix) -> InteractionFactors:
        lengths = np.maximum(ratings.user_counts, 1) / ratings.user_counts.mean()
        factors = Factors.of(ratings.with_values((lengths**-DAMPING)[ratings.users]))
        leading = slice(math.ceil(FACTORS_PER_ROOT * math.sqrt(ratings.shape[0])))
        users, items = (side[leading].T * factors.singular_values[leading] for side in (factors.users, factors.items))
        users = _in_units(users, np.linalg.norm(users, axis=1, keepdims=True))
        return cls(_in_units(users, users.std(axis=0)), np.ascontiguousarray(items))

    def thinned(self, rows: Matrix) -> Matrix:
        """Part of the rows, in which items go together as they really do, and not as pooling put them together.

        With Z for what is kept and W for `items`, it seeks Z'Q = SHRINKAGE x W for some Q with orthonormal columns. Z'Z
        is then a multiple of WW', plus what Q does not span. It takes the best Q and a better Z in turn.
        """
        from preabridge.privacy.pooling.kernels import keep_or_drop

        kept = np.ones(len(rows), np.bool_)
        for _ in range(ROUNDS):
            published = rows.sparse(kept)
            left, singular_values, right = np.linalg.svd(np.asarray(published @ self.items), full_matrices=False)
            loadings = (left * (singular_values > TINY)) @ right
            keep_or_drop(rows.users, rows.items, kept, loadings, SHRINKAGE * self.items, FEWEST)
        return rows.where(kept)


def _in_units(values: Floats, units: Floats) -> Floats:
    return values / np.where(units > TINY, units, np.inf)
