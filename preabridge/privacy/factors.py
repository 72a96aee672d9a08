"""A truncated SVD of a sparse matrix, and its estimates of single entries."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.support.arrays import Floats
from preabridge.support.seeds import stream
from preabridge.support.threads import one_blas_thread

RANKS = (4, 12, 40)
NEGLIGIBLE = 1e-6  # of the first singular value: as another, or as the gap between two
NUDGE = 0.01


@dataclass(frozen=True, eq=False)
class Factors:
    users: Floats  # factors x users
    singular_values: Floats
    items: Floats  # factors x items

    @classmethod
    def of(cls, entries: Matrix) -> "Factors":
        """Up to max(RANKS) factors. Another processor changes only their signs and their last digits."""
        left, singular_values, right = _svd(entries)
        count = min(np.count_nonzero(singular_values > NEGLIGIBLE * singular_values[0]), max(RANKS))
        if (-np.diff(singular_values)[:count] < NEGLIGIBLE * singular_values[0]).any():
            # Factors with equal singular values may be mixed in any way, and rounding would decide how.
            nudges = stream(0, "factors").uniform(1 - NUDGE, 1 + NUDGE, len(entries))
            left, singular_values, right = _svd(entries.with_values(entries.values * nudges))
        return cls(np.ascontiguousarray(left.T[:count]), singular_values[:count], np.ascontiguousarray(right[:count]))

    def estimates(self, entries: Matrix) -> Iterator[Floats]:
        """At each of RANKS, the estimate of each entry, less what its own value put there."""
        estimate, user_leverage, item_leverage = np.zeros((3, len(entries)))
        for start, stop in zip((0, *RANKS), RANKS, strict=False):
            for factor in range(start, min(stop, len(self.singular_values))):
                of_user, of_item = self.users[factor][entries.users], self.items[factor][entries.items]
                estimate += self.singular_values[factor] * of_user * of_item
                user_leverage += of_user**2
                item_leverage += of_item**2
            yield estimate - entries.values * (user_leverage + item_leverage - user_leverage * item_leverage)


def _svd(entries: Matrix) -> tuple[Floats, Floats, Floats]:
    """With one factor to spare, to show whether the last is tied."""
    from sklearn.utils.extmath import randomized_svd

    sparse = entries.sparse(entries.values)
    with one_blas_thread():
        return tuple(randomized_svd(sparse, min(max(RANKS) + 1, *entries.shape), n_oversamples=9, random_state=0))


def who_rates_what(ratings: Matrix) -> Matrix:
    """Each rating as 1 / sqrt(its user's count x its item's), so that the busiest do not own the factors."""
    return ratings.with_values(1 / np.sqrt(ratings.user_counts[ratings.users] * ratings.item_counts[ratings.items]))
