"""The field's usual baselines for lists, which PREA lacks. They see who rated what, and never a rating's value."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.engines.algorithms.dense import require_memory, row_blocks
from preabridge.engines.algorithms.entry import MOST_FACTORS, Entry, count
from preabridge.engines.algorithms.fold_in import each_user
from preabridge.engines.interface import Factors, Model, Predictions, Problem, Stop, Undefined
from preabridge.engines.learnt import FactorModel, ItemWeights, who_rated_what
from preabridge.parameters import Parameter, Values
from preabridge.threads import one_blas_thread

FEW_USERS = 4  # with this many items for each user, ease is quicker by way of the users
LEAST_REGULARISER = 0.001  # with none, the equations of ease and ials may have no solution


@dataclass(frozen=True)
class _Popularity(Model):
    counts: Floats
    rounds: int | None = None
    fit_seconds: float = 0.0

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        return Predictions(self.counts[pairs.items])

    def for_users(self, ratings: Matrix) -> Model:
        return self


def _ease(problem: Problem, values: Values, seed: int, stop: Stop) -> Model:
    """With P the inverse of X'X + regulariser x I, the weight of item i for item j is -P[i, j] / P[j, j]."""
    import scipy.linalg  # noqa: F401 (loaded now, so that its threads are limited too)

    users, items = problem.train.shape
    by_users = FEW_USERS * users <= items
    with one_blas_thread():  # fits take turns here, so each sees the memory that the others have taken
        started = time.perf_counter()
        require_memory("ease", items, 1 + 3 * users / items if by_users else 1, "puresvd or ials")
        invert = _inverse_through_users if by_users else _inverse
        table = invert(who_rated_what(problem.train), values["regulariser"])
    table /= -table.diagonal().copy()
    np.fill_diagonal(table, 0)
    return ItemWeights(problem.train, table, None, time.perf_counter() - started)


def _inverse(rated: Any, regulariser: float) -> Floats:
    """Of X'X + regulariser x I, in the memory of one table."""
    from scipy.linalg import lapack

    size = rated.shape[1]
    raters, table = rated.T.tocsr(), np.empty((size, size))
    for block in row_blocks(size):
        table[block] = (raters[block] @ rated).toarray()
    table[np.diag_indices(size)] += regulariser
    # LAPACK inverts the transpose in place. It fills what is the lower triangle here, and clears the rest.
    _, singular = lapack.dpotrf(table.T, overwrite_a=True)
    if singular or lapack.dpotri(table.T, overwrite_c=True)[1]:
        raise Undefined("ease cannot invert its table. Raise its regulariser.")
    for block in row_blocks(size):
        table[block, block.start :] += np.tril(table[block.start :, block], -1).T
    return table


def _inverse_through_users(rated: Any, regulariser: float) -> Floats:
    """The same times the regulariser, by Woodbury's identity, which inverts a table of users instead."""
    raters = rated.T.tocsr()
    table: Floats = raters @ np.ascontiguousarray((raters @ -_inverse(raters, regulariser)).T)
    table[np.diag_indices(len(table))] += 1
    return table


def _puresvd(problem: Problem, values: Values, seed: int, stop: Stop) -> Model:
    """With V the leading right singular vectors of X, the scores are X V V'."""
    from scipy.sparse.linalg import svds

    started, train, rank = time.perf_counter(), problem.train, values["factors"]
    if rank >= min(train.shape):
        raise Undefined(f"puresvd needs fewer factors than users and than items: here at most {min(train.shape) - 1}.")
    items = np.zeros((train.shape[1], rank))
    if len(train):
        start = np.random.default_rng(0).random(min(train.shape))  # any start finds the same vectors
        with one_blas_thread():
            _, strengths, right = svds(who_rated_what(train), rank, v0=start)
        # An item that nobody rated scores exactly 0, so that rounding does not order such items.
        items = np.ascontiguousarray(right[np.argsort(-strengths)].T * (train.item_counts > 0)[:, None])
    return FactorModel(Factors(_projected(train, items), items), None, time.perf_counter() - started)


def _projected(ratings: Matrix, items: Floats) -> Floats:
    return np.asarray(who_rated_what(ratings) @ items)


def _ials(problem: Problem, values: Values, seed: int, stop: Stop) -> Model:
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    started, train = time.perf_counter(), problem.train
    rated = csr_matrix((np.ones(len(train), np.float32), (train.users, train.items)), train.shape)
    with one_blas_thread():
        model = AlternatingLeastSquares(
            factors=values["factors"],
            regularization=values["regulariser"],
            alpha=values["alpha"],
            iterations=values["rounds"],
            num_threads=1,
            random_state=seed,
        )
        model.fit(rated, show_progress=False)
    factors = Factors(model.user_factors.astype(np.float64), model.item_factors.astype(np.float64))
    return FactorModel(factors, values["rounds"], time.perf_counter() - started)


def _ials_fold_in(factors: Factors, ratings: Matrix, values: Values) -> Floats:
    alpha = values["alpha"]
    shared = factors.items.T @ factors.items + values["regulariser"] * np.eye(values["factors"])

    def solve(items: Floats, stars: Floats) -> Floats:
        gram = shared + (alpha - 1) * items.T @ items
        return np.asarray(np.linalg.solve(gram, alpha * items.sum(axis=0)), np.float64)

    return each_user(factors, ratings, solve)


POPULAR = Entry(
    "The items with the most training ratings",
    builtin=lambda problem, values, seed, stop: _Popularity(problem.train.item_counts.astype(np.float64)),
    predicts_ratings=False,
)
EASE = Entry(
    "A weight for each pair of items, in closed form",
    (Parameter("regulariser", float, 250.0, LEAST_REGULARISER),),
    _ease,
    predicts_ratings=False,
)
PURESVD = Entry(
    "A truncated singular value decomposition",
    (count("factors", 20, MOST_FACTORS),),
    _puresvd,
    predicts_ratings=False,
    fold_in=lambda factors, ratings, values: _projected(ratings, factors.items),
)
IALS = Entry(
    "Alternating least squares for implicit feedback",
    (
        count("factors", 32, MOST_FACTORS),
        Parameter("regulariser", float, 10.0, LEAST_REGULARISER),
        Parameter("alpha", float, 1.0, 1),
        count("rounds", 15),
    ),
    _ials,
    predicts_ratings=False,
    fold_in=_ials_fold_in,
    needs="implicit",
)
