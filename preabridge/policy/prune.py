"""Pessimistic pruning: a subtree stays only if it beats a leaf on the upper bound of its errors."""

from dataclasses import replace

import numpy as np

from preabridge.policy.tree import Node

CONFIDENCE = 0.25


def pruned(nodes: list[Node]) -> list[Node]:
    from scipy.special import betaincinv

    counts = np.array([node.counts for node in nodes])
    users, right = counts.sum(axis=1), counts.max(axis=1)
    # The binomial's exact upper bound: the error rate at which so few errors have a chance of CONFIDENCE.
    errors = users * betaincinv(users - right + 1, right, 1 - CONFIDENCE)
    margin = (errors - (users - right)) / users
    stays = np.zeros(len(nodes), dtype=np.bool_)
    for position in reversed(range(len(nodes))):
        if children := list(nodes[position].branches.values()):
            # Users who go down no branch are charged as if this node were their leaf.
            rest = counts[position] - counts[children].sum(axis=0)
            charge = rest.sum() * (1 + margin[position]) - rest[counts[position].argmax()]
            below = errors[children].sum() + charge
            stays[position] = below < errors[position] - 0.1
            if stays[position]:
                errors[position] = below

    kept, smaller = [0], []
    for position in kept:  # it grows as the children of what stays are added
        node = nodes[position]
        if stays[position]:
            branches = {branch: child for child, branch in enumerate(node.branches, len(kept))}
            kept.extend(node.branches.values())
            smaller.append(replace(node, branches=branches))
        else:
            smaller.append(Node(node.counts))
    return smaller
