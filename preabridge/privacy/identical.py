"""Users who publish identical rows, and the privacy that this guarantees: any attacker must guess alike for them."""

import math

import numpy as np

from preabridge.data.dataset import Split
from preabridge.data.matrix import Matrix
from preabridge.privacy.profiles import NO_RISK, profiles_of
from preabridge.support.arrays import Counts, Floats, Mask


def identical_rows(ratings: Matrix) -> Counts:
    """A number for each user, shared by those with the same items and values. They count up in order of appearance."""
    items, values, starts = ratings.items, ratings.values + 0.0, ratings.starts.tolist()  # -0.0 has other bytes
    numbers: dict[bytes, int] = {}
    rows = (items[own].tobytes() + values[own].tobytes() for own in map(slice, starts, starts[1:]))
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows], np.int64)


def first_alike(ratings: Matrix) -> Counts:
    """For each user, the first with an identical row. `folds[first_alike(published)]` keeps such users in one fold."""
    rows = identical_rows(ratings)
    return np.unique(rows, return_index=True)[1][rows]


def guaranteed_hidden(real: Split, published: Matrix, judged: Mask) -> float:
    """The share of what the judged users' profiles tell that no attacker can get from their published rows.

    That is the sum of KL(q || the mean q of those with the same row) over the sum of KL(q || the population's p).
    It is NaN where there are no categories, or the profiles tell nothing.
    """
    from scipy.sparse import csr_array, diags_array
    from scipy.special import xlogy

    if real.data.categories is None:
        return math.nan
    counts = profiles_of(real, "population").counts
    totals: Floats = counts.sum(axis=1)
    users = np.flatnonzero(judged & (totals > 0))
    if not len(users):
        return math.nan
    shares = csr_array(diags_array(1 / totals[users]) @ counts[users])
    own = xlogy(shares.data, shares.data).sum()
    told = own - xlogy(shares.sum(axis=0), counts.sum(axis=0) / totals.sum()).sum()
    if told < NO_RISK * len(users):
        return math.nan
    _, group, sizes = np.unique(identical_rows(published)[users], return_inverse=True, return_counts=True)
    if len(sizes) == len(users):
        return 0.0
    sums = (csr_array((np.ones(len(users)), (group, np.arange(len(users))))) @ shares).tocoo()
    return float(np.clip((own - xlogy(sums.data, sums.data / sizes[sums.coords[0]]).sum()) / told, 0, 1))
