"""The loops in which each step depends on the last, compiled by numba so that they run without the GIL.

Importing numba is slow, so this module is imported where it is used. The loops share one file because
numba's cache does not notice a change to a function in another.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from preabridge.data.arrays import Counts, Indices, Mask
from preabridge.privacy.layout import Layout

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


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
