"""The loops in which each step depends on the last, compiled by numba so that they run without the GIL.

Importing numba is slow, so this module is imported where it is used. The loops share one file because
numba's cache does not notice a change to a function in another.
"""

import numpy as np
from numpy.typing import NDArray

from preabridge.arrays import Counts, Floats, Indices, Mask
from preabridge.compiling import compiled
from preabridge.privacy.layout import Layout, Search

LEAST_GAIN = 1e-12  # smaller gains, and smaller differences between gains, are rounding noise


@compiled
def shuffles(seeds: NDArray[np.uint64], size: int) -> Indices:
    """A permutation for each seed: Fisher-Yates on SplitMix64."""
    orders = np.zeros((len(seeds), size), np.int32)
    for user in range(len(seeds)):
        order, state = orders[user], seeds[user]
        for place in range(size):
            state += np.uint64(0x9E3779B97F4A7C15)
            bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            other = ((bits >> np.uint64(32)) * np.uint64(place + 1)) >> np.uint64(32)
            order[place] = order[other]
            order[other] = place
    return orders


@compiled
def _mark_rated(layout: Layout, user: int, rated_by: Indices) -> None:
    for item in layout.train_items[layout.train_starts[user] : layout.train_starts[user + 1]]:
        rated_by[item] = user
    for item in layout.test_items[layout.test_starts[user] : layout.test_starts[user + 1]]:
        rated_by[item] = user


@compiled
def _fill_quota(layout: Layout, order: Indices, barred_for: Indices, user: int, quota: Counts) -> Counts:
    """The places in `order` of the items taken, while each of their categories has quota. Lowers `quota`."""
    row_of_item, starts, categories = layout.row_of_item, layout.row_starts, layout.row_categories
    left = quota.sum()
    taken, count = np.empty(left, np.int64), 0
    # Quota never comes back, so a row that fails once is closed for good.
    is_open = starts[1:] > starts[:-1]
    for place in range(len(order) if left else 0):
        item = np.uint32(order[place])
        row = np.uint32(row_of_item[item])
        if not is_open[row] or barred_for[item] == user:
            continue
        fits = True
        for entry in range(starts[row], starts[row + 1]):
            fits &= quota[categories[entry]] > 0
        if not fits:
            is_open[row] = False
            continue
        for entry in range(starts[row], starts[row + 1]):
            quota[categories[entry]] -= 1
            left -= 1
        taken[count] = place
        count += 1
        if left == 0:
            break
    return taken[:count]


@compiled
def suppress_within_quotas(layout: Layout, positions: Counts, quotas: Counts) -> Mask:
    """Which training ratings go. `quotas` is left holding the shortfall."""
    suppressed = np.zeros(len(positions), np.bool_)
    nothing_barred = np.full(len(layout.row_of_item), -1, np.int32)
    for user in range(len(quotas)):
        own = positions[layout.train_starts[user] : layout.train_starts[user + 1]]
        for place in _fill_quota(layout, layout.train_items[own], nothing_barred, user, quotas[user]):
            suppressed[own[place]] = True
    return suppressed


@compiled
def forge_within_quotas(layout: Layout, first: int, last: int, orders: Indices, quotas: Counts) -> Counts:
    """The pairs that a block's users forge. `quotas` is left holding the shortfall."""
    items = len(layout.row_of_item)
    pairs, count = np.empty(quotas[first:last].sum(), np.int64), 0
    rated_by = np.full(items, -1, np.int32)
    for user in range(first, last):
        _mark_rated(layout, user, rated_by)
        order = orders[(user - first) % len(orders)]
        for place in _fill_quota(layout, order, rated_by, user, quotas[user]):
            pairs[count] = user * items + order[place]
            count += 1
    return pairs[:count]


@compiled
def _queue_by_row(layout: Layout, order: Indices, barred_for: Indices, user: int) -> tuple[Indices, Indices]:
    """The first place in `order` of each row, and for each place the next of its row; -1 at the end."""
    heads, following = np.full(len(layout.row_starts) - 1, -1, np.int32), np.empty(len(order), np.int32)
    for place in range(len(order) - 1, -1, -1):
        if barred_for[order[place]] != user:
            row = layout.row_of_item[order[place]]
            following[place] = heads[row]
            heads[row] = place
    return heads, following


