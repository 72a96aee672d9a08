"""Grows a tree a level at a time, so that the work is in whole arrays however many nodes there are."""

import warnings
from collections.abc import Sequence

import numpy as np

from preabridge.policy.coding import BLANK, CodedColumn
from preabridge.policy.disclosure import threshold_between, without_small_remainders
from preabridge.policy.prune import pruned
from preabridge.policy.settings import DEPTH_LIMIT, Settings
from preabridge.policy.splits import Level, Scores, score
from preabridge.policy.tree import ABOVE, AT_MOST, Node, Tree
from preabridge.support.arrays import Counts

NO_GAIN = 1e-7  # what rounding can leave of a gain of nothing


def _choose(scores: list[Scores], settings: Settings) -> Counts:
    """Each node's feature, or -1 if none informs. Of equals, the earlier column wins."""
    gain = np.array([scored.gain for scored in scores])
    useful = gain > NO_GAIN
    gain = np.where(useful, gain, 0)
    merit = gain
    if settings.criterion == "gain-ratio":
        # A lopsided split has a high ratio on next to no gain, so only gains of the mean or more compete.
        useful &= gain >= gain.sum(axis=0) / np.maximum(useful.sum(axis=0), 1) - NO_GAIN
        split_info = np.array([scored.split_info for scored in scores])
        merit = np.divide(gain, split_info, out=np.zeros_like(gain), where=useful)
    best = merit >= merit.max(axis=0) * (1 - 1e-9)
    return np.where(useful.any(axis=0), best.argmax(axis=0), -1)


def _branch_name(column: CodedColumn, branch: int) -> str | None:
    if branch == BLANK:
        return None
    return (AT_MOST, ABOVE)[branch] if column.numeric else str(column.values[branch])


def _rare_numbers(column: CodedColumn, users: Counts, least_users: int) -> set[float]:
    sizes = column.users_by_value(users)
    rare = np.flatnonzero((sizes > 0) & (sizes < least_users)).tolist() if column.numeric else []
    return {float(column.values[code]) for code in rare}


def _split(
    level: Level,
    users: Counts,
    parents: list[Node],
    columns: Sequence[CodedColumn],
    rare: Sequence[set[float]],
    settings: Settings,
    first: int,
) -> tuple[Counts, Counts]:
    """Give the parents their branches, to children numbered from `first`.

    Returns the users who go down one, and their children, numbered from 0.
    """
    scores = [score(level, column.codes[users], len(column.values), column.numeric, settings) for column in columns]
    chosen = _choose(scores, settings)
    users_feature = chosen[level.node]
    branch = np.zeros(len(users), dtype=np.int64)
    goes = np.zeros(len(users), dtype=np.bool_)
    for feature in np.unique(chosen[chosen >= 0]):
        column, scored, here = columns[feature], scores[feature], users_feature == feature
        codes, node = column.codes[users[here]], level.node[here]
        branch[here] = np.where(codes == BLANK, BLANK, codes > scored.cut[node]) if column.numeric else codes
        goes[here] = (codes != BLANK) | scored.blank_branch[node]

    width = max(2, *(len(column.values) for column in columns)) + 1
    keys = level.node[goes] * width + branch[goes] % width  # the blank branch comes last
    distinct, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    large = sizes >= settings.min_branch
    for child, key in enumerate(distinct[large].tolist(), first):
        position, code = divmod(key, width)
        parent, feature = parents[position], int(chosen[position])
        parent.feature, column = feature, columns[feature]
        if column.numeric and parent.threshold is None:
            low, high = scores[feature].cut[position], scores[feature].beyond[position]
            parent.threshold = threshold_between(float(column.values[low]), float(column.values[high]), rare[feature])
        parent.branches[_branch_name(column, BLANK if code == width - 1 else code)] = child
    kept = large[group]
    return users[goes][kept], (np.cumsum(large) - 1)[group[kept]]


def grow(columns: Sequence[CodedColumn], target: CodedColumn, users: Counts, settings: Settings) -> Tree:
    """The tree that learns `target` from `users`, who all have a policy."""
    policies = len(target.values)
    sizes = np.arange(len(users) + 1)
    x_log_x = np.asarray(sizes * np.log(np.maximum(sizes, 1)), dtype=np.float64)
    rare = [_rare_numbers(column, users, settings.min_branch) for column in columns]
    nodes: list[Node] = []
    node = np.zeros(len(users), dtype=np.int64)
    depth = 0
    while len(users):
        width = int(node.max()) + 1
        counts = np.bincount(node * policies + target.codes[users], minlength=width * policies)
        counts = counts.reshape(width, policies)
        newest = [Node(row) for row in counts.tolist()]
        nodes += newest
        total = counts.sum(axis=1)
        mixed = (counts.max(axis=1) / total < settings.purity) & (total >= 2 * settings.min_branch)
        if not mixed.any() or depth == settings.max_depth:
            break
        if depth == DEPTH_LIMIT and settings.max_depth is None:
            warnings.warn(
                f"The tree for {target.name!r} was stopped at a depth of {depth}; --max-depth sets another.",
                stacklevel=2,
            )
            break
        goes_on = mixed[node]
        users, node = users[goes_on], (np.cumsum(mixed) - 1)[node[goes_on]]
        level = Level(node, target.codes[users], np.ascontiguousarray(counts[mixed].T), x_log_x)
        parents = [newest[position] for position in np.flatnonzero(mixed)]
        users, node = _split(level, users, parents, columns, rare, settings, len(nodes))
        depth += 1
    nodes = pruned(nodes) if settings.prune else nodes
    return Tree(target.name, list(map(str, target.values)), without_small_remainders(nodes, settings.min_branch))
