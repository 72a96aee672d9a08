"""Existing users from a long table, which has a row for each user and attribute, as a database does."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.policy.coding import BLANK, category_column
from preabridge.policy.experience import Experienced, row_filter
from preabridge.policy.ids import without_named_ids
from preabridge.policy.spellings import plain_spelling
from preabridge.policy.tables import Cells, place, users_table
from preabridge.policy.text import Names, find_name, find_names, separate_names
from preabridge.policy.users import Users
from preabridge.support.arrays import Counts
from preabridge.support.wording import counted
from preabridge.tabular.columns import first_few, shown
from preabridge.tabular.spelling import folded
from preabridge.tabular.table import TableSource

MOST_ATTRIBUTES = 1000
_KEY_NAME = re.compile(r"(?i)u?id|user([ _-]?id)?")
_ONE_VALUE = "A user has one value of a demographic. Correct it or, if the column is no demographic, --ignore it."
_ONE_POLICY = "Remove the row that no longer holds, or choose the rows with --experienced."


class _Owners(NamedTuple):
    """Whose each row is, as a position in `ids`."""

    user: Counts
    ids: list[str]

    def one_each(self, cells: Cells, rows: Counts, what: str, advice: str) -> Cells:
        """A cell for each user: the one on which the user's `rows` agree, where they are not empty."""
        codes, texts = pd.factorize(cells.to_numpy()[rows])
        rows, codes = rows[codes != BLANK], codes[codes != BLANK]
        users, firsts, group = np.unique(self.user[rows], return_index=True, return_inverse=True)
        if (codes != codes[firsts][group]).any():
            meaning = pd.factorize(np.array([folded(text) for text in texts], dtype=object))[0][codes]
            for clash in np.flatnonzero(meaning != meaning[firsts][group])[:1]:
                row, first = rows[clash], rows[firsts[group[clash]]]
                raise InputError(
                    f"{place(cells, row)}: user {shown(self.ids[self.user[row]])} has {shown(cells.iloc[row])} for "
                    f"{shown(what)}, but {shown(cells.iloc[first])} in {cells.attrs['unit']} {cells.index[first]}. "
                    f"{advice}"
                )
        row_of = np.full(len(self.ids), BLANK)
        row_of[users] = rows[firsts]
        return _taken(cells, row_of).rename(what)


def _taken(cells: Cells, rows: Counts) -> Cells:
    """The cells at these positions, which keep their lines. BLANK gives a missing cell."""
    return cells.iloc[rows].where(rows != BLANK)


def _owners(ids: Cells) -> _Owners:
    if len(empty := np.flatnonzero(ids.isna())):
        raise InputError(f"{place(ids, empty[0])}: {shown(str(ids.name))} is empty, so the row belongs to no user.")
    codes, texts = pd.factorize(ids.to_numpy())
    # Case counts in an id, but a spreadsheet's 7.0 is 7.
    user, distinct = pd.factorize(np.array([re.sub(r"^(\d+)\.0$", r"\1", text) for text in texts], dtype=object))
    return _Owners(user[codes].astype(np.int64), distinct.tolist())


def demographics_table(source: TableSource, encoding: str | None) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame) and source.index.name not in (None, *source.columns):
        source = source.reset_index()  # a table of users is often indexed by their ids
    table = users_table(source, encoding)
    if isinstance(source, pd.DataFrame):
        table.attrs["source"] = "The DataFrame of demographics"
    return table


def _key(second: pd.DataFrame, user: str) -> str:
    """The second table's column of ids. A database calls it `id` there, and `user_id` in its other tables."""
    names = list(second.columns)
    keys = [same] if (same := find_name(user, names)) else [name for name in names if _KEY_NAME.fullmatch(name)]
    if len(keys) != 1:
        raise InputError(
            f"{second.attrs['source']} needs the users' ids in a column called {shown(user)}. "
            f"It has {first_few(names, 30)}."
        )
    return str(keys[0])


def _joined(second: pd.DataFrame, key: str, names: Sequence[str], owners: _Owners) -> dict[str, Cells]:
    """These columns of the second table, with a cell for each row of the long one."""
    listed, where = _owners(second[key]), second.attrs["source"]
    position = pd.Index(listed.ids).get_indexer(pd.Index(owners.ids))
    absent = [owners.ids[user] for user in np.flatnonzero(position == BLANK)]
    if len(absent) == len(owners.ids):
        raise InputError(
            f"{where} has none of the long table's users, such as {first_few(absent, 3)}. "
            f"Its {shown(key)} holds {first_few(listed.ids, 3)}."
        )
    if absent:
        warnings.warn(
            f"{where} lacks {counted(len(absent), 'user')}, whose demographics count as missing: {first_few(absent)}.",
            stacklevel=2,
        )
    rows = np.arange(len(second))
    return {
        name: _taken(listed.one_each(second[name], rows, name, _ONE_VALUE), position[owners.user]) for name in names
    }


