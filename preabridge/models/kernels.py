"""Keeping each user's best items as blocks of scores go by. Importing numba is slow, so this is imported on use."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from preabridge.support.arrays import Counts, Floats, Indices
from preabridge.support.compiling import compiled


class TopN(NamedTuple):
    """The lists so far, and what may not enter them."""

    row_of_user: Indices
    items: Indices  # rows x places
    scores: Floats
    left_out_starts: Counts  # by user
    left_out: Indices
    lots: NDArray[np.uint64]  # by row: what orders tied items, or 0 where the smaller id goes first


@compiled
def _mixed(bits: np.uint64) -> np.uint64:
    """SplitMix64's step: numbers that differ at all come out unrelated."""
    bits += np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def draw_lots(top: TopN, users: Indices, seed: int) -> None:
    """From a user's items and not their number, so that a newcomer who rated the same gets the same."""
    for row, user in enumerate(users):
        lot = _mixed(np.uint64(seed))
        for item in top.left_out[top.left_out_starts[user] : top.left_out_starts[user + 1]]:
            lot = _mixed(lot ^ np.uint64(item))
        top.lots[row] = lot | np.uint64(1)


@compiled
def _beats(score: float, item: int, other_score: float, other_item: int, lot: np.uint64) -> bool:
    if score != other_score:
        return score > other_score
    return bool(_mixed(lot ^ np.uint64(item)) < _mixed(lot ^ np.uint64(other_item))) if lot else item < other_item


@compiled
def _offer(listed: Indices, scores: Floats, left_out: Indices, item: int, score: float, lot: np.uint64) -> None:
    place, at = len(scores), np.searchsorted(left_out, item)
    if at < len(left_out) and left_out[at] == item:
        return
    while place > 0 and _beats(score, item, scores[place - 1], listed[place - 1], lot):
        if place < len(scores):
            listed[place], scores[place] = listed[place - 1], scores[place - 1]
        place -= 1
    if place < len(scores):
        listed[place], scores[place] = item, score


@compiled
def keep_best(top: TopN, users: Indices, items: Indices, block: Floats) -> None:
    for line, user in enumerate(users):
        listed, scores = top.items[top.row_of_user[user]], top.scores[top.row_of_user[user]]
        left_out = top.left_out[top.left_out_starts[user] : top.left_out_starts[user + 1]]
        offered, bar, lot = block[line], scores[-1], top.lots[top.row_of_user[user]]
        for column in range(len(items)):
            if offered[column] >= bar and _beats(offered[column], items[column], bar, listed[-1], lot):
                _offer(listed, scores, left_out, items[column], offered[column], lot)
                bar = scores[-1]


@compiled
def keep_best_candidates(top: TopN, users: Indices, items: Indices, scores: Floats) -> None:
    for at, user in enumerate(users):
        row = top.row_of_user[user]
        if scores[at] >= top.scores[row, -1]:
            left_out = top.left_out[top.left_out_starts[user] : top.left_out_starts[user + 1]]
            _offer(top.items[row], top.scores[row], left_out, items[at], scores[at], top.lots[row])


@compiled
def keep_best_products(
    top: TopN,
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
        listed, scores = top.items[top.row_of_user[user]], top.scores[top.row_of_user[user]]
        left_out = top.left_out[top.left_out_starts[user] : top.left_out_starts[user + 1]]
        products, bar, lot = rough[line], -np.inf, top.lots[top.row_of_user[user]]
        products[left_out] = -np.inf
        for item in range(len(products)):
            if products[item] > bar:
                product = 0.0
                for factor in range(item_factors.shape[1]):
                    product += user_factors[line, factor] * item_factors[item, factor]
                if _beats(offset + product, item, scores[-1], listed[-1], lot):
                    _offer(listed, scores, left_out[:0], item, offset + product, lot)
                    bar = (scores[-1] - offset) / units[line] - slack
