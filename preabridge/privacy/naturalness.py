"""How natural it would be for a user to have rated an item, judged from the training ratings' positions.

An item starts from its popularity. That is corrected by a small table, which compares real ratings with
items drawn by popularity alone, by the user's activity, the item's popularity and how well the two fit.
"""

import numpy as np

from preabridge.arrays import Counts, Floats
from preabridge.cache import kept_with_first_argument
from preabridge.data.matrix import Matrix
from preabridge.privacy.factors import RANKS, Factors, who_rates_what
from preabridge.seeds import stream

ACTIVITY_BINS, POPULARITY_BINS, FIT_BINS = 5, 8, 12
DRAWS = 250_000
PRIOR_RATINGS = 3  # pulls thinly filled cells of the table towards no correction
UNRATED_POPULARITY = 0.1


class Naturalness:
    def __init__(self, train: Matrix) -> None:
        entries = who_rates_what(train)
        factors = Factors.of(entries)
        activity, popularity = np.maximum(train.user_counts, 1), np.maximum(train.item_counts, UNRATED_POPULARITY)
        # The fit is the sum of the estimates at each rank, in units of what popularity alone would give.
        uses = (np.arange(len(factors.strengths))[:, None] < RANKS).sum(axis=1)
        self._of_users = np.ascontiguousarray((factors.users / np.sqrt(activity)).T * uses * factors.strengths)
        self._of_items = factors.items / np.sqrt(popularity)
        self._log_popularity = np.log(popularity)

        def fit(pairs: Matrix) -> Floats:
            total = np.sum(list(factors.estimates(pairs)), axis=0)
            return np.asarray(total / np.sqrt(activity[pairs.users] * popularity[pairs.items]))

        drawn = _drawn_by_popularity(train)
        real_fit = fit(entries)
        self._fit_edges = _edges(real_fit, FIT_BINS)
        self._user_cell = _bins(activity, activity[train.users], ACTIVITY_BINS) * POPULARITY_BINS * FIT_BINS
        self._item_cell = _bins(popularity, popularity[train.items], POPULARITY_BINS) * FIT_BINS

        def tally(pairs: Matrix, fits: Floats) -> Counts:
            cells = self._user_cell[pairs.users] + self._item_cell[pairs.items] + np.digitize(fits, self._fit_edges)
            return np.bincount(cells, minlength=ACTIVITY_BINS * POPULARITY_BINS * FIT_BINS)

        expected = tally(drawn, fit(drawn)) * len(train) / max(len(drawn), 1)
        self._corrections = np.log((tally(train, real_fit) + PRIOR_RATINGS) / (expected + PRIOR_RATINGS))

    def log_odds(self, first: int, last: int) -> Floats:
        """A row over all items for each user from `first` up to `last`."""
        # einsum, unlike BLAS, adds in one order whatever the number of threads.
        fits = np.einsum("uf,fi->ui", self._of_users[first:last], self._of_items)
        cells = self._user_cell[first:last, None] + self._item_cell + np.digitize(fits, self._fit_edges)
        return np.asarray(self._log_popularity + self._corrections[cells])


def _drawn_by_popularity(train: Matrix) -> Matrix:
    """Unrated pairs, of one rating's user and another's item. Unlike in other matrices, pairs may repeat."""
    of_user, of_item = stream(0, "naturalness").integers(len(train), size=(2, min(DRAWS, 10 * len(train))))
    drawn = Matrix.of(train.users[of_user], train.items[of_item], np.zeros(len(of_user)), train.shape)
    return drawn.where(~np.isin(drawn.pairs(), train.pairs()))


def _edges(sample: Floats | Counts, bins: int) -> Floats:
    return np.quantile(sample, np.arange(1, bins) / bins)


def _bins(values: Floats | Counts, sample: Floats | Counts, bins: int) -> Counts:
    return np.digitize(values, _edges(sample, bins))


@kept_with_first_argument
def naturalness_of(train: Matrix) -> Naturalness:
    return Naturalness(train)
