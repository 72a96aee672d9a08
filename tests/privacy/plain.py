"""The method one user and one item at a time, with none of the product's short cuts: the tests' model."""

import itertools
import math

import numpy as np
from scipy.stats import entropy

from preabridge.privacy.naturalness import odds_of
from preabridge.support.seeds import stream


def rated(matrix, user):
    return matrix.items[matrix.users == user].tolist()


def candidates(split, user):
    taken = {*rated(split.train_matrix, user), *rated(split.test_matrix, user)}
    return [item for item in range(split.train_matrix.shape[1]) if item not in taken]


def population(split):
    totals = split.data.categories.flags[split.train_matrix.items].sum(axis=0)
    return np.maximum(totals / max(totals.sum(), 1), 1e-9)


def risk(counts, target):
    # SciPy normalises the target again, which the 1e-9 of an unrated category would disturb.
    return entropy(counts, target, base=2) - math.log2(target.sum()) if counts.sum() else math.nan


def ranking(split, selector, rank_on):
    ratings = split.data.matrix if rank_on == "all" else split.train_matrix
    scores = [0.0] * ratings.shape[1]
    for item, value in zip(ratings.items.tolist(), ratings.values.tolist(), strict=True):
        scores[item] += value if selector.endswith("popular") else 1
    sign = -1 if selector.startswith("most") else 1
    return sorted(range(len(scores)), key=lambda item: (sign * scores[item], item))


def natural_keys(split, seed):
    """Users x items: every item's log-odds, plus NumPy's own Gumbel noise."""
    odds = odds_of(split.train_matrix)
    fit_bins = np.digitize(np.einsum("uf,fi->ui", odds.of_users, odds.of_items.T.copy()), odds.fit_edges)
    log_odds = odds.log_popularity + odds.corrections[odds.activity_bin[:, None], odds.popularity_bin, fit_bins]
    return log_odds + stream(seed, "forgery").gumbel(size=log_odds.shape)


def fill(categories_of, order, quota):
    """The items taken, and the quota left."""
    quota, taken = list(quota), []
    for item in order:
        if categories_of[item] and all(quota[category] > 0 for category in categories_of[item]):
            taken.append(item)
            for category in categories_of[item]:
                quota[category] -= 1
    return taken, quota


def greedy(flags, target, own, unrated, to_forge, to_suppress):
    """The items forged and suppressed. `own` and `unrated` are in the selectors' orders."""
    counts, forged, suppressed = flags[own].sum(axis=0), [], []
    while counts.any():
        moves = [(item, 1) for item in unrated if item not in forged and len(forged) < to_forge]
        moves += [(item, -1) for item in own if item not in suppressed and len(suppressed) < to_suppress]
        best, lowest = None, risk(counts, target)
        for item, step in moves:
            if (after := risk(counts + step * flags[item], target)) < lowest - 1e-11:
                best, lowest = (item, step), after
        if best is None:
            break
        (forged if best[1] == 1 else suppressed).append(best[0])
        counts = counts + best[1] * flags[best[0]]
    return forged, suppressed


def exhaustive(flags, target, own, unrated, to_forge, to_suppress):
    """The lowest risk of any choice within the budgets."""

    def sums(items, most):
        subsets = (subset for size in range(most + 1) for subset in itertools.combinations(items, size))
        return np.unique([flags[list(subset)].sum(axis=0) for subset in subsets], axis=0)

    outcomes = flags[own].sum(axis=0) + sums(unrated, to_forge)[:, None] - sums(own, to_suppress)[None]
    outcomes = outcomes.reshape(-1, len(target))
    return entropy(outcomes[outcomes.any(axis=1)], target, base=2, axis=1).min() - math.log2(target.sum())
