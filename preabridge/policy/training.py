"""Existing users' demographics and policies, coded for growing trees."""

import warnings
from collections.abc import Container
from dataclasses import dataclass

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.policy import synthetic
from preabridge.policy.coding import CodedColumn, category_column, feature_column
from preabridge.policy.experience import Experience, Experienced
from preabridge.policy.ids import suspects
from preabridge.policy.long import demographics_table, long_users
from preabridge.policy.spellings import plain_spelling, refuse_typos
from preabridge.policy.tables import users_table
from preabridge.policy.text import Names, find_names, separate_names
from preabridge.policy.users import wide_users
from preabridge.support.wording import counted
from preabridge.tabular.columns import first_few, shown
from preabridge.tabular.table import TableSource

MOST_POLICIES = 50
MOST_FEATURES = 1000
ANSWERS = {"yes", "no", "y", "n", "true", "false", "0", "1", "none"}  # a demographic may have these too


@dataclass(frozen=True)
class TrainingSet:
    features: list[CodedColumn]
    attributes: list[CodedColumn]  # each one's policies are in the order that settles ties
    ignored: list[str]
    order: list[str]
    experience: Experience | None
    suspects: dict[int, str]  # by position, the features that may be no demographics, each with the sign of it

    def refuse_suspect_features(self, tested: Container[int]) -> None:
        """Such a feature flatters the accuracy, and is no help to a newcomer. One that no tree has `tested` is idle."""
        for feature, sign in self.suspects.items():
            if feature in tested:
                raise InputError(
                    f"{sign}, and a tree tests it. Leave it out with --ignore {shown(self.features[feature].name)} or, "
                    "if it is a demographic that a new user has, name it with --keep."
                )


def training_set(
    source: TableSource,
    policies: Names,
    min_branch: int,
    *,
    ignore: Names = None,
    keep: Names = None,
    categorical: Names = None,
    order: Names = None,
    experienced: Experienced = None,
    long: Names = None,
    demographics: TableSource | None = None,
    encoding: str | None = None,
) -> TrainingSet:
    if demographics is not None and long is None:
        raise InputError("--demographics goes with a long table. Name its columns: --long USER,ATTRIBUTE,POLICY.")
    if demographics is None:
        table, second = users_table(source, encoding), None
    else:  # of a file and a DataFrame, the encoding is the file's
        table = users_table(source, None if isinstance(source, pd.DataFrame) else encoding)
        second = demographics_table(demographics, None if isinstance(demographics, pd.DataFrame) else encoding)
    keep = separate_names(keep, [*table.columns, *([] if second is None else second.columns)])
    if long is None:
        users = wide_users(table, policies, ignore, keep, experienced)
    else:
        users = long_users(table, long, second, policies, ignore, keep, experienced)
    where = table.attrs["source"]
    nominal = {*find_names("column", categorical, users.columns), *users.nominal}
    if table.attrs["demo"] and order is None and set(users.policies) <= set(synthetic.ATTRIBUTES):
        order = synthetic.ORDER
    if len(users.demographics) > MOST_FEATURES:
        raise InputError(
            f"{where} has {len(users.demographics):,} demographic columns; the limit is {MOST_FEATURES:,}."
        )

    attributes = [_policy_column(category_column(cells, plain_spelling)) for cells in users.policies.values()]
    ranking = separate_names(order, [str(value) for column in attributes for value in column.values])
    features = [
        category_column(cells) if name in nominal else feature_column(cells)
        for name, cells in users.demographics.items()
    ]
    if not features:
        hint = " --demographics names a second table that holds them." if long and second is None else ""
        raise InputError(f"{where} has no demographic column left to learn from.{hint}")
    ranked = [_ranked(column, ranking) for column in attributes]
    ranked = _with_enough_users(ranked, min_branch, are_named=policies is not None)
    kept = find_names("column", keep, users.columns)
    signs = suspects(features, users.everyone) | _further_policies(features, attributes, ranking)
    signs = {feature: sign for feature, sign in signs.items() if features[feature].name not in kept}
    return TrainingSet(features, ranked, users.ignored, ranking, users.experience, signs)


def _with_enough_users(attributes: list[CodedColumn], least: int, are_named: bool) -> list[CodedColumn]:
    """Even a tree with no branch is a rule about all its users."""
    few = [column.name for column in attributes if column.users_by_value().sum() < least]
    problem = f"Fewer than {counted(least, 'user')} have a policy for {first_few(few)}"
    if few and (are_named or len(few) == len(attributes)):
        raise InputError(f"{problem}, so a rule would say too much about each. A lower --min-branch allows that.")
    if few:
        warnings.warn(f"{problem}, which is therefore left out.", stacklevel=4)
    return [column for column in attributes if column.name not in few]


def _further_policies(features: list[CodedColumn], attributes: list[CodedColumn], order: list[str]) -> dict[int, str]:
    """The features that seem to be policy columns which were neither named nor ignored."""
    policies = {plain_spelling(str(policy)) for column in attributes for policy in column.values}
    policies = (policies | set(map(plain_spelling, order))) - ANSWERS
    signs = {}
    for position, column in enumerate(features):
        if not column.numeric and len(column.values) <= MOST_POLICIES:
            shared = [str(value) for value in column.values if plain_spelling(str(value)) in policies]
            if len(shared) > max(1, len(column.values) / 2):
                signs[position] = f"{shown(column.name)} holds policies, such as {first_few(shared, 2)}"
    return signs


def _policy_column(column: CodedColumn) -> CodedColumn:
    if not column.values:
        raise InputError(f"No user has a policy for {shown(column.name)}.")
    if len(column.values) > MOST_POLICIES:
        raise InputError(
            f"{shown(column.name)} holds {len(column.values):,} different policies; the limit is "
            f"{MOST_POLICIES}. Is it a policy column?"
        )
    return column


def _ranked(column: CodedColumn, order: list[str]) -> CodedColumn:
    """The most private policy first or, with no order, the commonest."""
    policies = [str(value) for value in column.values]
    if not order:
        refuse_typos(column)
        return column.reordered([policies[code] for code in np.argsort(-column.users_by_value(), kind="stable")])
    rank = {plain_spelling(policy): position for position, policy in enumerate(order)}
    if len(rank) < len(order):
        raise InputError(f"The order of policies names one twice: {first_few(order, MOST_POLICIES)}.")
    if omitted := [policy for policy in policies if plain_spelling(policy) not in rank]:
        raise InputError(
            f"The order of policies omits {first_few(omitted)}, found in {shown(column.name)}. "
            "Correct any typo, and list every policy, the most private first."
        )
    return column.reordered(sorted(policies, key=lambda policy: rank[plain_spelling(policy)]))
