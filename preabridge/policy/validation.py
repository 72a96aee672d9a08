"""Accuracy by stratified cross-validation."""

import warnings

import numpy as np
import pandas as pd

from preabridge.errors import InputError, whole_number
from preabridge.policy.coding import BLANK, CodedColumn
from preabridge.policy.experience import Experienced
from preabridge.policy.grow import grow
from preabridge.policy.settings import PURITY, checked_settings, is_cautious
from preabridge.policy.text import Names
from preabridge.policy.training import training_set
from preabridge.policy.tree import Tree, User, cautious_policy, top_policies
from preabridge.support.arrays import Counts
from preabridge.support.seeds import stream
from preabridge.support.wording import counted
from preabridge.tabular.columns import first_few, shown
from preabridge.tabular.table import TableSource


def evaluate(
    table: TableSource,
    policies: Names = None,
    *,
    folds: int = 10,
    seed: int = 0,
    cautious: bool | None = None,
    ignore: Names = None,
    keep: Names = None,
    categorical: Names = None,
    order: Names = None,
    experienced: Experienced = None,
    long: Names = None,
    demographics: TableSource | None = None,
    criterion: str = "gain-ratio",
    prune: bool = True,
    min_branch: int | None = None,
    purity: float = PURITY,
    max_depth: int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Measure by stratified cross-validation how often the advisor suggests a user's own policy.

    But for `folds`, `seed` and `cautious`, the arguments are those of `fit`, which says more about them.

    Args:
        table: A row for each existing user: the path of a CSV or ARFF file, a DataFrame, or "demo" for 2,000
            synthetic users.
        policies: The columns that hold policies. Only "demo" may leave them out. For a long table they are
            the attributes to score, and None means all.
        folds: The number of folds, 2 or more. Each policy's users are dealt evenly over them.
        seed: The same seed gives the same folds.
        cautious: Which suggestions `accuracy` and `too_open` score, as in `Advisor.suggest`. None means the cautious
            ones if there is an `order`.
        ignore: Columns that are not demographics.
        keep: Columns that are demographics, though they look like ids or policies.
        categorical: Columns whose numbers are only labels.
        order: Every policy, the most private first, to settle ties and to tell what is more open.
        experienced: A rule such as "days>=30", a list of rules or a mask. Only these rows are learnt from and scored.
        long: For a table with a row for each user and attribute, its user, attribute and policy columns.
        demographics: For a long table, a second table with the users' ids and demographics.
        criterion: "gain-ratio", or "gain" for plain information gain.
        prune: Whether to remove the branches that only fit noise.
        min_branch: The fewest users on a branch. None means 5.
        purity: A node is not split once this fraction of its users agree.
        max_depth: The most tests from the root to a leaf. None means 100.
        encoding: The file's encoding, if it is not UTF-8.

    Returns:
        A row for each attribute. `accuracy` is the fraction of held-out users whose policy was suggested, and
        `majority_accuracy` is the same for the training folds' commonest policy. `users` counts those who have
        a policy for the `attribute`, and `folds` repeats the argument. With an order there are five more.
        `too_open` is the fraction who were suggested a more open policy than their own. Whatever `cautious` is,
        `cautious_accuracy` and `cautious_too_open` score the cautious suggestions, and `plain_accuracy` and
        `plain_too_open` those of the plain majority.

    Raises:
        InputError: Fewer users have a policy than there are folds, or `fit` would refuse the arguments.

    Example:
        >>> import preabridge as pb
        >>> scores = pb.policy.evaluate("demo", "photos", folds=5).round(2)
        >>> scores[["attribute", "accuracy", "majority_accuracy", "too_open", "users"]]
          attribute  accuracy  majority_accuracy  too_open  users
        0    photos      0.87               0.48      0.06   1919
    """
    settings = checked_settings(criterion, prune, min_branch, purity, max_depth)
    folds, seed = whole_number("The number of folds", folds, 2), whole_number("seed", seed, 0)
    training = training_set(
        table,
        policies,
        settings.min_branch,
        ignore=ignore,
        keep=keep,
        categorical=categorical,
        order=order,
        experienced=experienced,
        long=long,
        demographics=demographics,
        encoding=encoding,
    )
    cautious = is_cautious(cautious, training.order)
    dealt = [stratified_folds(target, folds, seed) for target in training.attributes]
    users = list(zip(*(column.by_user() for column in training.features), strict=True))
    rows = []
    tested: set[int] = set()
    for target, fold in zip(training.attributes, dealt, strict=True):
        other_folds = (np.flatnonzero((fold != BLANK) & (fold != number)) for number in range(folds))
        trees = [grow(training.features, target, learnt_from, settings) for learnt_from in other_folds]
        rows.append(_scores(trees, users, target, fold, ordered=bool(training.order), cautious=cautious))
        tested.update(*(tree.tested for tree in trees))
    training.refuse_suspect_features(tested)
    return pd.DataFrame(rows)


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


def _scores(
    trees: list[Tree], users: list[User], target: CodedColumn, fold: Counts, ordered: bool, cautious: bool
) -> dict[str, object]:
    """Each tree is scored on the fold that it has not seen."""
    guesses = np.full((len(users), 3), BLANK)
    for number, tree in enumerate(trees):
        held_out = np.flatnonzero(fold == number)
        routes = [tree.route(users[user]) for user in held_out.tolist()]
        shares = {route: tree.shares(route) for route in set(routes)}
        overall = target.users_by_value(np.flatnonzero(fold != number)).argmax()
        policies = {route: (top_policies(share)[0], cautious_policy(share), overall) for route, share in shares.items()}
        guesses[held_out] = [policies[route] for route in routes]
    own = target.codes[fold != BLANK]
    plain, careful, commonest = guesses[fold != BLANK].T
    suggested = careful if cautious else plain
    scores = {
        "attribute": target.name,
        "accuracy": (suggested == own).mean(),
        "majority_accuracy": (commonest == own).mean(),
        "users": len(own),
        "folds": len(trees),
    }
    if ordered:  # a greater code is then a more open policy
        scores["too_open"] = (suggested > own).mean()
        for kind, guessed in ("cautious", careful), ("plain", plain):
            scores[f"{kind}_accuracy"] = (guessed == own).mean()
            scores[f"{kind}_too_open"] = (guessed > own).mean()
    return scores
