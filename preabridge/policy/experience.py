"""Chooses the rows of experienced users, by rules or by a mask."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.policy.rules import Rule, parsed
from preabridge.policy.tables import Cells
from preabridge.support.arrays import Mask
from preabridge.support.terminal import printable
from preabridge.support.wording import counted, joined_by_and

Experienced = str | Iterable[str] | Iterable[bool] | None


@dataclass(frozen=True)
class Experience:
    """A model was learnt from `users` of the table's `out_of` users. With no `rules`, a mask chose them."""

    rules: list[str]
    users: int
    out_of: int

    def __str__(self) -> str:
        how = " and ".join(self.rules) or "chosen by a mask"
        return printable(f"Learnt from {self.users:,} of {counted(self.out_of, 'user')}: {how}")


@dataclass(frozen=True)
class RowFilter:
    """Rules or a mask, and the `columns` that they go by."""

    rules: list[Rule]
    mask: Mask | None
    columns: list[str]

    def rows(self, cells: Mapping[str, Cells], size: int) -> Mask:
        if self.mask is not None:
            return self.mask
        chosen = np.ones(size, dtype=np.bool_)
        for rule in self.rules:
            chosen &= rule.met_by(cells[rule.column])
        if not chosen.any():
            raise InputError(printable(f"No user meets all of the rules {joined_by_and(self.rules)}."))
        return chosen

    def record(self, users: int, out_of: int) -> Experience | None:
        return Experience(list(map(str, self.rules)), users, out_of) if self.rules or self.mask is not None else None


def row_filter(experienced: Experienced, table: pd.DataFrame, columns: Sequence[str]) -> RowFilter:
    """What the argument `experienced` means for the rows of `table`. Rules may name any of `columns`."""
    if experienced is None:
        return RowFilter([], None, [])
    if not isinstance(experienced, Iterable) or isinstance(experienced, Mapping | pd.DataFrame):
        raise _neither()
    parts = [experienced] if isinstance(experienced, str) else list(experienced)
    if not isinstance(experienced, pd.Series | np.ndarray) and all(isinstance(part, str) for part in parts):
        rules = [parsed(str(part), columns) for part in parts]
        return RowFilter(rules, None, list(dict.fromkeys(rule.column for rule in rules)))
    if not all(isinstance(part, bool | np.bool_) or part is pd.NA for part in parts):
        raise _neither()
    if len(parts) != len(table):
        raise InputError(
            f"The mask has {counted(len(parts), 'value')}, but the table has {counted(len(table), 'row')}."
        )
    mask = np.array([part is not pd.NA and part for part in parts], dtype=np.bool_)
    if not mask.any():
        raise InputError("The mask chooses no user: it is False for every row.")
    if not isinstance(experienced, pd.Series):
        return RowFilter([], mask, [])
    # A comparison such as users["days"] >= 30 keeps its column's name.
    named = [one for one in columns if one == experienced.name]
    return RowFilter([], mask[_positions(experienced.index, table)], named)


def _neither() -> InputError:
    return InputError("experienced must be a rule such as 'days>=30', a list of rules, or True or False for each row.")


def _positions(labels: "pd.Index[int]", table: pd.DataFrame) -> Sequence[int]:
    """Where each row's label is in a mask. A file's rows count from 0, as pandas would read them."""
    rows = table.index if table.attrs["unit"] == "row" else pd.RangeIndex(len(table))
    if labels.equals(rows):
        return range(len(rows))
    if labels.is_unique and rows.is_unique and rows.isin(labels).all():
        return list(labels.get_indexer(rows))
    raise InputError(
        "The mask's index is not the table's, so its rows cannot be matched. "
        "Make it from the same table, or pass mask.to_numpy() to go by position."
    )
