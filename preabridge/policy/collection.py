"""Existing users' demographics and policies, coded for growing trees."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.policy import synthetic
from preabridge.policy.coding import BLANK, NO_NUMBER, CodedColumn, category_column, feature_column
from preabridge.policy.experience import Experience, Experienced
from preabridge.policy.ids import suspects
from preabridge.policy.long import demographics_table, long_users
from preabridge.policy.tables import users_table
from preabridge.policy.text import Names, find_names, separate_names
from preabridge.policy.users import wide_users
from preabridge.tabular.columns import first_few, shown
from preabridge.tabular.spelling import folded
from preabridge.tabular.table import TableSource

MOST_POLICIES = 50
MOST_FEATURES = 1000


@dataclass(frozen=True)
class Collection:
    features: list[CodedColumn]
    attributes: list[CodedColumn]  # each one's policies are in the order that settles ties
    ignored: list[str]
    order: list[str]
    experience: Experience | None
    suspected_ids: dict[int, str]


def collect(
    source: TableSource,
    policies: Names,
    *,
    ignore: Names,
    categorical: Names,
    order: Names,
    experienced: Experienced,
    long: Names,
    demographics: TableSource | None,
    encoding: str | None,
) -> Collection:
    if demographics is not None and long is None:
        raise InputError("--demographics goes with a long table. Name its columns: --long USER,ATTRIBUTE,POLICY.")
    if demographics is None:
        table, second = users_table(source, encoding), None
    else:  # of a file and a DataFrame, the encoding is the file's
        table = users_table(source, None if isinstance(source, pd.DataFrame) else encoding)
        second = demographics_table(demographics, None if isinstance(demographics, pd.DataFrame) else encoding)
    if long is None:
        users = wide_users(table, policies, ignore, experienced)
    else:
        users = long_users(table, long, second, policies, ignore, experienced)
    where = table.attrs["source"]
    nominal = {*find_names("column", categorical, users.columns), *users.nominal}
    if table.attrs["demo"] and order is None and set(users.policies) <= set(synthetic.ATTRIBUTES):
        order = synthetic.ORDER
    if len(users.demographics) > MOST_FEATURES:
        raise InputError(
            f"{where} has {len(users.demographics):,} demographic columns; the limit is {MOST_FEATURES:,}."
        )

    attributes = [_policy_column(category_column(cells)) for cells in users.policies.values()]
    ranking = separate_names(order, [str(value) for column in attributes for value in column.values])
    features = [
        category_column(cells) if name in nominal else feature_column(cells)
        for name, cells in users.demographics.items()
    ]
    if not features:
        hint = " --demographics names a second table that holds them." if long and second is None else ""
        raise InputError(f"{where} has no demographic column left to learn from.{hint}")
    ranked = [_ranked(column, ranking) for column in attributes]
    return Collection(features, ranked, users.ignored, ranking, users.experience, suspects(features, users.everyone))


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
        if doubtful := [policy for policy in policies if policy in NO_NUMBER and policy != "None"]:
            warnings.warn(
                f"In {shown(column.name)}, {shown(doubtful[0])} counts as a policy. "
                "If it means that a user has none, empty those cells.",
                stacklevel=4,
            )
        users = np.bincount(column.codes[column.codes != BLANK])
        return column.reordered([policies[code] for code in np.argsort(-users, kind="stable")])
    rank = {folded(policy): position for position, policy in enumerate(order)}
    if len(rank) < len(order):
        raise InputError(f"The order of policies names one twice: {first_few(order, MOST_POLICIES)}.")
    if omitted := [policy for policy in policies if folded(policy) not in rank]:
        raise InputError(
            f"The order of policies omits {first_few(omitted)}, found in {shown(column.name)}. "
            "List every policy, the most private first."
        )
    return column.reordered(sorted(policies, key=lambda policy: rank[folded(policy)]))
