"""A decision tree, and a user's way through it. Nothing recurses, so depth is no danger."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from preabridge.support.arrays import Floats
from preabridge.tabular.spelling import folded

# The two branches of a threshold. None is the branch of users who left the feature blank.
AT_MOST, ABOVE = "<=", ">"
TIE = 1e-9

# A user's value of a feature: a number, a folded category, or None where it is missing.
Value = float | str | None
User = tuple[Value, ...]  # in the order of the model's features


@dataclass(frozen=True)
class Span:
    """Round numbers between which nearly all users lie. In a model of version 2, they are the extremes themselves."""

    least: float
    greatest: float


@dataclass(frozen=True)
class Categories:
    values: list[str]
    complete: bool  # False if rare values were left out

    @cached_property
    def folded_values(self) -> set[str]:
        return set(map(folded, self.values))


@dataclass(frozen=True)
class Feature:
    name: str
    numeric: bool
    seen: Span | Categories | None  # None where it was not recorded


@dataclass
class Node:
    """`counts` holds, for each policy, the existing users who meet every condition on the way here."""

    counts: list[int]
    feature: int | None = None
    threshold: float | None = None
    branches: dict[str | None, int] = field(default_factory=dict)

    @cached_property
    def users(self) -> int:
        return sum(self.counts)

    @cached_property
    def _children(self) -> dict[Value, int]:
        return {None if value is None else folded(value): child for value, child in self.branches.items()}

    def child(self, value: Value) -> int | None:
        if self.threshold is not None and isinstance(value, float):
            return self.branches[AT_MOST if value <= self.threshold else ABOVE]
        return self._children.get(value)


class Route(NamedTuple):
    """The leaves that a user reaches, and the nodes that had no branch for the user's value."""

    leaves: tuple[int, ...]
    skipped: tuple[int, ...]


@dataclass
class Tree:
    """The root is node 0, and a child comes after its parent. Of tied policies, the earlier wins."""

    attribute: str
    policies: list[str]
    nodes: list[Node]

    @cached_property
    def parents(self) -> dict[int, tuple[int, str | None]]:
        """For each node but the root, its parent and the branch that leads to it."""
        return {
            child: (parent, branch) for parent, node in enumerate(self.nodes) for branch, child in node.branches.items()
        }

    @property
    def tested(self) -> set[int]:
        return {node.feature for node in self.nodes if node.feature is not None}

    def route(self, user: User) -> Route:
        """Where no branch fits, the user takes them all, so that the features further down still count."""
        leaves, skipped, waiting = [], [], [0]
        while waiting:
            position = waiting.pop()
            node = self.nodes[position]
            if node.feature is None:
                leaves.append(position)
            elif (child := node.child(user[node.feature])) is not None:
                waiting.append(child)
            else:
                skipped.append(position)
                waiting.extend(child for branch, child in node.branches.items() if branch is not None)
        return Route(tuple(leaves), tuple(skipped))

    def shares(self, route: Route) -> Floats:
        """Each policy's share at the leaves. A skipped node weighs its branches by their users."""
        part = {}
        for position in route.skipped:
            children = [child for branch, child in self.nodes[position].branches.items() if branch is not None]
            total = sum(self.nodes[child].users for child in children)
            part.update({child: self.nodes[child].users / total for child in children})
        weights = []
        for position in route.leaves:
            weight = 1 / self.nodes[position].users
            while position:
                weight *= part.get(position, 1.0)
                position = self.parents[position][0]
            weights.append(weight)
        return np.asarray(np.array(weights) @ np.array([self.nodes[leaf].counts for leaf in route.leaves]))


def top_policies(shares: Floats | Sequence[int]) -> list[int]:
    """The policies with the greatest share. The first is the one to suggest."""
    least = max(shares) - TIE
    return [policy for policy, share in enumerate(shares) if share >= least]


def cautious_policy(shares: Floats) -> int:
    """The median, where it is more private than the commonest. Of two middle users, the more private counts.

    `shares` must be those of policies in order, the most private first.
    """
    median = int(np.argmax(np.cumsum(shares) >= 0.5 - TIE))
    return min(median, top_policies(shares)[0])
