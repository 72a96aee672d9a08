"""Accuracy by stratified cross-validation."""

import warnings
from collections import defaultdict

import numpy as np
import pandas as pd

from preabridge.arrays import Counts
from preabridge.errors import InputError, whole_number
from preabridge.policy.collection import collect
from preabridge.policy.grow import Column, grow
from preabridge.policy.newcomers import values_of
from preabridge.policy.settings import PURITY, Settings, checked_settings
from preabridge.policy.splits import BLANK
from preabridge.policy.text import Names, plural
from preabridge.policy.tree import Route, Value, leaders
from preabridge.seeds import stream
from preabridge.tabular.columns import listed, shown
from preabridge.tabular.table import TableSource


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
    """A row for each attribute: `attribute`, `accuracy`, `majority_accuracy`, `users` and `folds`.

    `majority_accuracy` is that of always suggesting the training folds' commonest policy.
    The other arguments are those of `fit`.
    """
    settings = checked_settings(criterion, prune, min_branch, purity, max_depth)
    folds, seed = whole_number("The number of folds", folds, 2), whole_number("seed", seed, 0)
    collection = collect(table, policies, ignore, categorical, order, encoding)
    dealt = [stratified_folds(target, folds, seed) for target in collection.attributes]
    users = list(zip(*map(values_of, collection.features), strict=True))
    return pd.DataFrame(
        _cross_validate(collection.features, users, target, fold, settings)
        for target, fold in zip(collection.attributes, dealt, strict=True)
    )


def stratified_folds(target: Column, folds: int, seed: int) -> Counts:
    """Each user's fold, or BLANK without a policy. Each policy's users are shuffled and dealt out in turn."""
    users = stream(seed, "policy folds").permutation(np.flatnonzero(target.codes != BLANK))
    if len(users) < folds:
        raise InputError(
            f"{shown(target.name)} has {plural(len(users), 'user')} with a policy, too few for {folds:,} folds."
        )
    sizes = np.bincount(target.codes[users])
    if rare := [str(policy) for policy, size in zip(target.values, sizes, strict=True) if size < folds]:
        warnings.warn(
            f"In {shown(target.name)}, fewer than {folds} users chose {listed(rare)}, so some folds hold none.",
            stacklevel=3,
        )
    fold = np.full(len(target.codes), BLANK, dtype=np.int64)
    fold[users[np.argsort(target.codes[users], kind="stable")]] = np.arange(len(users)) % folds
    return fold


def _cross_validate(
    features: list[Column], users: list[tuple[Value, ...]], target: Column, fold: Counts, settings: Settings
) -> dict[str, object]:
    right = majority_right = 0
    folds, known = int(fold.max()) + 1, fold != BLANK
    for held_out in range(folds):
        tree = grow(features, target, np.flatnonzero(known & (fold != held_out)), settings)
        majority = leaders(tree.nodes[0].counts)[0]
        chosen: dict[Route, list[int]] = defaultdict(list)
        for user in np.flatnonzero(fold == held_out).tolist():
            chosen[tree.route(users[user])].append(int(target.codes[user]))
        for route, policies in chosen.items():
            right += policies.count(leaders(tree.shares(route))[0])
            majority_right += policies.count(majority)
    total = int(known.sum())
    return {
        "attribute": target.name,
        "accuracy": right / total,
        "majority_accuracy": majority_right / total,
        "users": total,
        "folds": folds,
    }
