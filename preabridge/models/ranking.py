"""Each user's best items from the whole catalogue, for any model. Scores come in blocks, never users x items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from preabridge.data.matrix import Matrix
from preabridge.engines.interface import (
    NO_ITEM,
    Block,
    Candidates,
    Factors,
    Lists,
    Model,
    Request,
    Stop,
    Undefined,
    user_blocks,
)
from preabridge.engines.learnt import Popularity
from preabridge.engines.rules import FORMAT_1, Rules
from preabridge.models.interface import Recommender
from preabridge.support.arrays import Floats, Indices
from preabridge.support.seeds import derive

SHORTEST = 1e-100
MANY_SCORES = 100_000_000  # which may take a neighbour model ten seconds


@dataclass(frozen=True)
class ListMaker:
    """Makes the lists of a model that was fitted on `train`."""

    train: Matrix
    tie_seed: int | None
    cold_get_most_rated: bool

    @classmethod
    def of(cls, recommender: Recommender, train: Matrix, rules: Rules, seed: int) -> Self:
        tie_seed = None if rules.as_prea else derive(seed, "ties")
        return cls(train, tie_seed, not recommender.ranks_for_cold_users and rules is not FORMAT_1)

    def for_known(
        self, model: Model, users: Indices, left_out: Matrix, length: int, stop: Stop = None, progress: bool = False
    ) -> Lists:
        """For users of `train`, who ascend."""
        cold = (self.train.user_counts[users] == 0) & self.cold_get_most_rated
        if not cold.any():
            return best_items(model, users, left_out, length, self.tie_seed, stop, progress)
        warm = best_items(model, users[~cold], left_out, length, self.tie_seed, stop, progress)
        others, order = self.most_rated(users[cold], left_out, length), np.argsort(np.argsort(cold, kind="stable"))
        return Lists(np.vstack([warm.items, others.items])[order], np.vstack([warm.scores, others.scores])[order])

    def for_newcomers(self, applied: Model, ratings: Matrix, length: int, stop: Stop = None) -> Lists:
        """For every row of the ratings to which the model was applied."""
        return best_items(applied, np.arange(ratings.shape[0], dtype=np.int32), ratings, length, self.tie_seed, stop)

    def for_stranger(self, length: int) -> Lists:
        """One list, for anybody of whom nothing is known."""
        return self.most_rated(np.zeros(1, np.int32), Matrix.empty((1, self.train.shape[1])), length)

    def most_rated(self, users: Indices, left_out: Matrix, length: int) -> Lists:
        """Their order is not the model's, so they have no scores."""
        items = best_items(Popularity(self.train), users, left_out, length, self.tie_seed).items
        return Lists(items, np.full(items.shape, np.nan))


def best_items(
    model: Model,
    users: Indices,
    left_out: Matrix,
    length: int,
    tie_seed: int | None = None,
    stop: Stop = None,
    progress: bool = False,
) -> Lists:
    """The lists of `users`, who ascend, without the pairs of `left_out`. With no seed, ties go to the smaller id."""
    from preabridge.models import kernels

    length = min(length, left_out.shape[1])
    lists = Lists(np.full((len(users), length), NO_ITEM, np.int32), np.full((len(users), length), -np.inf))
    if not len(users):
        return lists
    if own := model.own_lists(users, left_out, length):
        return own
    row_of_user = np.zeros(left_out.shape[0], np.int32)
    row_of_user[users] = np.arange(len(users))
    lots = np.zeros(len(users), np.uint64)
    top = kernels.TopN(row_of_user, lists.items, lists.scores, left_out.starts, left_out.items, lots)
    if tie_seed is not None:
        kernels.draw_lots(top, users, tie_seed)
    if factors := model.factors():
        require_finite(np.array(factors.offset), left_out)
        items = np.ascontiguousarray(factors.items)
        for some, rough, units in _rough_products(factors, users, left_out, stop):
            exact = np.ascontiguousarray(factors.users[some]), items, float(factors.offset)
            kernels.keep_best_products(top, some, rough, units, *exact)
    else:
        blocks, scores = model.blocks(Request(users, left_out, length), stop), len(users) * left_out.shape[1]
        for block in _with_progress(blocks, scores) if progress and scores >= MANY_SCORES else blocks:
            require_finite(block.scores, left_out)
            keep = kernels.keep_best_candidates if isinstance(block, Candidates) else kernels.keep_best
            keep(top, block.users, block.items, np.ascontiguousarray(block.scores, np.float64))
    kernels.put_in_order(top)
    return lists


def _with_progress(blocks: Iterator[Block], scores: int) -> Iterator[Block]:
    from preabridge.support.progress import progress_bar

    with progress_bar("scores", scores, shown=True) as advance:
        for block in blocks:
            yield block
            advance(block.weighed)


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
