"""Each user's best items from the whole catalogue, for any model. Scores come in blocks, never users x items."""

from collections.abc import Iterator
from concurrent.futures import CancelledError

import numpy as np

from preabridge.arrays import Floats, Indices
from preabridge.data.matrix import Matrix
from preabridge.engines.interface import NO_ITEM, Factors, Lists, Model, Stop, Undefined

BLOCK_CELLS = 1 << 19


def best_items(model: Model, users: Indices, left_out: Matrix, length: int, stop: Stop = None) -> Lists:
    """The lists of `users`, who ascend, without the pairs of `left_out`. Ties go to the smaller id."""
    length = min(length, left_out.shape[1])
    lists = Lists(np.full((len(users), length), NO_ITEM, np.int32), np.full((len(users), length), -np.inf))
    if not len(users):
        return lists
    if own := model.own_lists(users, left_out, length):
        return own
    if factors := model.factors():
        _fill_by_factors(lists, factors, users, left_out, stop)
    else:
        _fill_by_scores(lists, model, users, left_out, stop)
    return lists


def require_finite(scores: Floats, ratings: Matrix) -> None:
    if not np.isfinite(scores).all():
        cause = "training diverged" if len(ratings) else "the training set is empty"
        raise Undefined(f"The model's scores are not finite: {cause}.")


def _fill_by_scores(lists: Lists, model: Model, users: Indices, left_out: Matrix, stop: Stop) -> None:
    from preabridge.models.kernels import keep_best

    items, by_item = np.arange(left_out.shape[1], dtype=np.int32), model.works_by_item()
    for rows in _blocks(len(users), 1 if by_item else len(items), stop):
        own = left_out.rows(users[rows])
        for columns in _blocks(len(items), own.shape[0], stop):
            block = np.array(model.scores(users[rows], items[columns], left_out.shape, stop), np.float64, order="C")
            require_finite(block, left_out)
            keep_best(block, columns.start, own.starts, own.items, lists.items[rows], lists.scores[rows])


def _fill_by_factors(lists: Lists, factors: Factors, users: Indices, left_out: Matrix, stop: Stop) -> None:
    from preabridge.models.kernels import keep_best_products

    chosen, items = np.ascontiguousarray(factors.users[users]), np.ascontiguousarray(factors.items)
    with np.errstate(over="ignore", invalid="ignore"):
        lengths, longest = np.linalg.norm(chosen, axis=1), np.linalg.norm(items, axis=1).max() or 1.0
        lengths[lengths == 0] = 1
        require_finite(lengths * longest + factors.offset, left_out)
    rough_users, rough_items = (chosen / lengths[:, None]).astype(np.float32), (items / longest).astype(np.float32)
    for rows in _blocks(len(users), len(items), stop):
        rough, own = rough_users[rows] @ rough_items.T, left_out.rows(users[rows])
        exact = chosen[rows], items, float(factors.offset)
        keep_best_products(
            rough, lengths[rows] * longest, *exact, own.starts, own.items, lists.items[rows], lists.scores[rows]
        )


def _blocks(count: int, cells_each: int, stop: Stop) -> Iterator[slice]:
    size = max(BLOCK_CELLS // cells_each, 1)
    for first in range(0, count, size):
        if stop is not None and stop.is_set():
            raise CancelledError
        yield slice(first, first + size)
