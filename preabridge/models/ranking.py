"""Each user's best items from the whole catalogue, for any model. Scores come in blocks, never users x items."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from preabridge.arrays import Floats, Indices
from preabridge.data.matrix import Matrix
from preabridge.engines.interface import NO_ITEM, Factors, Lists, Model, Stop, Undefined, user_blocks

SHORTEST = 1e-100


def best_items(model: Model, users: Indices, left_out: Matrix, length: int, stop: Stop = None) -> Lists:
    """The lists of `users`, who ascend, without the pairs of `left_out`. Ties go to the smaller id."""
    from preabridge.models.kernels import Keeper, keep_best, keep_best_products

    length = min(length, left_out.shape[1])
    lists = Lists(np.full((len(users), length), NO_ITEM, np.int32), np.full((len(users), length), -np.inf))
    if not len(users):
        return lists
    if own := model.own_lists(users, left_out, length):
        return own
    row_of_user = np.zeros(left_out.shape[0], np.int32)
    row_of_user[users] = np.arange(len(users))
    keeper = Keeper(row_of_user, lists.items, lists.scores, left_out.starts, left_out.items)
    if factors := model.factors():
        require_finite(np.array(factors.offset), left_out)
        items = np.ascontiguousarray(factors.items)
        for some, rough, units in _rough_products(factors, users, left_out, stop):
            exact = np.ascontiguousarray(factors.users[some]), items, float(factors.offset)
            keep_best_products(keeper, some, rough, units, *exact)
    else:
        for block in model.blocks(users, left_out.shape, stop):
            require_finite(block.scores, left_out)
            keep_best(keeper, block.users, block.items, np.ascontiguousarray(block.scores, np.float64))
    return lists


def require_finite(scores: Floats, ratings: Matrix) -> None:
    if not np.isfinite(scores).all():
        cause = "training diverged" if len(ratings) else "the training set is empty"
        raise Undefined(f"The model's scores are not finite: {cause}.")


def _rough_products(
    factors: Factors, users: Indices, ratings: Matrix, stop: Stop
) -> Iterator[tuple[Indices, NDArray[np.float32], Floats]]:
    """Blocks of users, with their products and each one's unit. No vector is longer than 1, so none overflows."""
    longest = _lengths(factors.items, ratings).max()
    items = (factors.items / longest).astype(np.float32)
    for some in user_blocks(users, len(items), stop):
        lengths = _lengths(factors.users[some], ratings)
        yield some, (factors.users[some] / lengths[:, None]).astype(np.float32) @ items.T, lengths * longest


def _lengths(vectors: Floats, ratings: Matrix) -> Floats:
    """Never 0, so that they can be divided by."""
    with np.errstate(over="ignore", invalid="ignore"):
        lengths: Floats = np.linalg.norm(vectors, axis=1)
    require_finite(lengths, ratings)
    return np.maximum(lengths, SHORTEST)
