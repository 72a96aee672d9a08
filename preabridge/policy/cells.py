"""Turns a column of text into numbers or categories."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.policy.grow import Column
from preabridge.policy.splits import BLANK
from preabridge.policy.text import folded
from preabridge.tabular.columns import listed, shown
from preabridge.tabular.table import to_numbers

# Among numbers these can only mean a missing one. Among categories, NA may be North America.
NO_NUMBER = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")


def numbers_and_strays(cells: pd.Series[Any]) -> tuple[pd.Series[float], pd.Series[Any]]:
    """Each cell's number or NaN, and the cells that are neither a number nor missing."""
    numbers = to_numbers(cells)
    others = cells[numbers.isna().to_numpy()].dropna()
    return numbers, others[~others.isin(NO_NUMBER)]


def stray_error(strays: pd.Series[Any], unit: str, advice: str = "") -> InputError:
    others = f" ({len(strays):,} such cells in all)" if len(strays) > 1 else ""
    return InputError(
        f"{strays.attrs['source']}, {unit} {strays.index[0]}: {shown(str(strays.name))} holds numbers, but "
        f"{shown(strays.iloc[0])} is not one{others}. Correct the cell or empty it.{advice}"
    )


def feature_column(cells: pd.Series[Any], unit: str) -> Column:
    """Numeric if most cells, or most distinct cells, are numbers. A word among those is an error."""
    name = str(cells.name)
    numbers, strays = numbers_and_strays(cells)
    if numbers.count() <= len(strays) and numbers.nunique() <= max(strays.nunique(), 2):
        return category_column(cells)
    advice = f" If its values are categories, name {shown(name)} with --categorical."
    if len(strays):
        raise stray_error(strays, unit, advice)
    if numbers.nunique() == 1 and numbers.count() < len(numbers):  # a tick box: 1 or nothing
        return category_column(cells.where(numbers.notna().to_numpy()))
    if padded := next((text for text in cells.dropna().unique() if _is_padded(text)), None):
        warnings.warn(f"{shown(name)} is read as numbers, but {padded} looks like a code.{advice}", stacklevel=2)
    codes, values = pd.factorize(numbers.to_numpy(), sort=True)
    return Column(name, True, values.tolist(), codes.astype(np.int64))


def _is_padded(text: str) -> bool:
    return len(text) > 2 and text[0] == "0" and text.isdigit()


def category_column(cells: pd.Series[Any]) -> Column:
    """Values in alphabetical order. Spellings that differ in case or spacing become the commonest of them."""
    codes, distinct = pd.factorize(cells.to_numpy())
    texts: list[str] = distinct.tolist()
    users = np.bincount(codes[codes != BLANK], minlength=len(texts)).tolist()
    keys = [folded(text) for text in texts]
    spelling: dict[str, str] = {}
    for code in sorted(range(len(texts)), key=lambda code: (-users[code], texts[code])):
        spelling.setdefault(keys[code], texts[code])
    if others := [(text, spelling[key]) for text, key in zip(texts, keys, strict=True) if text != spelling[key]]:
        given, taken = zip(*others, strict=True)
        warnings.warn(f"In {shown(str(cells.name))}, read {listed(given)} as {listed(taken)}.", stacklevel=2)
    as_read = Column(str(cells.name), False, [spelling[key] for key in keys], codes.astype(np.int64))
    return reordered(as_read, [spelling[key] for key in sorted(spelling)])


def reordered(column: Column, values: Sequence[str]) -> Column:
    position = {value: code for code, value in enumerate(values)}
    codes = np.array([*(position[str(value)] for value in column.values), BLANK], dtype=np.int64)
    return Column(column.name, False, values, codes[column.codes])
