"""A truncated SVD of a sparse matrix, and its estimates of single entries."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.threads import one_blas_thread

RANKS = (4, 12, 40)


@dataclass(frozen=True, eq=False)
class Factors:
    users: Floats  # factors x users
    strengths: Floats
    items: Floats  # factors x items

    @classmethod
    def of(cls, entries: Matrix) -> "Factors":
        from scipy.sparse import csr_array
        from sklearn.utils.extmath import randomized_svd

        sparse = csr_array((entries.values, entries.items, entries.starts), entries.shape)
        with one_blas_thread():
            left, strengths, right = randomized_svd(sparse, min(max(RANKS), *entries.shape), random_state=0)
        return cls(np.ascontiguousarray(left.T), strengths, np.ascontiguousarray(right))

    def estimates(self, entries: Matrix) -> Iterator[Floats]:
        """At each of RANKS, the estimate of each entry, less what its own value put there."""
        estimate, user_leverage, item_leverage = np.zeros((3, len(entries)))
        for start, stop in zip((0, *RANKS), RANKS, strict=False):
            for factor in range(start, min(stop, len(self.strengths))):
                of_user, of_item = self.users[factor][entries.users], self.items[factor][entries.items]
                estimate += self.strengths[factor] * of_user * of_item
                user_leverage += of_user**2
                item_leverage += of_item**2
            yield estimate - entries.values * (user_leverage + item_leverage - user_leverage * item_leverage)


def who_rates_what(ratings: Matrix) -> Matrix:
    """Each rating as 1 / sqrt(its user's count x its item's), so that the busiest do not own the factors."""
    return ratings.with_values(1 / np.sqrt(ratings.user_counts[ratings.users] * ratings.item_counts[ratings.items]))
