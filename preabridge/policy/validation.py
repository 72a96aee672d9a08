"""Accuracy by stratified cross-validation."""

import warnings

import numpy as np
import pandas as pd

from preabridge.arrays import Counts
from preabridge.errors import InputError, whole_number
from preabridge.policy.coding import BLANK, CodedColumn
from preabridge.policy.collection import collect
from preabridge.policy.grow import grow
from preabridge.policy.settings import PURITY, Settings, checked_settings
from preabridge.policy.text import Names
from preabridge.policy.tree import User, leaders
from preabridge.seeds import stream
from preabridge.tabular.columns import first_few, shown
from preabridge.tabular.table import TableSource
from preabridge.wording import counted


def evaluate(
    table: TableSource,
    policies: Names = None,
    *,
    folds: int = 10,
    seed: int = 0,
    ignore: Names = None,
    categorical: Names = None,
    order: Names = None,
    criterion: str = "gain-ratio",
    prune: bool = True,
    min_branch: int | None = None,
    purity: float = PURITY,
    max_depth: int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Measure by stratified cross-validation how often the advisor suggests a user's own policy.

    But for `folds` and `seed`, the arguments are those of `fit`, which says more about them.

    Args:
        table: A row for each existing user: the path of a CSV or ARFF file, a DataFrame, or "demo" for 2,000
            synthetic users.
        policies: The columns that hold policies. Only "demo" may leave them out.
        folds: The number of folds, 2 or more. Each policy's users are dealt evenly over them.
        seed: The same seed gives the same folds.
        ignore: Columns that are not demographics.
        categorical: Columns whose numbers are only labels.
        order: Every policy, the most private first, to settle ties.
        criterion: "gain-ratio", or "gain" for plain information gain.
        prune: Whether to remove the branches that only fit noise.
        min_branch: The fewest users on a branch. None means 2, or 1 for unpruned plain gain.
        purity: A node is not split once this fraction of its users agree.
        max_depth: The most tests from the root to a leaf. None means 100.
        encoding: The file's encoding, if it is not UTF-8.

    Returns:
        A row for each attribute. `accuracy` is the fraction of held-out users whose policy was suggested, and
        `majority_accuracy` is the same for the training folds' commonest policy. `users` counts those who have
        a policy for the `attribute`, and `folds` repeats the argument.

    Raises:
        InputError: Fewer users have a policy than there are folds, or `fit` would refuse the arguments.

    Example:
        >>> import preabridge as pb
        >>> pb.policy.evaluate("demo", "photos", folds=5).round(2)
          attribute  accuracy  majority_accuracy  users  folds
        0    photos      0.87               0.48   1919      5
    """
    settings = checked_settings(criterion, prune, min_branch, purity, max_depth)
    folds, seed = whole_number("The number of folds", folds, 2), whole_number("seed", seed, 0)
    collection = collect(table, policies, ignore, categorical, order, encoding)
    dealt = [stratified_folds(target, folds, seed) for target in collection.attributes]
    users = list(zip(*(column.by_user() for column in collection.features), strict=True))
    rows = [
        _cross_validate(collection.features, users, target, fold, settings)
        for target, fold in zip(collection.attributes, dealt, strict=True)
    ]
    return pd.DataFrame(rows, columns=["attribute", "accuracy", "majority_accuracy", "users", "folds"])


def stratified_folds(target: CodedColumn, folds: int, seed: int) -> Counts:
    """Each user's fold, or BLANK without a policy. Each policy's users are shuffled and dealt out in turn."""
    users = stream(seed, "policy folds").permutation(np.flatnonzero(target.codes != BLANK))
    if len(users) < folds:
        raise InputError(
            f"{shown(target.name)} has {counted(len(users), 'user')} with a policy, too few for {folds:,} folds."
        )
    sizes = np.bincount(target.codes[users])
    if rare := [str(policy) for policy, size in zip(target.values, sizes, strict=True) if size < folds]:
        warnings.warn(
            f"In {shown(target.name)}, fewer than {folds} users chose {first_few(rare)}, so some folds hold none.",
            stacklevel=3,
        )
    fold = np.full(len(target.codes), BLANK, dtype=np.int64)
    fold[users[np.argsort(target.codes[users], kind="stable")]] = np.arange(len(users)) % folds
    return fold


def _cross_validate(
    features: list[CodedColumn], users: list[User], target: CodedColumn, fold: Counts, settings: Settings
) -> tuple[str, float, float, int, int]:
    folds, known = int(fold.max()) + 1, fold != BLANK
    suggested, commonest = np.full((2, len(users)), BLANK)
    for number in range(folds):
        tree = grow(features, target, np.flatnonzero(known & (fold != number)), settings)
        held_out = np.flatnonzero(fold == number)
        routes = [tree.route(users[user]) for user in held_out.tolist()]
        policies = {route: leaders(tree.shares(route))[0] for route in set(routes)}
        suggested[held_out] = [policies[route] for route in routes]
        commonest[held_out] = leaders(tree.nodes[0].counts)[0]
    accuracy, majority_accuracy = ((guess == target.codes)[known].mean() for guess in (suggested, commonest))
    return target.name, accuracy, majority_accuracy, int(known.sum()), folds
