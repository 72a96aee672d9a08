"""How natural it would be for a user to have rated an item, judged from the training ratings' positions.

An item starts from its popularity. That is corrected by a small table, which compares real ratings with
items drawn by popularity alone, by the user's activity, the item's popularity and how well the two fit.
"""

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.privacy.factors import RANKS, Factors, who_rates_what
from preabridge.privacy.layout import Odds
from preabridge.support.arrays import Counts, Floats
from preabridge.support.cache import kept_with_first_argument
from preabridge.support.seeds import stream

ACTIVITY_BINS, POPULARITY_BINS, FIT_BINS = 5, 8, 12
DRAWS = 250_000
PRIOR_RATINGS = 3  # pulls thinly filled cells of the table towards no correction
UNRATED_POPULARITY = 0.1
ROUNDING = 1e-9
FIT_TIE = 1e-6  # of a typical fit, which is about 1 / ratings


@kept_with_first_argument
def odds_of(train: Matrix) -> Odds:
    entries = who_rates_what(train)
    factors = Factors.of(entries)
    activity, popularity = np.maximum(train.user_counts, 1), np.maximum(train.item_counts, UNRATED_POPULARITY)
    activity_bin = _bins(activity, activity[train.users], ACTIVITY_BINS)
    popularity_bin = _bins(popularity, popularity[train.items], POPULARITY_BINS)

    def fit(pairs: Matrix) -> Floats:
        """The sum of the estimates at each rank, in units of what popularity alone would give."""
        total = np.sum(list(factors.estimates(pairs)), axis=0)
        return np.asarray(total / np.sqrt(activity[pairs.users] * popularity[pairs.items]))

    def tally(pairs: Matrix, fits: Floats) -> Floats:
        table = np.zeros((ACTIVITY_BINS, POPULARITY_BINS, FIT_BINS))
        np.add.at(table, (activity_bin[pairs.users], popularity_bin[pairs.items], np.digitize(fits, fit_edges)), 1)
        return table

    drawn, real_fit = _drawn_by_popularity(train), fit(entries)
    # Many fits may be equal to an edge. It is put just below them, so that their last digits decide nothing.
    fit_edges = _edges(real_fit, FIT_BINS) - FIT_TIE / len(train)
    expected = tally(drawn, fit(drawn)) * len(train) / max(len(drawn), 1)
    corrections = np.log((tally(train, real_fit) + PRIOR_RATINGS) / (expected + PRIOR_RATINGS))
    uses = (np.arange(len(factors.singular_values))[:, None] < RANKS).sum(axis=1)
    return Odds(
        of_users=np.ascontiguousarray((factors.users / np.sqrt(activity)).T * uses * factors.singular_values),
        of_items=np.ascontiguousarray((factors.items / np.sqrt(popularity)).T),
        fit_edges=fit_edges,
        activity_bin=activity_bin,
        popularity_bin=popularity_bin,
        corrections=corrections,
        log_popularity=np.log(popularity),
        ceilings=np.ascontiguousarray(popularity * np.exp(corrections.max(axis=2) + ROUNDING)[:, popularity_bin]),
    )


def _drawn_by_popularity(train: Matrix) -> Matrix:
    """Unrated pairs, of one rating's user and another's item. Unlike in other matrices, pairs may repeat."""
    of_user, of_item = stream(0, "naturalness").integers(len(train), size=(2, min(DRAWS, 10 * len(train))))
    drawn = Matrix.of(train.users[of_user], train.items[of_item], np.zeros(len(of_user)), train.shape)
    return drawn.where(~np.isin(drawn.pairs(), train.pairs()))


def _edges(sample: Floats | Counts, bins: int) -> Floats:
    return np.quantile(sample, np.arange(1, bins) / bins)


def _bins(values: Floats | Counts, sample: Floats | Counts, bins: int) -> Counts:
    return np.digitize(values, _edges(sample, bins))
