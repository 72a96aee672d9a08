"""The loops in which each step depends on the last, compiled by numba so that they run without the GIL.

Importing numba is slow, so this module is imported where it is used. The loops share one file because
numba's cache does not notice a change to a function in another.
"""

import numpy as np
from numpy.typing import NDArray

from preabridge.privacy.layout import CategoryTable, Draws, Layout, Search
from preabridge.support.arrays import Counts, Floats, Indices, Mask
from preabridge.support.compiling import compiled

LEAST_GAIN = 1e-12  # smaller gains, and smaller differences between gains, are rounding noise
UNSEEN = np.inf  # the key of a row whose items have not been looked at


@compiled
def shuffles(seeds: NDArray[np.uint64], size: int, wanted: Mask) -> Indices:
    """A permutation for each seed that is wanted: Fisher-Yates on SplitMix64."""
    orders = np.zeros((len(seeds), size), np.int32)
    for user in np.flatnonzero(wanted):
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
def _rated(layout: Layout, user: int) -> Indices:
    train = layout.train_items[layout.train_starts[user] : layout.train_starts[user + 1]]
    return np.concatenate((train, layout.test_items[layout.test_starts[user] : layout.test_starts[user + 1]]))


@compiled
def _dense_row(table: CategoryTable, user: int) -> Floats:
    """The user's row, dense."""
    row = np.zeros(table.width)
    for entry in range(table.starts[user], table.starts[user + 1]):
        row[table.categories[entry]] = table.amounts[entry]
    return row


@compiled
def _store_row(table: CategoryTable, user: int, row: Floats) -> None:
    for entry in range(table.starts[user], table.starts[user + 1]):
        table.amounts[entry] = row[table.categories[entry]]


@compiled
def _start_draw(layout: Layout, uniforms: Floats, user: int) -> tuple[Indices, Floats]:
    """For each row: the item with the highest key, or -1 while that is not known; and that key, or a bound on it."""
    for item in _rated(layout, user):
        uniforms[item] = np.inf
    rows = len(layout.row_starts) - 1
    return np.full(rows, -1, np.int32), np.full(rows, UNSEEN)


@compiled
def _highest_key(draws: Draws, uniforms: Floats, user: int, items: Indices) -> tuple[int, float]:
    """Of these items, and which has it. Few keys are worked out, as none exceeds log(ceiling / uniform)."""
    odds, activity = draws.odds, draws.odds.activity_bin[user]
    best, best_key, to_beat = -1, -np.inf, 0.0
    for item in items:
        if odds.ceilings[activity, item] / uniforms[item] > to_beat:
            fit = 0.0
            for factor in range(odds.of_users.shape[1]):
                fit += odds.of_users[user, factor] * odds.of_items[item, factor]
            fit_bin = np.searchsorted(odds.fit_edges, fit, side="right")
            log_odds = odds.log_popularity[item] + odds.corrections[activity, odds.popularity_bin[item], fit_bin]
            key = log_odds - np.log(-np.log(1 - uniforms[item]))
            if key > best_key:
                best, best_key = item, key
                to_beat = np.exp(key)
    return best, best_key


@compiled
def _best_drawn_row(
    layout: Layout, draws: Draws, uniforms: Floats, user: int, heads: Indices, keys: Floats, gains: Floats, worth: float
) -> int:
    """Of the rows that help, the best by gain + worth x key; -1 if none does. Ties go to the higher key."""
    ceilings, members, starts = draws.odds.ceilings[draws.odds.activity_bin[user]], layout.members, layout.member_starts
    best, best_score = -1, -np.inf
    for row in range(len(gains)):
        if gains[row] <= LEAST_GAIN:
            continue
        if keys[row] == UNSEEN:
            most = 0.0
            for entry in range(starts[row], starts[row + 1]):
                most = max(most, ceilings[members[entry]] / uniforms[members[entry]])
            keys[row] = np.log(most)
        if keys[row] == -np.inf or gains[row] + worth * keys[row] <= best_score - LEAST_GAIN:
            continue
        if heads[row] < 0:
            heads[row], keys[row] = _highest_key(draws, uniforms, user, members[starts[row] : starts[row + 1]])
        score = gains[row] + worth * keys[row]
        if score > best_score + LEAST_GAIN or (score > best_score - LEAST_GAIN and keys[row] > keys[best]):
            best, best_score = row, score
    return best


