"""Rules, suggestions and whole trees in words."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from preabridge.policy.model import Model
from preabridge.policy.text import number_text
from preabridge.policy.tree import AT_MOST, Node, Route, Tree, User, Value, cautious_policy, top_policies
from preabridge.support.terminal import printable
from preabridge.support.wording import counted


class Suggestion(NamedTuple):
    attribute: str
    policy: str
    share: float
    users: int
    rule: str
    note: str


def outcome(tree: Tree, node: Node) -> tuple[str, str]:
    """The node's policy, and the support for it."""
    best = top_policies(node.counts)[0]
    return tree.policies[best], f"{percent(node.counts[best] / node.users)} of {counted(node.users, 'user')}"


def percent(share: float) -> str:
    """100% is kept for all."""
    return f"{share if share > 1 - 1e-9 else min(share, 0.99):.0%}"


class _Range(NamedTuple):
    low: float = -math.inf
    high: float = math.inf


_Condition = _Range | str | None  # a range of numbers, a category, or None for a missing value


def _narrowed(before: _Condition, node: Node, branch: str | None) -> _Condition:
    """What is known of a feature after this branch."""
    if node.threshold is None or branch is None:
        return branch
    span = before if isinstance(before, _Range) else _Range()
    return span._replace(high=node.threshold) if branch == AT_MOST else span._replace(low=node.threshold)


def condition(model: Model, node: Node, branch: str | None) -> str:
    return _phrase(model.features[node.feature or 0].name, _narrowed(None, node, branch))


def _conditions(tree: Tree, position: int, skipped: set[int]) -> dict[int, _Condition]:
    """By feature, root first, what the user met on the way to a leaf."""
    links = []
    while position:
        position, branch = tree.parents[position]
        if position not in skipped:
            links.append((tree.nodes[position], branch))
    met: dict[int, _Condition] = {}
    for node, branch in reversed(links):
        feature = node.feature or 0
        met[feature] = _narrowed(met.get(feature), node, branch)
    return met


def _main_conditions(tree: Tree, route: Route) -> dict[int, _Condition]:
    """Over several leaves: the features tested for a quarter of their users or more, at their widest."""
    skipped = set(route.skipped)
    met: dict[int, _Condition] = {}
    tested: Counter[int] = Counter()
    for leaf in sorted(route.leaves):
        for feature, value in _conditions(tree, leaf, skipped).items():
            tested[feature] += tree.nodes[leaf].users
            if isinstance(value, _Range) and isinstance(before := met.get(feature), _Range):
                value = _Range(min(value.low, before.low), max(value.high, before.high))
            met[feature] = value
    users = sum(tree.nodes[leaf].users for leaf in route.leaves)
    return {feature: value for feature, value in met.items() if 4 * tested[feature] >= users and value != _Range()}


def _phrase(name: str, value: _Condition) -> str:
    if not isinstance(value, _Range):
        return f"{name} is missing" if value is None else f"{name} = {value}"
    if math.isinf(value.high):
        return f"{name} > {number_text(value.low)}"
    at_most = f"{name} <= {number_text(value.high)}"
    return at_most if math.isinf(value.low) else f"{number_text(value.low)} < {at_most}"


def unmatched_values(tree: Tree, route: Route, user: User) -> tuple[tuple[int, Value], ...]:
    """The features for which some node had no branch, each with the user's value."""
    features = dict.fromkeys(tree.nodes[position].feature or 0 for position in route.skipped)
    return tuple((feature, user[feature]) for feature in features)


def suggestion(
    model: Model, tree: Tree, route: Route, unmatched: Sequence[tuple[int, Value]], cautious: bool
) -> Suggestion:
    shares, met = tree.shares(route), _main_conditions(tree, route)
    best, *tied = top_policies(shares)
    notes = []
    for feature, value in unmatched:
        name = model.features[feature].name
        reason = f"{name} is missing" if value is None else f"{name} {value!r} is unseen or too rare here"
        notes.append(f"{reason}, so its branches were blended")
    for feature in (feature for feature, value in met.items() if value is None):
        notes.append(f"{model.features[feature].name} is missing, so users who also withheld it were followed")
    if cautious and (median := cautious_policy(shares)) != best:
        notes.append(
            f"cautious: {tree.policies[best]} is the commonest ({percent(shares[best])}), but the median is "
            f"{tree.policies[median]}, as {percent(shares[: median + 1].sum())} chose that or a more private policy"
        )
        best = median
    elif tied:
        winner = "the more private" if model.order else "the commoner overall, then the first by name,"
        notes.append(f"tied with {', '.join(tree.policies[policy] for policy in tied)}: {winner} wins")
    users = sum(tree.nodes[leaf].users for leaf in route.leaves)
    rule = " and ".join(_phrase(model.features[feature].name, value) for feature, value in met.items())
    share = round(float(shares[best]), 12)
    return Suggestion(tree.attribute, tree.policies[best], share, users, rule or "all users", "; ".join(notes))


def with_range_notes(given: Suggestion, odd: Mapping[int, str], unmatched: Sequence[tuple[int, Value]]) -> Suggestion:
    """Adds the notes on odd values, but for those of which the note on a blend already tells."""
    blended = dict(unmatched)
    notes = [note for feature, note in odd.items() if feature not in blended]
    return given._replace(note="; ".join(filter(None, [*notes, given.note])))


def rules_below(tree: Tree) -> list[int]:
    """The number of leaves at or under each node."""
    rules = [1] * len(tree.nodes)
    for position, node in reversed(list(enumerate(tree.nodes))):
        rules[position] = sum(rules[child] for child in node.branches.values()) or 1
    return rules


def _headline(tree: Tree) -> str:
    policy, support = outcome(tree, tree.nodes[0])
    return printable(f"{tree.attribute}: {counted(rules_below(tree)[0], 'rule')}; overall {policy} ({support})")


def summary(model: Model) -> Iterator[str]:
    """How the columns were read, so that a mistake shows, and a line for each tree."""
    lists = {
        "Numeric features": [feature.name for feature in model.features if feature.numeric],
        "Categorical features": [feature.name for feature in model.features if not feature.numeric],
        "Ignored": model.ignored,
        "Policies, the most private first": model.order,
    }
    yield from (printable(f"{title}: {', '.join(names)}") for title, names in lists.items() if names)
    if model.experience:
        yield str(model.experience)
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
