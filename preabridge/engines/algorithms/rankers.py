"""The field's usual baselines for lists, which PREA lacks. They predict no ratings."""

import time
from typing import Any

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.engines.algorithms.dense import require_memory, row_blocks
from preabridge.engines.algorithms.entry import MOST_FACTORS, Entry, InPython, count
from preabridge.engines.algorithms.fold_in import each_user
from preabridge.engines.interface import Factors, Model, Problem, Stop, Undefined
from preabridge.engines.learnt import FactorModel, ItemWeights, Popularity, as_table
from preabridge.parameters import Parameter, Values
from preabridge.threads import one_blas_thread

FEW_USERS = 4  # with this many items for each user, ease is quicker by way of the users
LEAST_REGULARISER = 0.001  # with none, the equations of ease and ials may have no solution
WEIGHTS = Parameter("weights", ("ratings", "binary"), "ratings")


def _weighed(ratings: Matrix, values: Values, problem: Problem) -> Matrix:
    """A rating weighs its place on the scale, so the lowest says no more for an item than no rating does."""
    if values["weights"] == "binary":
        return ratings.with_values(np.ones(len(ratings)))
    return ratings.with_values((ratings.values - problem.low) / (problem.high - problem.low))


def _ease(problem: Problem, values: Values, seed: int, stop: Stop) -> Model:
    """With P the inverse of X'X + regulariser x I, the weight of item i for item j is -P[i, j] / P[j, j]."""
    import scipy.linalg  # noqa: F401 (loaded now, so that its threads are limited too)

    users, items = problem.train.shape
    by_users = FEW_USERS * users <= items
    with one_blas_thread():  # fits take turns here, so each sees the memory that the others have taken
        started = time.perf_counter()
        require_memory("ease", items, 1 + 3 * users / items if by_users else 1, "puresvd or ials")
        invert = _inverse_through_users if by_users else _inverse
        table = invert(as_table(problem.train), values["regulariser"])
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
    if train.values.any():
        start = np.random.default_rng(0).random(min(train.shape))  # any start finds the same vectors
        with one_blas_thread():
            _, strengths, right = svds(as_table(train), rank, v0=start)
        # An item with no weight scores exactly 0, so that rounding does not order such items.
        has_weight = np.bincount(train.items, train.values, len(items)) > 0
        items = np.ascontiguousarray(right[np.argsort(-strengths)].T * has_weight[:, None])
    return FactorModel(Factors(_projected(train, items), items), None, time.perf_counter() - started)


def _projected(ratings: Matrix, items: Floats) -> Floats:
    return np.asarray(as_table(ratings) @ items)


def _ials(problem: Problem, values: Values, seed: int, stop: Stop) -> Model:
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    started, train = time.perf_counter(), _with_weight(problem.train)
    rated = csr_matrix((train.values.astype(np.float32), (train.users, train.items)), train.shape)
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
    shared = factors.items.T @ factors.items + values["regulariser"] * np.eye(values["factors"])

    def solve(items: Floats, weights: Floats) -> Floats:
        confidence = values["alpha"] * weights
        gram = shared + (items.T * (confidence - 1)) @ items
        return np.asarray(np.linalg.solve(gram, confidence @ items), np.float64)

    return each_user(factors, _with_weight(ratings), solve)


def _with_weight(ratings: Matrix) -> Matrix:
    """implicit would leave a cell of weight 0 out of its loss, where one that is not rated counts against the item."""
    return ratings.where(ratings.values > 0)


def _weighing(summary: str, parameters: tuple[Parameter, ...], fit: InPython, **declared: Any) -> Entry:
    return Entry(
        summary,
        (*parameters, WEIGHTS),
        fit,
        predicts_ratings=False,
        weigh=_weighed,
        reads_values=lambda values: values["weights"] != "binary",
        format_1_defaults={"weights": "binary"},
        **declared,
    )


POPULAR = Entry(
    "The items with the most training ratings",
    builtin=lambda problem, values, seed, stop: Popularity(problem.train),
    predicts_ratings=False,
    reads_values=lambda values: False,
)
EASE = _weighing(
    "A weight for each pair of items, in closed form",
    (Parameter("regulariser", float, 250.0, LEAST_REGULARISER),),
    _ease,
)
PURESVD = _weighing(
    "A truncated singular value decomposition",
    (count("factors", 20, MOST_FACTORS),),
    _puresvd,
    fold_in=lambda factors, ratings, values: _projected(ratings, factors.items),
)
IALS = _weighing(
    "Alternating least squares for implicit feedback",
    (
        count("factors", 32, MOST_FACTORS),
        Parameter("regulariser", float, 10.0, LEAST_REGULARISER),
        Parameter("alpha", float, 1.0, 1),
        count("rounds", 15),
    ),
    _ials,
    fold_in=_ials_fold_in,
    needs="implicit",
)
