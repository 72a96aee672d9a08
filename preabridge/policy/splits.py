"""Scores one feature for all the nodes of a level at once.

Information is measured in nats over all of a node's users: a gain is users x (H(D) - H(D | feature)).
"""

from typing import NamedTuple

import numpy as np

from preabridge.policy.coding import BLANK
from preabridge.policy.settings import Settings
from preabridge.support.arrays import Counts, Floats, Mask

# Under gain ratio each side of a threshold holds a tenth of the users to a policy, up to this many.
SIDE_CAP = 25


class Level(NamedTuple):
    """The users who are still on their way down, and `counts[policy, node]` of them."""

    node: Counts
    policy: Counts
    counts: Counts
    x_log_x: Floats  # looked up by count

    def entropy(self, counts: Counts) -> Floats:
        """Users x entropy, for each column of counts."""
        return np.asarray(self.x_log_x[counts.sum(axis=0)] - self.x_log_x[counts].sum(axis=0))

    def by_node(self, node: Counts, amounts: Floats | Counts | Mask) -> Floats:
        return np.bincount(node, amounts, self.counts.shape[1]).astype(np.float64)


class Scores(NamedTuple):
    """For each node. A gain of 0 or less means that the feature cannot split it."""

    gain: Floats
    split_info: Floats  # the entropy of the branch sizes, which gain ratio divides by
    cut: Counts  # the greatest code on the lower side of a threshold
    beyond: Counts  # the least on its upper side
    blank_branch: Mask


class _Groups(NamedTuple):
    """Users with the same node and value, in that order."""

    node: Counts
    code: Counts
    counts: Counts


def _grouped(level: Level, codes: Counts, values: int) -> _Groups:
    # Node, value and policy are packed into one number, as a plain sort is much faster than an indirect one.
    policies = len(level.counts)
    policy_bits, value_bits = policies.bit_length(), values.bit_length()
    packed = np.sort((level.node << value_bits | (codes - BLANK)) << policy_bits | level.policy)
    keys, policy = packed >> policy_bits, packed & (2**policy_bits - 1)
    starts = np.concatenate([[True], keys[1:] != keys[:-1]])
    distinct = keys[starts]
    cells = policy * len(distinct) + (np.cumsum(starts) - 1)
    counts = np.bincount(cells, minlength=policies * len(distinct)).reshape(policies, -1)
    return _Groups(distinct >> value_bits, (distinct & (2**value_bits - 1)) + BLANK, counts)


def _only(groups: _Groups, wanted: Mask) -> _Groups:
    if wanted.all():
        return groups
    return _Groups(groups.node[wanted], groups.code[wanted], groups.counts.compress(wanted, axis=1))


def _totals(level: Level, groups: _Groups) -> Counts:
    totals = np.zeros_like(level.counts)
    starts = np.flatnonzero(np.diff(groups.node, prepend=-1))
    totals[:, groups.node[starts]] = np.add.reduceat(groups.counts, starts, axis=1)
    return totals


def _by_category(level: Level, groups: _Groups, settings: Settings) -> tuple[Floats, Floats]:
    """The gain, and the sum of n log n over the branches. A value with too few users gets no branch."""
    groups = _only(groups, groups.counts.sum(axis=0) >= settings.min_branch)
    totals = _totals(level, groups)
    branches = np.bincount(groups.node, minlength=totals.shape[1])
    gain = level.entropy(totals) - level.by_node(groups.node, level.entropy(groups.counts))
    if settings.criterion == "gain-ratio":
        # What so many branches gain by chance: half the degrees of freedom.
        gain -= (branches - 1) * ((totals > 0).sum(axis=0) - 1) / 2
    sizes = level.by_node(groups.node, level.x_log_x[groups.counts.sum(axis=0)])
    return np.where(branches > 0, gain, -np.inf), sizes


def _by_threshold(level: Level, groups: _Groups, settings: Settings) -> tuple[Floats, Floats, Counts]:
    """The same for each node's best threshold, and the codes on either side of it."""
    totals = _totals(level, groups)
    policies, nodes = totals.shape
    users = totals.sum(axis=0)
    lower = groups.counts.cumsum(axis=1) - (totals.cumsum(axis=1) - totals).take(groups.node, axis=1)
    upper = totals.take(groups.node, axis=1) - lower
    below, above = lower.sum(axis=0), upper.sum(axis=0)
    least = np.full(nodes, settings.min_branch)
    if settings.criterion == "gain-ratio":
        least = np.maximum(least, np.minimum(users // (10 * policies), SIDE_CAP))
    allowed = np.minimum(below, above) >= least[groups.node]
    left = np.where(allowed, level.entropy(lower) + level.entropy(upper), np.inf)

    least_left = np.full(nodes, np.inf)
    np.minimum.at(least_left, groups.node, left)
    best = np.flatnonzero(allowed & (left <= least_left[groups.node] + 1e-9))
    node, first = np.unique(groups.node[best], return_index=True)
    best = best[first]

    gain = level.entropy(totals) - least_left
    if settings.criterion == "gain-ratio":
        # The best of many thresholds gains by chance, so it pays for the choice.
        gain -= np.log(np.maximum(level.by_node(groups.node, allowed), 1))
    sizes, cut = np.zeros(nodes), np.zeros((2, nodes), dtype=np.int64)
    sizes[node] = level.x_log_x[below[best]] + level.x_log_x[above[best]]
    cut[:, node] = groups.code[best], groups.code[best + 1]
    return gain, sizes, cut


def score(level: Level, codes: Counts, values: int, numeric: bool, settings: Settings) -> Scores:
    groups = _grouped(level, codes, values)
    blank = _totals(level, _only(groups, groups.code == BLANK))
    given = _only(groups, groups.code != BLANK)
    if numeric:
        gain, sizes, cut = _by_threshold(level, given, settings)
    else:
        gain, sizes = _by_category(level, given, settings)
        cut = np.zeros((2, len(gain)), dtype=np.int64)

    # Those who withhold a feature may be the more private. They get a branch if that pays its way (BIC).
    users, blanks = level.counts.sum(axis=0), blank.sum(axis=0)
    blank_gain = level.entropy(level.counts) - level.entropy(blank) - level.entropy(level.counts - blank)
    freedom = (level.counts > 0).sum(axis=0) - 1
    blank_branch = (blanks >= settings.min_branch) & (blank_gain > freedom * np.log(users) / 2)
    gain = gain + np.where(blank_branch, blank_gain, 0)
    return Scores(gain, level.x_log_x[users] - sizes - level.x_log_x[blanks], cut[0], cut[1], blank_branch)
