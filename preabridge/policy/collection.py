"""Existing users' demographics and policies, read from a table."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.policy import synthetic
from preabridge.policy.coding import BLANK, NO_NUMBER, CodedColumn, category_column, feature_column
from preabridge.policy.text import Names, find_names, separate_names
from preabridge.tabular.columns import first_few, shown
from preabridge.tabular.spelling import folded
from preabridge.tabular.table import TableSource, read_table

DEMO = "demo"
MOST_POLICIES = 50
MOST_FEATURES = 1000
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uid|user|row|index)|userid|column 1|unnamed: 0)|.*[a-z]I[dD]")


@dataclass(frozen=True)
class Collection:
    features: list[CodedColumn]
    attributes: list[CodedColumn]  # each one's policies are in the order that settles ties
    ignored: list[str]
    order: list[str]


def users_table(source: TableSource, encoding: str | None) -> pd.DataFrame:
    """The table's text, in which `?` is missing too. Its `attrs` let messages name the source and the row."""
    demo = isinstance(source, str) and source == DEMO
    table = read_table(synthetic.synthetic()) if demo else read_table(source, encoding=encoding)
    attributes = table.attrs | ({"source": "The synthetic example"} if demo else {})
    if table.empty:
        raise InputError(f"{attributes['source']} has no users: it needs a header, then a row for each user.")
    table = table.mask(table == "?")
    table.attrs = attributes | {"demo": demo, "unit": "row" if isinstance(source, pd.DataFrame) else "line"}
    return table


def collect(
    source: TableSource, policies: Names, ignore: Names, categorical: Names, order: Names, encoding: str | None
) -> Collection:
    table = users_table(source, encoding)
    names, where = list(table.columns), table.attrs["source"]
    targets = find_names("column", policies, names)
    ignored = find_names("column", ignore, names)
    nominal = {*find_names("column", categorical, names), *table.attrs["nominal"]}
    if table.attrs["demo"]:
        targets = targets or [name for name in synthetic.ATTRIBUTES if name not in ignored]
        ignored += [name for name in synthetic.ATTRIBUTES if name not in targets + ignored]
        if order is None and set(targets) <= set(synthetic.ATTRIBUTES):
            order = synthetic.ORDER
    if not targets:
        raise InputError(f"Name the policy columns with --policy. {where} has {first_few(names, 30)}.")
    if both := [name for name in targets if name in ignored]:
        raise InputError(f"{shown(both[0])} cannot be both a policy column and ignored.")
    others = [name for name in names if name not in targets + ignored]
    if len(others) > MOST_FEATURES:
        raise InputError(f"{where} has {len(others):,} demographic columns; the limit is {MOST_FEATURES:,}.")

    attributes = [_policy_column(category_column(table[name])) for name in targets]
    ranking = separate_names(order, [str(value) for column in attributes for value in column.values])
    features = []
    for name in others:
        cells = table[name].dropna()
        # Where a table is sorted by policy, a threshold on numbered ids would seem to explain everything.
        if _ID_NAME.fullmatch(name) and len(cells) > 1 and cells.is_unique:
            warnings.warn(f"Left out {shown(name)}, which holds a different id for each user.", stacklevel=3)
            ignored.append(name)
        elif name in nominal:
            features.append(category_column(table[name]))
        else:
            features.append(feature_column(table[name]))
            if _counts_the_rows(features[-1]):
                warnings.warn(f"{shown(name)} numbers the rows. If it is an id, --ignore it.", stacklevel=3)
    if not features:
        raise InputError(f"{where} has no demographic column left to learn from.")
    return Collection(features, [_ranked(column, ranking) for column in attributes], ignored, ranking)


def _counts_the_rows(column: CodedColumn) -> bool:
    rows = len(column.codes)
    in_order = rows >= 20 and np.array_equal(column.codes, np.arange(rows))
    return column.numeric and in_order and bool((np.diff(column.values) == 1).all())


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
