"""Keeping each user's best items as blocks of scores go by. Importing numba is slow, so this is imported on use."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from preabridge.support.arrays import Counts, Floats, Indices
from preabridge.support.compiling import compiled


class TopN(NamedTuple):
    """The lists so far, each a heap with its worst item first, and what may not enter them."""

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
def _replace_worst(listed: Indices, scores: Floats, item: int, score: float, lot: np.uint64) -> None:
    place = 0
    while 2 * place + 1 < len(scores):
        child = 2 * place + 1
        if child + 1 < len(scores) and _beats(scores[child], listed[child], scores[child + 1], listed[child + 1], lot):
            child += 1
        if not _beats(score, item, scores[child], listed[child], lot):
            break
        listed[place], scores[place], place = listed[child], scores[child], child
    listed[place], scores[place] = item, score


@compiled
def _offer(listed: Indices, scores: Floats, left_out: Indices, item: int, score: float, lot: np.uint64) -> None:
    at = np.searchsorted(left_out, item)
    if (at == len(left_out) or left_out[at] != item) and _beats(score, item, scores[0], listed[0], lot):
        _replace_worst(listed, scores, item, score, lot)


@compiled
def put_in_order(top: TopN) -> None:
    """Turns each heap into a list, from the best down."""
    for row, lot in enumerate(top.lots):
        listed, scores = top.items[row], top.scores[row]
        for last in range(len(scores) - 1, 0, -1):
            worst = listed[0], scores[0]
            _replace_worst(listed[:last], scores[:last], listed[last], scores[last], lot)
            listed[last], scores[last] = worst


@compiled
def keep_best(top: TopN, users: Indices, items: Indices, block: Floats) -> None:
    for line, user in enumerate(users):
        listed, scores = top.items[top.row_of_user[user]], top.scores[top.row_of_user[user]]
        left_out = top.left_out[top.left_out_starts[user] : top.left_out_starts[user + 1]]
        offered, bar, lot = block[line], scores[0], top.lots[top.row_of_user[user]]
        for column in range(len(items)):
            if offered[column] >= bar and _beats(offered[column], items[column], bar, listed[0], lot):
                _offer(listed, scores, left_out, items[column], offered[column], lot)
                bar = scores[0]


@compiled
def keep_best_candidates(top: TopN, users: Indices, items: Indices, scores: Floats) -> None:
    for at, user in enumerate(users):
        row = top.row_of_user[user]
        if scores[at] >= top.scores[row, 0]:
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
                if _beats(offset + product, item, scores[0], listed[0], lot):
                    _replace_worst(listed, scores, item, offset + product, lot)
                    bar = (scores[0] - offset) / units[line] - slack
