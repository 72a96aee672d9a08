"""Existing users as text, with a cell for each user in every column, and how a wide table gives them."""

from dataclasses import dataclass

import pandas as pd

from preabridge.errors import InputError
from preabridge.policy import synthetic
from preabridge.policy.experience import Experience, Experienced, row_filter
from preabridge.policy.ids import refuse_long, without_named_ids
from preabridge.policy.tables import Cells
from preabridge.policy.text import Names, find_names
from preabridge.tabular.columns import first_few, shown


@dataclass(frozen=True)
class Users:
    demographics: dict[str, Cells]
    policies: dict[str, Cells]  # by attribute
    everyone: dict[str, Cells]  # the demographics of inexperienced users too, in which an id is plainer to see
    columns: list[str]
    ignored: list[str]
    nominal: list[str]
    experience: Experience | None


def wide_users(table: pd.DataFrame, policies: Names, ignore: Names, keep: list[str], experienced: Experienced) -> Users:
    """From a table with a row for each user."""
    names = list(table.columns)
    targets, ignored = find_names("column", policies, names), find_names("column", ignore, names)
    if table.attrs["demo"]:
        targets = targets or [name for name in synthetic.ATTRIBUTES if name not in ignored]
        ignored += [name for name in synthetic.ATTRIBUTES if name not in targets + ignored]
    if not targets:
        raise InputError(
            "Name the policy columns with --policy or, if a row holds one user's policy for one attribute, "
            f"give --long USER,ATTRIBUTE,POLICY. {table.attrs['source']} has {first_few(names, 30)}."
        )
    if both := [name for name in targets if name in ignored]:
        raise InputError(f"{shown(both[0])} cannot be both a policy column and ignored.")
    cells = {name: table[name] for name in names}
    filters = row_filter(experienced, table, names)
    chosen = filters.rows(cells, len(table))
    if len(targets) == 1:
        refuse_long(table, targets[0], keep)
    ignored += [name for name in filters.columns if name not in targets + ignored]
    everyone = without_named_ids({name: cells[name] for name in names if name not in targets + ignored}, keep)
    rows = slice(None) if chosen.all() else chosen  # a slice copies nothing
    return Users(
        demographics={name: column.iloc[rows] for name, column in everyone.items()},
        policies={name: cells[name].iloc[rows] for name in targets},
        everyone=everyone,
        columns=names,
        ignored=list(dict.fromkeys(ignored + [name for name in names if name not in [*targets, *everyone]])),
        nominal=table.attrs["nominal"],
        experience=filters.record(int(chosen.sum()), len(table)),
    )