@compiled
def _weighted_log(count: float, log_share: float) -> float:
    return float(count * (np.log(count) - log_share)) if count > 0 else 0.0


@compiled
def _gains(layout: Layout, counts: Floats, log_target: Floats, heads: Indices, step: int) -> Floats:
    """The fall in risk, in nats, from one item more (step 1) or fewer (-1) of each row that has any left.

    With n the sum of the counts c, the risk is sum(c log(c / p)) / n - log n.
    """
    starts, categories = layout.row_starts, layout.row_categories
    total, terms, changes = counts.sum(), 0.0, np.empty(len(counts))
    for category in range(len(counts)):
        term = _weighted_log(counts[category], log_target[category])
        changes[category] = _weighted_log(counts[category] + step, log_target[category]) - term
        terms += term
    log_totals = np.log(np.maximum(total + step * np.arange(len(counts) + 1), 1.0))
    gains = np.zeros(len(heads))
    for row in range(len(heads)):
        size = starts[row + 1] - starts[row]
        if heads[row] >= 0 and total + step * size > 0:  # a profile is never emptied
            changed = terms
            for entry in range(starts[row], starts[row + 1]):
                changed += changes[categories[entry]]
            gains[row] = terms / total - log_totals[0] - (changed / (total + step * size) - log_totals[size])
    return gains


@compiled
def _best_row(gains: Floats, heads: Indices, merits: Floats) -> int:
    """Of the rows that help, the best; -1 if none does. Ties go to the selector's earlier item."""
    best, best_score = -1, -np.inf
    for row in range(len(gains)):
        if gains[row] > LEAST_GAIN:
            score = gains[row] + (merits[heads[row]] if len(merits) else 0.0)
            if score > best_score + LEAST_GAIN or (score > best_score - LEAST_GAIN and heads[row] < heads[best]):
                best, best_score = row, score
    return best


@compiled
def lower_risk(
    layout: Layout, search: Search, first: int, last: int, orders: Indices, merits: Floats, suppressed: Mask
) -> Counts:
    """The pairs that a block's users forge in a greedy search. What they suppress is marked in `suppressed`."""
    items, no_merits = len(layout.row_of_item), np.empty(0)
    pairs, count = np.empty(search.forgery_budgets[first:last].sum(), np.int64), 0
    rated_by, nothing_barred = np.full(items, -1, np.int32), np.full(items, -1, np.int32)
    for user in range(first, last):
        counts = search.counts[user].copy()
        if counts.sum() == 0:
            continue
        _mark_rated(layout, user, rated_by)
        order = orders[(user - first) % len(orders)]
        own = search.suppression_order[layout.train_starts[user] : layout.train_starts[user + 1]]
        unrated, next_unrated = _queue_by_row(layout, order, rated_by, user)
        rated, next_rated = _queue_by_row(layout, layout.train_items[own], nothing_barred, user)
        to_forge, to_suppress = search.forgery_budgets[user], search.suppression_budgets[user]
        while True:
            row, step, gain = -1, 1, 0.0
            if to_forge:
                gains = _gains(layout, counts, search.log_target, unrated, 1)
                row = _best_row(gains, unrated, merits[user - first] if len(merits) else no_merits)
                gain = gains[row] if row >= 0 else 0.0
            if to_suppress:
                gains = _gains(layout, counts, search.log_target, rated, -1)
                if gains.max() > gain + LEAST_GAIN:
                    row, step = _best_row(gains, rated, no_merits), -1
            if row < 0:
                break
            if step == 1:
                pairs[count] = user * items + order[unrated[row]]
                count += 1
                unrated[row] = next_unrated[unrated[row]]
                to_forge -= 1
            else:
                suppressed[own[rated[row]]] = True
                rated[row] = next_rated[rated[row]]
                to_suppress -= 1
            for entry in range(layout.row_starts[row], layout.row_starts[row + 1]):
                counts[layout.row_categories[entry]] += step
    return pairs[:count]