@compiled
def _take_drawn(uniforms: Floats, heads: Indices, keys: Floats, row: int) -> int:
    item: int = heads[row]
    uniforms[item], heads[row], keys[row] = np.inf, -1, UNSEEN
    return item


@compiled
def _fill_quota(layout: Layout, order: Indices, barred_for: Indices, user: int, quota: Floats) -> Counts:
    """The places in `order` of the items taken, while each of their categories has quota. Lowers `quota`."""
    row_of_item, starts, categories = layout.row_of_item, layout.row_starts, layout.row_categories
    left = int(quota.sum())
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
def _draw_quota(layout: Layout, draws: Draws, uniforms: Floats, user: int, quota: Floats) -> Indices:
    """The same for a draw, and as items."""
    starts, categories = layout.row_starts, layout.row_categories
    heads, keys = _start_draw(layout, uniforms, user)
    taken, count = np.empty(int(quota.sum()), np.int32), 0
    is_open, some_ran_out = (starts[1:] > starts[:-1]).astype(np.float64), True
    while True:
        for row in range(len(is_open) if some_ran_out else 0):
            for entry in range(starts[row], starts[row + 1] if is_open[row] else 0):
                is_open[row] *= quota[categories[entry]] > 0
        row, some_ran_out = _best_drawn_row(layout, draws, uniforms, user, heads, keys, is_open, 1.0), False
        if row < 0:
            return taken[:count]
        taken[count] = _take_drawn(uniforms, heads, keys, row)
        count += 1
        for entry in range(starts[row], starts[row + 1]):
            quota[categories[entry]] -= 1
            some_ran_out |= quota[categories[entry]] == 0


@compiled
def suppress_within_quotas(layout: Layout, positions: Counts, quotas: CategoryTable, users: int) -> Mask:
    """Which training ratings go. `quotas` is left holding the shortfall."""
    suppressed = np.zeros(len(positions), np.bool_)
    nothing_barred = np.full(len(layout.row_of_item), -1, np.int32)
    for user in range(users):
        own, quota = positions[layout.train_starts[user] : layout.train_starts[user + 1]], _dense_row(quotas, user)
        for place in _fill_quota(layout, layout.train_items[own], nothing_barred, user, quota):
            suppressed[own[place]] = True
        _store_row(quotas, user, quota)
    return suppressed


@compiled
def forge_within_quotas(
    layout: Layout, first: int, last: int, orders: Indices, draws: Draws | None, quotas: CategoryTable
) -> Counts:
    """The pairs that a block's users forge. `quotas` is left holding the shortfall."""
    items = len(layout.row_of_item)
    pairs, count = np.empty(int(quotas.amounts[quotas.starts[first] : quotas.starts[last]].sum()), np.int64), 0
    rated_by = np.full(items, -1, np.int32)
    for user in range(first, last):
        if quotas.starts[user] == quotas.starts[user + 1]:
            continue
        quota = _dense_row(quotas, user)
        if draws is None:
            for item in _rated(layout, user):
                rated_by[item] = user
            order = orders[(user - first) % len(orders)]
            taken = order[_fill_quota(layout, order, rated_by, user, quota)]
        else:
            taken = _draw_quota(layout, draws, draws.uniforms[user - first], user, quota)
        for item in taken:
            pairs[count] = user * items + item
            count += 1
        _store_row(quotas, user, quota)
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
def _gains(layout: Layout, counts: Floats, log_target: Floats, heads: Indices | None, step: int) -> Floats:
    """The fall in risk, in nats, from one item more (step 1) or fewer (-1) of each row that may have any left.

    With n the sum of the counts c, the risk is sum(c log(c / p)) / n - log n.
    """
    starts, categories = layout.row_starts, layout.row_categories
    total, terms, changes = counts.sum(), 0.0, np.empty(len(counts))
    for category in range(len(counts)):
        term = _weighted_log(counts[category], log_target[category])
        changes[category] = _weighted_log(counts[category] + step, log_target[category]) - term
        terms += term
    log_totals = np.log(np.maximum(total + step * np.arange(layout.widest_row + 1), 1.0))
    gains = np.zeros(len(starts) - 1)
    for row in range(len(gains)):
        size = starts[row + 1] - starts[row]
        if heads is not None and heads[row] < 0:
            continue
        if total + step * size > 0:  # a profile is never emptied
            changed = terms
            for entry in range(starts[row], starts[row + 1]):
                changed += changes[categories[entry]]
            gains[row] = terms / total - log_totals[0] - (changed / (total + step * size) - log_totals[size])
    return gains


