"""A table that is open: its first row is known, and the columns that are wanted can be read."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.errors import InputError
from preabridge.tabular.columns import Column, Places, as_text
from preabridge.tabular.times import NoTimes, Times, times_in

MOST_ROWS = 150_000_000


class Sheet(Protocol):
    name: str
    top: list[str]  # the first row: a header, or data
    has_header: bool | None = True  # None where the reader must judge
    nominal: Sequence[str] = ()  # the columns that are declared to hold names, not numbers

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]:
        """The cells of these columns. A file is read as this goes, so it can be asked only once."""
        ...

    def timed_columns(self, positions: Sequence[int], time: int, header: bool) -> tuple[list[Column], Times | NoTimes]:
        """As `columns`, and the times in one more."""
        *columns, cells = self.columns([*positions, time], header)
        return columns, times_in(cells.cells(), cells.places)


class FrameSheet(Sheet):
    def __init__(self, frame: pd.DataFrame, name: str = "The DataFrame") -> None:
        if len(frame) > MOST_ROWS:
            raise InputError(f"{name} has {len(frame):,} rows; the limit is {MOST_ROWS:,}.")
        self.frame, self.name = frame, name
        self.top = [as_text(label) for label in frame.columns]
        self.has_header = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
        self.nominal = [as_text(label) for label, kind in frame.dtypes.items() if kind.name == "category"]

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]:
        places = Places(self.name, self.frame.index.to_numpy(), "row")
        return [Column.of(self.frame.iloc[:, position], places) for position in positions]

    def timed_columns(self, positions: Sequence[int], time: int, header: bool) -> tuple[list[Column], Times | NoTimes]:
        columns = self.columns(positions, header)
        return columns, times_in(self.frame.iloc[:, time], columns[0].places)

    def finite_floats(self, position: int) -> Floats | None:
        """The column as it is, if it need not go by way of text."""
        values = self.frame.iloc[:, position].to_numpy()
        return values + 0.0 if values.dtype == np.float64 and np.isfinite(values).all() else None
