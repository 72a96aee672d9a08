"""Codes a column of text as numbers or categories, in the form that trees are grown from."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.policy.tables import Cells, place
from preabridge.policy.tree import Value
from preabridge.support.arrays import Counts
from preabridge.tabular.columns import first_few, shown
from preabridge.tabular.spelling import folded
from preabridge.tabular.table import to_numbers

BLANK = -1  # the code of a missing value
# Among numbers these can only mean a missing one. Among categories, NA may be North America.
NO_NUMBER = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")


@dataclass(frozen=True)
class CodedColumn:
    """Each user's value as a position in `values`, or BLANK. Numbers are in rising order."""

    name: str
    numeric: bool
    values: Sequence[str] | Sequence[float]
    codes: Counts

    @classmethod
    def of(cls, cells: Cells, numeric: bool) -> CodedColumn:
        codes, values = pd.factorize(cells.to_numpy(), sort=numeric)
        return cls(str(cells.name), numeric, values.tolist(), codes.astype(np.int64))

    def by_user(self) -> list[Value]:
        """Each user's value, as a tree compares it."""
        values = [*(folded(value) if isinstance(value, str) else value for value in self.values), None]
        return [values[code] for code in self.codes.tolist()]

    def users_by_value(self, users: Counts | None = None) -> Counts:
        """How many of these users, or of all, have each value."""
        codes = self.codes if users is None else self.codes[users]
        return np.bincount(codes[codes != BLANK], minlength=len(self.values))

    def reordered(self, values: Sequence[str]) -> CodedColumn:
        position = {value: code for code, value in enumerate(values)}
        codes = np.array([*(position[str(value)] for value in self.values), BLANK], dtype=np.int64)
        return CodedColumn(self.name, False, values, codes[self.codes])


def numbers_and_words(cells: Cells) -> tuple[pd.Series[float], Cells]:
    """Each cell's number or NaN, and the cells that are neither a number nor missing."""
    numbers = to_numbers(cells)
    others = cells[numbers.isna().to_numpy()].dropna()
    return numbers, others[~others.isin(NO_NUMBER)]


def plain_number(name: str, text: str) -> float:
    """A number that a user typed for the column `name`."""
    try:
        number = float(to_numbers(pd.Series([text], dtype=object)).iloc[0])
    except InputError:  # such as 1,234
        number = np.nan
    if np.isnan(number):
        raise InputError(f"{shown(name)} must be a plain number, such as 27 or 1250.5, not {shown(text)}.")
    return number


def refuse_words(words: Cells, advice: str = "") -> None:
    """`words` are the cells of a numeric column that hold no number."""
    if len(words):
        others = f" ({len(words):,} such cells in all)" if len(words) > 1 else ""
        raise InputError(
            f"{place(words, 0)}: {shown(str(words.name))} holds numbers, "
            f"but {shown(words.iloc[0])} is not one{others}. Correct the cell or empty it.{advice}"
        )


def feature_column(cells: Cells) -> CodedColumn:
    """Numeric if most cells, or most distinct cells, are numbers. A word among those is an error."""
    name = str(cells.name)
    numbers, words = numbers_and_words(cells)
    if numbers.count() <= len(words) and numbers.nunique() <= max(words.nunique(), 2):
        return category_column(cells)
    advice = f" If its values are categories, name {shown(name)} with --categorical."
    refuse_words(words, advice)
    if numbers.nunique() == 1 and numbers.count() < len(numbers):  # a tick box: 1 or nothing
        return category_column(cells.where(numbers.notna().to_numpy()))
    if padded := next((text for text in cells.dropna().unique() if _is_padded(text)), None):
        warnings.warn(f"{shown(name)} is read as numbers, but {padded} looks like a code.{advice}", stacklevel=2)
    return CodedColumn.of(numbers, numeric=True)


def _is_padded(text: str) -> bool:
    return len(text) > 2 and text[0] == "0" and text.isdigit()


def category_column(cells: Cells, key_of: Callable[[str], str] = folded) -> CodedColumn:
    """Values in alphabetical order. Spellings with the same key become the commonest of them."""
    as_typed = CodedColumn.of(cells, numeric=False)
    texts = list(map(str, as_typed.values))
    users = as_typed.users_by_value().tolist()
    keys = [key_of(text) for text in texts]
    spelling: dict[str, str] = {}
    for code in sorted(range(len(texts)), key=lambda code: (-users[code], texts[code])):
        spelling.setdefault(keys[code], texts[code])
    if others := [(text, spelling[key]) for text, key in zip(texts, keys, strict=True) if text != spelling[key]]:
        given, taken = zip(*others, strict=True)
        warnings.warn(f"In {shown(as_typed.name)}, read {first_few(given)} as {first_few(taken)}.", stacklevel=2)
    as_read = replace(as_typed, values=[spelling[key] for key in keys])
    return as_read.reordered(sorted(spelling.values(), key=folded))
