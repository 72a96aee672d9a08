"""Reads a table with a header, from a delimited file, an ARFF file or a DataFrame, as users save it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.tabular.arff_sheet import ArffSheet, is_arff
from preabridge.tabular.columns import Column, Places, shown
from preabridge.tabular.file import File
from preabridge.tabular.sheet import FrameSheet, Sheet, TextSheet

TableSource = str | os.PathLike[str] | pd.DataFrame


def open_sheet(source: File | pd.DataFrame, is_header: Callable[[list[str]], bool] = lambda row: False) -> Sheet:
    """`is_header` knows a header by its names, which tells it from a title of as many cells."""
    if isinstance(source, pd.DataFrame):
        return FrameSheet(source)
    return ArffSheet(source) if is_arff(source) else TextSheet(source, is_header=is_header)


def read_table(source: TableSource, *, encoding: str | None = None) -> pd.DataFrame:
    """Every cell is stripped text, or NaN if empty. The index is the file's line number, or the DataFrame's own.

    `attrs["nominal"]` lists the columns that an ARFF file or a categorical dtype declares nominal.
    """
    if isinstance(source, pd.DataFrame) and encoding is not None:
        raise InputError("An encoding applies to a file, not to a DataFrame.")
    sheet = open_sheet(source if isinstance(source, pd.DataFrame) else File.at(source, encoding))
    if not sheet.top:
        raise InputError(f"{sheet.name} is empty.")
    columns = sheet.columns(range(len(sheet.top)), header=True)
    named = [
        (name or f"column {number}", column)
        for number, (name, column) in enumerate(zip(sheet.top, columns, strict=True), 1)
        if name or any(column.texts)
    ]
    for name, times in Counter(name for name, _ in named).items():
        if times > 1:
            raise InputError(f"{sheet.name} has {times} columns called {shown(name)}. Rename all but one.")
    table = pd.DataFrame(
        {name: np.array([text or np.nan for text in column.texts], object)[column.codes] for name, column in named},
        index=source.index if isinstance(source, pd.DataFrame) else columns[0].places.labels,
        dtype=object,
    )
    table.attrs["nominal"] = _nominal(sheet)
    table.attrs["source"] = sheet.name
    return table


def to_numbers(column: pd.Series[Any]) -> pd.Series[float]:
    """The cells as numbers, decimal commas included; NaN where a cell is no finite number.

    A number such as 1,234 is refused, unless other cells show that the comma marks decimals.
    """
    source = column.attrs.get("source", "The table")
    places = Places(f"{source}, column {column.name!r}", column.index.to_numpy())
    return pd.Series(Column.of_values(column, places).numbers(), column.index, name=column.name)


def _nominal(sheet: Sheet) -> list[str]:
    if isinstance(sheet, ArffSheet):
        return [attribute.name for attribute in sheet.attributes if attribute.is_nominal]
    if isinstance(sheet, FrameSheet):
        kinds = zip(sheet.top, sheet.frame.dtypes, strict=True)
        return [name for name, kind in kinds if isinstance(kind, pd.CategoricalDtype)]
    return []
