"""Rules, suggestions and whole trees in words."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from preabridge.policy.model import Model
from preabridge.policy.text import plural, printable
from preabridge.policy.tree import AT_MOST, Node, Route, Tree, Value, leaders


class Suggestion(NamedTuple):
    attribute: str
    policy: str
    share: float
    users: int
    rule: str
    note: str


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def condition(model: Model, node: Node, branch: str | None) -> str:
    name = model.features[node.feature or 0].name
    if branch is None:
        return f"{name} is missing"
    return f"{name} = {branch}" if node.threshold is None else f"{name} {branch} {_number(node.threshold)}"


def outcome(tree: Tree, node: Node) -> tuple[str, str]:
    """The node's policy, and the support for it."""
    best = leaders(node.counts)[0]
    return tree.policies[best], f"{percent(node.counts[best] / node.users)} of {plural(node.users, 'user')}"


def percent(share: float) -> str:
    """100% is kept for all."""
    return f"{share if share > 1 - 1e-9 else min(share, 0.99):.0%}"


def _steps(tree: Tree, route: Route) -> list[tuple[Node, str | None]]:
    """The branches that the user's own values chose, from the root down."""
    passed: set[int] = set()
    for position in route.leaves:
        while position and position not in passed:
            passed.add(position)
            position = tree.parents[position][0]
    skipped = set(route.skipped)
    links = (tree.parents[position] for position in sorted(passed))
    return [(tree.nodes[parent], branch) for parent, branch in links if parent not in skipped]


def _rule(model: Model, steps: list[tuple[Node, str | None]]) -> str:
    """One condition for each feature: its thresholds are joined into a range."""
    conditions: dict[int, str] = {}
    ranges: dict[int, tuple[float, float]] = {}
    for node, branch in steps:
        feature = node.feature or 0
        conditions[feature] = condition(model, node, branch)
        if node.threshold is not None and branch is not None:
            low, high = ranges.get(feature, (-math.inf, math.inf))
            at_most = branch == AT_MOST
            ranges[feature] = (low, min(high, node.threshold)) if at_most else (max(low, node.threshold), high)
    for feature, (low, high) in ranges.items():
        name = model.features[feature].name
        if math.isinf(high):
            conditions[feature] = f"{name} > {_number(low)}"
        else:
            conditions[feature] = f"{'' if math.isinf(low) else f'{_number(low)} < '}{name} <= {_number(high)}"
    return " and ".join(conditions.values()) or "all users"


def fallbacks(tree: Tree, route: Route, user: Sequence[Value]) -> tuple[tuple[int, Value], ...]:
    """The features for which some node had no branch, each with the user's value."""
    features = dict.fromkeys(tree.nodes[position].feature or 0 for position in route.skipped)
    return tuple((feature, user[feature]) for feature in features)


def suggestion(model: Model, tree: Tree, route: Route, unplaced: Sequence[tuple[int, Value]]) -> Suggestion:
    shares, steps = tree.shares(route), _steps(tree, route)
    best, *tied = leaders(shares)
    notes = []
    for feature, value in unplaced:
        name = model.features[feature].name
        reason = f"{name} is missing" if value is None else f"{name} {value!r} is unseen or too rare here"
        notes.append(f"{reason}, so its branches were blended")
    for feature in dict.fromkeys(node.feature or 0 for node, branch in steps if branch is None):
        notes.append(f"{model.features[feature].name} is missing, so users who also withheld it were followed")
    if tied:
        winner = "the more private" if model.order else "the commoner overall, then the first by name,"
        notes.append(f"tied with {', '.join(tree.policies[policy] for policy in tied)}: {winner} wins")
    users = sum(tree.nodes[leaf].users for leaf in route.leaves)
    share = round(float(shares[best]), 12)
    return Suggestion(tree.attribute, tree.policies[best], share, users, _rule(model, steps), "; ".join(notes))


def rules_below(tree: Tree) -> list[int]:
    """The number of leaves at or under each node."""
    rules = [1] * len(tree.nodes)
    for position, node in reversed(list(enumerate(tree.nodes))):
        rules[position] = sum(rules[child] for child in node.branches.values()) or 1
    return rules


def _headline(tree: Tree) -> str:
    policy, support = outcome(tree, tree.nodes[0])
    return printable(f"{tree.attribute}: {plural(rules_below(tree)[0], 'rule')}; overall {policy} ({support})")


def summary(model: Model) -> Iterator[str]:
    """How the columns were read, so that a mistake shows, and a line for each tree."""
    lists = {
        "Numeric features": [feature.name for feature in model.features if feature.numeric],
        "Categorical features": [feature.name for feature in model.features if not feature.numeric],
        "Ignored": model.ignored,
        "Policies, the most private first": model.order,
    }
    yield from (printable(f"{title}: {', '.join(names)}") for title, names in lists.items() if names)
    yield from map(_headline, model.trees)


def outline(model: Model, tree: Tree, depth: int | None) -> Iterator[str]:
    """The tree as indented lines, down to `depth` conditions."""
    rules = rules_below(tree)
    yield _headline(tree)
    waiting = [(child, 1) for child in reversed(tree.nodes[0].branches.values())]
    while waiting:
        position, level = waiting.pop()
        node, (parent, branch) = tree.nodes[position], tree.parents[position]
        line = "|   " * (level - 1) + condition(model, tree.nodes[parent], branch)
        if node.branches and level != depth:
            waiting += [(child, level + 1) for child in reversed(node.branches.values())]
        else:
            line += ": {} ({})".format(*outcome(tree, node))
            line += f" ... {rules[position]:,} rules below" if node.branches else ""
        yield printable(line)
