"""What can be told about each published rating from the published ratings, and from the truth about other users.

A rating is left out of the statistics that it is compared with; otherwise it would vouch for itself.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from preabridge.data.biases import fit_biases
from preabridge.data.categories import Categories
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.privacy.factors import RANKS, Factors, who_rates_what
from preabridge.privacy.profiles import TARGETS, AllProfiles, category_counts
from preabridge.support.arrays import Counts, Floats, Indices, Mask

PRIOR_RATINGS = 5
DIGITS = 12
NOISE = 1e-9


def rating_features(ratings: Matrix, scale: Scale, categories: Categories | None) -> dict[str, Floats]:
    residuals = ratings.values - fit_biases(ratings, scale).predict_left_out(ratings)
    return {
        **_popularity(ratings),
        **_value(ratings, residuals),
        **_fit_with_items(ratings, residuals),
        **({} if categories is None else _fit_with_categories(ratings, categories)),
    }


def shares_elsewhere(groups: Indices, marks: Mask | Floats, seen: Mask, inner_fold: Counts) -> Floats:
    """How often each rating's group, such as its item, is marked among the seen users of other inner folds."""
    shares, size, overall = np.empty(len(groups)), groups.max() + 1, marks[seen].mean()
    for number in np.unique(inner_fold):
        own, others = inner_fold == number, seen & (inner_fold != number)
        marked = np.bincount(groups[others], marks[others], size) + PRIOR_RATINGS * overall
        shares[own] = (marked / (np.bincount(groups[others], minlength=size) + PRIOR_RATINGS))[groups[own]]
    return shares


def low_digits(values: Floats) -> list[Floats]:
    """Each decimal that varies, and the float's last bit, since a mechanism can mark real ratings there."""
    decimals = np.round(values % 1 * 10**DIGITS)
    last_bit = (values.view(np.int64) & 1) * 1.0
    digits = [decimals // 10**place % 10 for place in range(DIGITS)] if decimals.any() else []
    return [one for one in (*digits, last_bit) if np.ptp(one)]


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
    entries, features = who_rates_what(ratings), {}
    for rank, expected in zip(RANKS, Factors.of(entries).estimates(entries), strict=True):
        fit = expected / entries.values / ratings.item_counts[ratings.items] * ratings.shape[0]
        features[f"fit at rank {rank}"] = fit
        features[f"fit at rank {rank} against the user's others"] = fit - _mean_of_others(ratings.users, fit)
    likings = ratings.with_values(residuals * np.sqrt(entries.values))
    liking = next(Factors.of(likings).estimates(likings)) / np.sqrt(entries.values)
    features["agreement with like-minded users"] = liking * residuals
    # With fewer distinct rows than the rank, only rounding noise is left, which depends on the processor.
    return {name: np.where(np.abs(values) < NOISE, 0, values) for name, values in features.items()}


def _fit_with_categories(ratings: Matrix, categories: Categories) -> dict[str, Floats]:
    """What each rating does to its user's risk: forgeries are there to lower it."""
    counts = category_counts(ratings, categories)
    rows, row_of_item = categories.distinct
    row = row_of_item[ratings.items]
    tags = csr_array(rows)[row].tocoo()
    rating, category = tags.coords
    own = counts[ratings.users[rating], category] if len(rating) else np.empty(0)
    totals, size = counts.sum(axis=1)[ratings.users], rows.sum(1)[row]
    features = {
        "categories of the item": size.astype(np.float64),
        "categories against the user's others": size - _mean_of_others(ratings.users, size),
        "categories new to the user": np.bincount(rating, own == 1, len(ratings)),
    }
    for name, target_of in TARGETS.items():
        target = target_of(counts.sum(axis=0)[None])
        terms = [
            xlogy(block.counts, block.counts / target).sum(axis=1) for block in AllProfiles(counts, target).blocks()
        ]
        whole = np.concatenate(terms)[ratings.users]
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