@compiled
def _best_row(gains: Floats, heads: Indices) -> int:
    """Of the rows that help, the best; -1 if none does. Ties go to the selector's earlier item."""
    best, most = -1, -np.inf
    for row, gain in enumerate(gains):
        if gain > LEAST_GAIN and (gain > most + LEAST_GAIN or (gain > most - LEAST_GAIN and heads[row] < heads[best])):
            best, most = row, gain
    return best


@compiled
def lower_risk(
    layout: Layout, search: Search, first: int, last: int, orders: Indices, draws: Draws | None, suppressed: Mask
) -> Counts:
    """The pairs that a block's users forge in a greedy search. What they suppress is marked in `suppressed`."""
    items = len(layout.row_of_item)
    pairs, count = np.empty(search.forgery_budgets[first:last].sum(), np.int64), 0
    rated_by, nothing_barred = np.full(items, -1, np.int32), np.full(items, -1, np.int32)
    for user in range(first, last):
        to_forge, to_suppress = search.forgery_budgets[user], search.suppression_budgets[user]
        counts = _dense_row(search.counts, user)
        if to_forge + to_suppress == 0 or counts.sum() == 0:
            continue
        if draws is None:
            for item in _rated(layout, user):
                rated_by[item] = user
            order = orders[(user - first) % len(orders)][: items if to_forge else 0]
            unrated, next_unrated = _queue_by_row(layout, order, rated_by, user)
        else:
            uniforms, worth = draws.uniforms[user - first], search.worths[user] if draws.trades_gain else 0.0
            heads, keys = _start_draw(layout, uniforms, user)
        own = search.suppression_order[layout.train_starts[user] : layout.train_starts[user + 1]]
        rated, next_rated = _queue_by_row(layout, layout.train_items[own], nothing_barred, user)
        while True:
            row, step, gain = -1, 1, 0.0
            if to_forge:
                if draws is None:
                    gains = _gains(layout, counts, search.log_target, unrated, 1)
                    row = _best_row(gains, unrated)
                else:
                    gains = _gains(layout, counts, search.log_target, None, 1)
                    row = _best_drawn_row(layout, draws, uniforms, user, heads, keys, gains, worth)
                gain = gains[row] if row >= 0 else 0.0
            if to_suppress:
                gains = _gains(layout, counts, search.log_target, rated, -1)
                if gains.max() > gain + LEAST_GAIN:
                    row, step = _best_row(gains, rated), -1
            if row < 0:
                break
            if step == 1:
                if draws is None:
                    pairs[count] = user * items + order[unrated[row]]
                    unrated[row] = next_unrated[unrated[row]]
                else:
                    pairs[count] = user * items + _take_drawn(uniforms, heads, keys, row)
                count += 1
                to_forge -= 1
            else:
                suppressed[own[rated[row]]] = True
                rated[row] = next_rated[rated[row]]
                to_suppress -= 1
            for entry in range(layout.row_starts[row], layout.row_starts[row + 1]):
                counts[layout.row_categories[entry]] += step
    return pairs[:count]