def _refuse_clash(own: Cells, joined: Cells) -> None:
    """A column of both tables, such as `status`, may mean something else in each."""
    for row in np.flatnonzero(own.notna().to_numpy() & (own.to_numpy() != joined.to_numpy())).tolist():
        if pd.isna(joined.iloc[row]) or folded(own.iloc[row]) != folded(joined.iloc[row]):
            raise InputError(
                f"{place(own, row)}: both tables have {shown(str(own.name))}, and they differ here. "
                "Rename one of the two or, if neither is needed, --ignore it."
            )


def _policies(attributes: Cells, policies: Cells, owners: _Owners, rows: Counts, wanted: Names) -> dict[str, Cells]:
    """Each attribute's policies in these rows, in the order in which the table first names the attributes."""
    column = category_column(attributes, plain_spelling)
    given = policies.notna().to_numpy()
    if len(empty := np.flatnonzero((column.codes == BLANK) & given)):
        raise InputError(f"{place(attributes, empty[0])}: there is a policy, but {shown(column.name)} is empty.")
    codes = {str(column.values[code]): code for code in pd.unique(column.codes).tolist() if code != BLANK}
    if find_name(",".join(separate_names(wanted, [])), [str(policies.name)]):  # the column stands for all of them
        wanted = None
    named = find_names("attribute", wanted, list(codes))
    if len(named or codes) > MOST_ATTRIBUTES:
        raise InputError(
            f"{shown(column.name)} holds {len(codes):,} attributes; the limit is {MOST_ATTRIBUTES:,}. "
            "--long names the columns in the order USER,ATTRIBUTE,POLICY."
        )
    rows = rows[given[rows]]
    if not len(rows):
        raise InputError(f"No user to learn from has a policy in {shown(str(policies.name))}.")
    rows_of = {name: rows[column.codes[rows] == codes[name]] for name in named or codes}
    if not named and (unset := [name for name in rows_of if not len(rows_of[name])]):
        warnings.warn(f"Left out {first_few(unset)}, for which no user to learn from has a policy.", stacklevel=2)
        rows_of = {name: own for name, own in rows_of.items() if len(own)}
    return {name: owners.one_each(policies, own, name, _ONE_POLICY) for name, own in rows_of.items()}


def long_users(
    table: pd.DataFrame,
    long: Names,
    second: pd.DataFrame | None,
    attributes: Names,
    ignore: Names,
    keep: list[str],
    experienced: Experienced,
) -> Users:
    """`long` names the user, attribute and policy columns. A `second` table may hold demographics."""
    roles = find_names("column", long, list(table.columns))
    if len(roles) != 3:
        raise InputError(
            "--long takes three different columns: USER,ATTRIBUTE,POLICY. "
            f"{table.attrs['source']} has {first_few(list(table.columns), 30)}."
        )
    user, attribute, policy = roles
    owners = _owners(table[user])
    cells = {name: table[name] for name in table.columns}
    key = user if second is None else _key(second, user)
    further = [] if second is None else [name for name in second.columns if name != key and not find_name(name, roles)]
    twice = [name for name in cells if name not in roles and find_name(name, further)]
    names = [*(name for name in cells if name not in twice), *further]
    ignored = find_names("column", ignore, list(dict.fromkeys([*names, key])))
    filters = row_filter(experienced, table, names)
    if second is not None:
        needed = [name for name in further if name not in ignored or name in filters.columns]
        joined = _joined(second, key, needed, owners)
        for name in twice:
            if same := find_name(name, needed):
                _refuse_clash(cells[name], joined[same])
        cells |= joined

    rows = np.flatnonzero(filters.rows(cells, len(table)))
    policies = _policies(cells[attribute], cells[policy], owners, rows, attributes)
    chosen = np.unique(owners.user[rows])
    others = {name: cells[name] for name in names if name not in [*roles, *ignored, *filters.columns]}
    others = without_named_ids(others, keep)  # the rows' own ids, which would disagree
    demographics = {name: owners.one_each(one, rows, name, _ONE_VALUE).iloc[chosen] for name, one in others.items()}
    demographics = without_named_ids(demographics, keep)
    first_rows = np.unique(owners.user, return_index=True)[1]
    return Users(
        demographics=demographics,
        policies={name: column.iloc[chosen] for name, column in policies.items()},
        everyone={name: cells[name].iloc[first_rows] for name in demographics},
        columns=names,
        ignored=[name for name in dict.fromkeys([*names, key]) if name not in [attribute, policy, *demographics]],
        nominal=table.attrs["nominal"] + ([] if second is None else second.attrs["nominal"]),
        experience=filters.record(len(chosen), len(owners.ids)),
    )
