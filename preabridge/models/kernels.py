"""Keeping each user's best items as blocks of scores go by. Importing numba is slow, so this is imported on use."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from preabridge.arrays import Counts, Floats, Indices
from preabridge.compiling import compiled


class Keeper(NamedTuple):
    """The lists so far, and what may not enter them."""

    row_of_user: Indices
    items: Indices  # rows x places
    scores: Floats
    left_out_starts: Counts  # by user
    left_out: Indices


@compiled
def _beats(score: float, item: int, other_score: float, other_item: int) -> bool:
    return score > other_score or (score == other_score and item < other_item)


@compiled
def _offer(listed: Indices, scores: Floats, left_out: Indices, item: int, score: float) -> None:
    place, at = len(scores), np.searchsorted(left_out, item)
    if at < len(left_out) and left_out[at] == item:
        return
    while place > 0 and _beats(score, item, scores[place - 1], listed[place - 1]):
        if place < len(scores):
            listed[place], scores[place] = listed[place - 1], scores[place - 1]
        place -= 1
    if place < len(scores):
        listed[place], scores[place] = item, score


@compiled
def keep_best(keeper: Keeper, users: Indices, items: Indices, block: Floats) -> None:
    for line, user in enumerate(users):
        listed, scores = keeper.items[keeper.row_of_user[user]], keeper.scores[keeper.row_of_user[user]]
        left_out = keeper.left_out[keeper.left_out_starts[user] : keeper.left_out_starts[user + 1]]
        for column, item in enumerate(items):
            if _beats(block[line, column], item, scores[-1], listed[-1]):
                _offer(listed, scores, left_out, item, block[line, column])


@compiled
def keep_best_products(
    keeper: Keeper,
    users: Indices,
    rough: NDArray[np.float32],
    units: Floats,
    user_factors: Floats,
    item_factors: Floats,
    offset: float,
) -> None:
    """The same for factors, where `rough` holds their products in single precision, each line in its own unit.

    Those serve only to pass items over. An item that might enter a list is scored exactly, as `predict` does.
    """
    slack = (item_factors.shape[1] + 4) * 2.0**-23  # more than rounding moves a product of vectors no longer than 1
    for line, user in enumerate(users):
        listed, scores = keeper.items[keeper.row_of_user[user]], keeper.scores[keeper.row_of_user[user]]
        left_out = keeper.left_out[keeper.left_out_starts[user] : keeper.left_out_starts[user + 1]]
        products, bar = rough[line], -np.inf
        products[left_out] = -np.inf
        for item in range(len(products)):
            if products[item] > bar:
                product = 0.0
                for factor in range(item_factors.shape[1]):
                    product += user_factors[line, factor] * item_factors[item, factor]
                if offset + product > scores[-1]:
                    _offer(listed, scores, left_out[:0], item, offset + product)
                    bar = (scores[-1] - offset) / units[line] - slack
