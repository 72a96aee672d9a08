"""What can be told about each published rating from the published ratings alone.

A rating is left out of the statistics that it is compared with; otherwise it would vouch for itself.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy
from sklearn.utils.extmath import randomized_svd

from preabridge.data.arrays import Counts, Floats, Indices
from preabridge.data.categories import Categories
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.privacy.biases import fit_biases
from preabridge.privacy.profiles import TARGETS, category_counts

RANKS = (4, 12, 40)
CHUNK = 1 << 16


def rating_features(ratings: Matrix, scale: Scale, categories: Categories) -> dict[str, Floats]:
    residuals = ratings.values - fit_biases(ratings, scale).predict_left_out(ratings)
    return {
        **_popularity(ratings),
        **_value(ratings, residuals),
        **_fit_with_items(ratings, residuals),
        **_fit_with_categories(ratings, categories),
    }


def _mean_of_others(groups: Indices | Counts, values: Floats) -> Floats:
    """For each value, the mean of the rest of its group, with the overall mean counted as one more."""
    return np.asarray((np.bincount(groups, values)[groups] - values + values.mean()) / np.bincount(groups)[groups])


def _popularity(ratings: Matrix) -> dict[str, Floats]:
    popularity = np.log(ratings.item_counts[ratings.items])
    activity = np.log(ratings.user_counts[ratings.users])
    return {
        "item popularity": popularity,
        "user activity": activity,
        "popularity against the user's others": popularity - _mean_of_others(ratings.users, popularity),
        "activity against the item's others": activity - _mean_of_others(ratings.items, activity),
    }


def _value(ratings: Matrix, residuals: Floats) -> dict[str, Floats]:
    levels, level = np.unique(ratings.values, return_inverse=True)
    features = {"rating": ratings.values, "residual": residuals, "size of residual": np.abs(residuals)}
    for name, groups in (("user", ratings.users), ("item", ratings.items)):
        _, alike, sizes = np.unique(
            groups.astype(np.int64) * len(levels) + level, return_inverse=True, return_counts=True
        )
        features[f"{name}'s mean"] = _mean_of_others(groups, ratings.values)
        features[f"{name}'s spread"] = _mean_of_others(groups, np.abs(residuals))
        features[f"{name}'s use of this value"] = (sizes[alike] - 1) / np.bincount(groups)[groups]
    return features


def _fit_with_items(ratings: Matrix, residuals: Floats) -> dict[str, Floats]:
    """How well low-rank models of who rates what, and of who likes what, expect this rating."""
    weights = 1 / np.sqrt(ratings.user_counts[ratings.users] * ratings.item_counts[ratings.items])
    features = {}
    for rank, expected in zip(RANKS, _expected(ratings, weights), strict=True):
        fit = expected / weights / ratings.item_counts[ratings.items] * ratings.shape[0]
        features[f"fit at rank {rank}"] = fit
        features[f"fit at rank {rank} against the user's others"] = fit - _mean_of_others(ratings.users, fit)
    liking = next(_expected(ratings, residuals * np.sqrt(weights))) / np.sqrt(weights)
    features["agreement with like-minded users"] = liking * residuals
    return features


def _expected(ratings: Matrix, values: Floats) -> Iterator[Floats]:
    """At each rank, a truncated SVD's estimate of each entry, less what the entry itself put there."""
    sparse = csr_array((values, ratings.items, ratings.starts), ratings.shape)
    left, strengths, right = randomized_svd(sparse, min(max(RANKS), *ratings.shape), random_state=0)
    estimate, user_leverage, item_leverage = np.zeros((3, len(ratings)))
    for start, stop in zip((0, *RANKS), RANKS, strict=False):
        for factor in range(start, min(stop, len(strengths))):
            of_user, of_item = left[:, factor][ratings.users], right[factor][ratings.items]
            estimate += strengths[factor] * of_user * of_item
            user_leverage += of_user**2
            item_leverage += of_item**2
        yield estimate - values * (user_leverage + item_leverage - user_leverage * item_leverage)


def _fit_with_categories(ratings: Matrix, categories: Categories) -> dict[str, Floats]:
    """What each rating does to its user's risk: forgeries are there to lower it."""
    counts = category_counts(ratings, categories)
    rows, row_of_item = categories.distinct
    row = row_of_item[ratings.items]
    tags = csr_array(rows)[row].tocoo()
    rating, category = tags.coords
    own, totals, size = counts[ratings.users[rating], category], counts.sum(axis=1)[ratings.users], rows.sum(1)[row]
    features = {
        "categories of the item": size.astype(np.float64),
        "categories against the user's others": size - _mean_of_others(ratings.users, size),
        "categories new to the user": np.bincount(rating, own == 1, len(ratings)),
    }
    for name, target_of in TARGETS.items():
        target = target_of(counts)
        whole = xlogy(counts, counts / target).sum(axis=1)[ratings.users]
        part = xlogy(own, own / target[category]) - xlogy(own - 1, (own - 1) / target[category])
        with_it = _divergence(whole, totals)
        without_it = _divergence(whole - np.bincount(rating, part, len(ratings)), totals - size)
        features[f"risk to the {name} target"] = with_it
        features[f"risk that it hides from the {name} target"] = (without_it - with_it) * totals
    return features


def _divergence(weighted_logs: Floats, totals: Floats) -> Floats:
    """KL from the sum of c log(c / p) over the counts c, and their total."""
    safe = np.maximum(totals, 1)
    return np.asarray(weighted_logs / safe - np.log(safe))
