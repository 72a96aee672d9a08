"""Notices ids. Where a table is sorted by policy, or old accounts differ from new, one seems to explain everything."""

import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.policy.coding import BLANK, CodedColumn
from preabridge.policy.tables import Cells
from preabridge.policy.text import find_name
from preabridge.support.arrays import Counts, Floats
from preabridge.tabular.columns import shown
from preabridge.tabular.table import to_numbers

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uid|user|row|index)|userid|column 1|unnamed: 0)|.*[a-z]I[dD]")
# In a small table these may well differ for every user, or come sorted, so they need stronger evidence.
_MEASURE_NAME = re.compile(r"(?i)(?<![a-z])(age|year|birth|born|income|salary|wage|earning|height|weight)")
# In repeats that chance would give. A run of n numbers lacks n / 2, so no run of ages reaches the second.
SUSPICIOUS, UNMISTAKABLE = 5, 60


def without_named_ids(columns: Mapping[str, Cells], keep: Sequence[str]) -> dict[str, Cells]:
    """All but the columns that are ids both by name and by their values."""
    kept = {}
    for name, cells in columns.items():
        if _ID_NAME.fullmatch(name) and not find_name(name, keep) and cells.count() > 1 and cells.dropna().is_unique:
            warnings.warn(f"Left out {shown(name)}, which holds a different id for each user.", stacklevel=2)
        else:
            kept[name] = cells
    return kept


def suspects(features: Iterable[CodedColumn], everyone: Mapping[str, Cells]) -> dict[int, str]:
    """By position, the features whose values look like ids, each with the sign of it."""
    return {
        position: f"{shown(column.name)} {sign}, as an id does"
        for position, column in enumerate(features)
        if (sign := _sign_of_id(column, everyone[column.name].dropna()))
    }


def _is_id_name(name: str) -> bool:
    """Whether the name suggests an id that may repeat. A row or an index that repeats is something else."""
    return bool(_ID_NAME.fullmatch(name)) and not name.lower().endswith(("row", "index"))


def _sign_of_id(column: CodedColumn, cells: Cells) -> str | None:
    if column.numeric and np.mod(np.array(column.values), 1).any():
        return None
    values, named = cells.nunique(), _is_id_name(column.name)
    # Among few values it is odd only if all differ. Among many, it is odd if each has very few users.
    few_users_each = values >= 5 and len(cells) <= values * np.clip(values / 10, 1, 10 if named else 2)
    if few_users_each and (named or not column.numeric):
        return f"has {values:,} different values for {len(cells):,} users"
    return _sign_in_numbers(column.name, np.array(to_numbers(cells).dropna())) if column.numeric else None


def _sign_in_numbers(name: str, numbers: Floats) -> str | None:
    distinct = np.unique(numbers)
    measure, repeats = bool(_MEASURE_NAME.search(name)), len(numbers) - len(distinct)
    if np.abs(distinct).max() >= 2**53 or (distinct[0] >= 10**8 and not measure):
        return "holds very long numbers"
    if len(distinct) < 5:
        return None
    rising = (np.diff(numbers) > 0).mean()
    in_order = max(rising, 1 - rising) >= 0.9
    expected = _repeats_by_chance(distinct)
    too_few_repeats = expected >= (UNMISTAKABLE if measure else SUSPICIOUS) and repeats <= expected / 10
    if too_few_repeats or not (repeats or measure):
        return "numbers the rows" if in_order else "gives the users each a number of their own"
    return None


def _repeats_by_chance(distinct: Floats) -> float:
    """How many repeats a measurement would have whose values lay as densely. Ids are handed out, so have none."""
    gaps = np.sort(np.diff(distinct)).astype(np.int64)
    usual = gaps[: len(gaps) - len(gaps) // 10]  # ids may come in blocks
    return float(len(distinct) / 2 * np.gcd.reduce(gaps) / max(usual.mean(), 1))


def _equal_pairs(codes: Counts) -> int:
    sizes = np.unique(codes, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def refuse_long(table: pd.DataFrame, policy: str, keep: Sequence[str]) -> None:
    """A long table gives itself away: its users repeat, but next to never with the same attribute."""
    coded = {name: pd.factorize(table[name].to_numpy())[0] for name in table.columns if name != policy}
    sizes = {name: int(codes.max()) + 1 for name, codes in coded.items() if (codes != BLANK).mean() > 0.9}
    repeating = [name for name, size in sizes.items() if 1 < size < 0.9 * len(table)]
    for user in sorted(repeating, key=lambda name: (not _is_id_name(name), -sizes[name]))[:3]:
        named = _is_id_name(user)
        if find_name(user, keep) or (not named and (sizes[user] < 10 or _MEASURE_NAME.search(user))):
            continue
        known = coded[user] != BLANK
        same_user = _equal_pairs(coded[user][known])
        for attribute in (name for name in repeating if sizes[user] * sizes[name] >= 0.8 * len(table)):
            by_chance = same_user * _equal_pairs(coded[attribute]) / math.comb(len(table), 2)
            both = (coded[user] * (sizes[attribute] + 1) + coded[attribute])[known]
            if by_chance >= (2 if named else 10) and _equal_pairs(both) <= by_chance / 10:
                raise InputError(
                    f"{table.attrs['source']} seems to have a row for each {shown(user)} and {shown(attribute)}. "
                    f"If so, give --long {f'{user},{attribute},{policy}'!r}. "
                    f"If each row is a user, and {shown(user)} a demographic, give --keep {user!r}."
                )
