"""The two searches of pooling. Importing numba is slow, so this is imported on use."""

import numpy as np

from preabridge.support.arrays import Counts, Floats, Indices, Mask
from preabridge.support.compiling import compiled

TIE = 1e-6  # a smaller gain is rounding, which differs between processors


@compiled
def swap_users(costs: Floats, groups: Counts, thresholds: Floats) -> None:
    """Lower, in place, the sum over the groups of (the costs of all pairs of members) / (the group's size).

    `costs` is symmetric, and a member is paired with itself too. For each threshold, every swap of two users is tried,
    and made unless the sum would rise by as much. This is threshold accepting (Dueck and Scheuer, 1990).
    """
    shares, alone = 1 / np.bincount(groups), np.diag(costs).copy()
    with_group = np.zeros((len(shares), len(groups)))  # each user's costs with all its members
    for user, group in enumerate(groups):
        with_group[group] += costs[user]
    for threshold in thresholds:
        for one in range(len(groups)):
            for other in range(one):
                first, second = groups[one], groups[other]
                apart = alone[one] + alone[other] - 2 * costs[one, other]
                rise = shares[first] * (apart + 2 * (with_group[first, other] - with_group[first, one]))
                rise += shares[second] * (apart + 2 * (with_group[second, one] - with_group[second, other]))
                if rise < (threshold if threshold > TIE else -TIE) and first != second:
                    groups[one], groups[other] = second, first
                    for user in range(len(groups)):
                        change = costs[other, user] - costs[one, user]
                        with_group[first, user] += change
                        with_group[second, user] -= change


@compiled
def keep_or_drop(rows: Indices, items: Indices, kept: Mask, loadings: Floats, wanted: Floats, fewest: int) -> None:
    """Keep or drop each entry in turn, whichever brings the loadings of its item's rows nearer to the wanted sum.

    Nothing is dropped from a row or an item that is down to the fewest entries.
    """
    missing, in_row, in_item = wanted.copy(), np.zeros(len(loadings)), np.zeros(len(wanted))
    for entry in range(len(kept)):
        if not kept[entry]:
            continue
        missing[items[entry]] -= loadings[rows[entry]]
        in_row[rows[entry]] += 1
        in_item[items[entry]] += 1
    for entry in range(len(kept)):
        row, item, sign = rows[entry], items[entry], -1 if kept[entry] else 1
        gain = 0.0
        for factor in range(loadings.shape[1]):
            gain += loadings[row, factor] * (2 * sign * missing[item, factor] - loadings[row, factor])
        if gain > TIE and (sign > 0 or min(in_row[row], in_item[item]) > fewest):
            kept[entry] = sign > 0
            missing[item] -= sign * loadings[row]
            in_row[row] += sign
            in_item[item] += sign
