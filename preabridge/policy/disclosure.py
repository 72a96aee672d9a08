"""Keeps what is true of only a few users out of a model: their values, and their policies."""

import math
from collections.abc import Container
from dataclasses import replace
from decimal import Decimal

import numpy as np

from preabridge.policy.tree import Node, Span
from preabridge.support.arrays import Floats

FLOAT_DIGITS = 17


def usual_span(values: Floats, least_users: int) -> Span | None:
    """Round numbers that enclose the values, but for the `least_users - 1` at each end, who have no say in them.

    None where those are over a tenth of the users, so that the span would not be the usual one.
    """
    inner = np.sort(values)[least_users - 1 : len(values) - least_users + 1]
    if len(inner) < max(2, 0.9 * len(values)) or inner[0] == inner[-1]:
        return None
    low, high = _decimal(inner[0]), _decimal(inner[-1])
    step = Decimal(10) ** (high - low).adjusted()
    least, greatest = float(math.floor(low / step) * step), float(math.ceil(high / step) * step)
    return Span(least, greatest) if math.isfinite(least) and math.isfinite(greatest) else None


def threshold_between(low: float, high: float, rare: Container[float]) -> float:
    """A number that parts `low` from `high`: `low` itself unless it is rare, and else the roundest between the two."""
    if low not in rare:
        return low
    middle = (_decimal(low) + _decimal(high)) / 2
    coarsest = _decimal(max(abs(low), abs(high))).adjusted() + 1
    for power in range(coarsest, coarsest - FLOAT_DIGITS - 1, -1):
        step = Decimal(10) ** power
        nearest = round(middle / step)
        for number in (float(multiple * step) for multiple in (nearest, nearest - 1, nearest + 1)):
            if low < number < high and number not in rare:
                return number
    return low  # no float lies between them


def _decimal(number: float) -> Decimal:
    return Decimal(repr(float(number)))


def without_small_remainders(nodes: list[Node], least_users: int) -> list[Node]:
    """A node's counts less its branches' are the policies of the users who took no branch. A few go uncounted."""
    before = np.array([node.counts for node in nodes])
    after = before.copy()
    for position in reversed(range(len(nodes))):
        if children := list(nodes[position].branches.values()):
            rest = before[position] - before[children].sum(axis=0)
            after[position] = after[children].sum(axis=0) + (rest if rest.sum() >= least_users else 0)
    return [replace(node, counts=counts) for node, counts in zip(nodes, after.tolist(), strict=True)]
