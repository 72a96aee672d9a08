"""Keeping each user's best items as blocks of scores go by. Importing numba is slow, so this is imported on use.

Items arrive in ascending order and must beat a listed one to pass it, so ties go to the smaller id.
"""

import numpy as np
from numpy.typing import NDArray

from preabridge.arrays import Counts, Floats, Indices
from preabridge.compiling import compiled


@compiled
def _enter(listed: Indices, scores: Floats, item: int, score: float) -> None:
    """The score must beat the list's last."""
    place = len(scores) - 1
    while place > 0 and score > scores[place - 1]:
        listed[place], scores[place] = listed[place - 1], scores[place - 1]
        place -= 1
    listed[place], scores[place] = item, score


@compiled
def keep_best(
    block: Floats, first_item: int, starts: Counts, left_out: Indices, listed: Indices, scores: Floats
) -> None:
    """Row r of the block is offered to list r, but for the items of `left_out` from `starts[r]` to `starts[r + 1]`."""
    for row in range(len(block)):
        for item in left_out[starts[row] : starts[row + 1]]:
            if first_item <= item < first_item + block.shape[1]:
                block[row, item - first_item] = -np.inf
        bar = scores[row, -1]
        for column in range(block.shape[1]):
            if block[row, column] > bar:
                _enter(listed[row], scores[row], first_item + column, block[row, column])
                bar = scores[row, -1]


@compiled
def keep_best_products(
    rough: NDArray[np.float32],
    units: Floats,
    users: Floats,
    items: Floats,
    offset: float,
    starts: Counts,
    left_out: Indices,
    listed: Indices,
    scores: Floats,
) -> None:
    """The same for factors, where `rough` holds their products in single precision, each row in its own unit.

    Those serve only to pass items over. An item that might enter a list is scored exactly, as `predict` does.
    """
    slack = (users.shape[1] + 4) * 2.0**-23  # more than rounding can move a product of vectors no longer than 1
    for row in range(len(rough)):
        line = rough[row]
        for item in left_out[starts[row] : starts[row + 1]]:
            line[item] = -np.inf
        bar = -np.inf
        for item in range(len(line)):
            if line[item] > bar:
                product = 0.0
                for factor in range(users.shape[1]):
                    product += users[row, factor] * items[item, factor]
                if offset + product > scores[row, -1]:
                    _enter(listed[row], scores[row], item, offset + product)
                    bar = (scores[row, -1] - offset) / units[row] - slack
