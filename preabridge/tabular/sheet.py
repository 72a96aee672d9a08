"""Tables whose first row may or may not be a header: delimited files and DataFrames."""

from __future__ import annotations

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice, takewhile
from typing import Protocol

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.errors import InputError
from preabridge.tabular.columns import Column, Places, as_text, is_number
from preabridge.tabular.dialect import Dialect, filled_width
from preabridge.tabular.file import File
from preabridge.tabular.rows import RowReader
from preabridge.tabular.spreadsheet import FORMULA_STARTS

MOST_ROWS = 150_000_000
MOST_COLUMNS = 20_000
SAMPLE_LINES = 200
MOST_TITLE_ROWS = 20
BLOCK_CHARACTERS = 24 * 2**20
_GUARDED = tuple(f"'{start}" for start in FORMULA_STARTS)


class Sheet(Protocol):
    name: str
    top: list[str]  # the first row: a header, or data
    has_header: bool | None  # None where the reader must judge

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]: ...


class FrameSheet:
    def __init__(self, frame: pd.DataFrame, name: str = "The DataFrame") -> None:
        if len(frame) > MOST_ROWS:
            raise InputError(f"{name} has {len(frame):,} rows; the limit is {MOST_ROWS:,}.")
        self.frame, self.name = frame, name
        self.top = [as_text(label) for label in frame.columns]
        self.has_header: bool | None = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]:
        places = Places(self.name, self.frame.index.to_numpy(), "row")
        return [Column.of_values(self.frame.iloc[:, position], places) for position in positions]

    def finite_floats(self, position: int) -> Floats | None:
        """The column as it is, if it need not go by way of text."""
        values = self.frame.iloc[:, position].to_numpy()
        return values + 0.0 if values.dtype == np.float64 and np.isfinite(values).all() else None


class TextSheet:
    """A delimited file. Titles above the table and empty rows are passed over; a broken row is refused."""

    has_header: bool | None = None

    def __init__(
        self,
        file: File,
        *,
        is_header: Callable[[list[str]], bool] = lambda row: False,
        dialect: Dialect | None = None,
        lines: Callable[[], Iterator[str]] | None = None,
    ) -> None:
        self.name = str(file)
        self._lines = lines or file.lines
        sample = list(islice(filter(str.strip, self._lines()), SAMPLE_LINES))
        self._block_lines = 1 + BLOCK_CHARACTERS * len(sample) // (1 + sum(map(len, sample)))
        try:
            self._dialect = dialect or Dialect.of(sample)
            rows = self._first_rows()
        except csv.Error as error:
            raise InputError(f"{self.name} is not a delimited table: {error}.") from None
        rows = rows[_title_rows([cells for _, cells in rows], is_header) :]
        self._start, top = rows[0] if rows else (0, [])
        self.top = top[: max((filled_width(cells) for _, cells in rows), default=0)]
        if len(self.top) > MOST_COLUMNS:
            raise InputError(f"{self.name} has {len(self.top):,} columns; the limit is {MOST_COLUMNS:,}.")

    def _first_rows(self) -> list[tuple[int, list[str]]]:
        """The first rows that hold something, each with the number of lines above it."""
        reader = self._dialect.reader(self._lines())
        rows: list[tuple[int, list[str]]] = []
        above = 0
        for cells in reader:
            if filled_width(cells):
                rows.append((above, [_cleaned(cell) for cell in cells]))
            if len(rows) == SAMPLE_LINES:
                break
            above = reader.line_num
        return rows

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]:
        lines = islice(self._lines(), self._start, None)
        first = self._start + 1
        if header:
            header_reader = self._dialect.reader(lines)
            next(header_reader, None)
            first += header_reader.line_num
        reader = RowReader(self.name, self._dialect, len(self.top), self._start + 1, positions)
        known = [defaultdict[str, int](count().__next__) for _ in positions]
        codes = [[np.empty(0, np.int32)] for _ in positions]
        numbers = [np.empty(0, np.int64)]
        for block in reader.blocks(lines, first, self._block_lines):
            numbers.append(block.lines)
            if sum(map(len, numbers)) > MOST_ROWS:
                raise InputError(f"{self.name} has more rows than the limit of {MOST_ROWS:,}.")
            for (texts, block_codes), code_of, column in zip(block.columns, known, codes, strict=True):
                column.append(np.fromiter(map(code_of.__getitem__, texts), np.int32)[block_codes])
        places = Places(self.name, np.concatenate(numbers))
        return [
            Column([_cleaned(text) for text in texts], np.concatenate(column), places)
            for texts, column in zip(known, codes, strict=True)
        ]


def _cleaned(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running the text."""
    text = cell.strip().strip("\ufeff")
    return text[1:] if text.startswith(_GUARDED) else text


def _title_rows(rows: list[list[str]], is_header: Callable[[list[str]], bool]) -> int:
    """How many of the first rows are titles or comments. A broken row of data is never taken for one."""
    if not rows:
        return 0
    usual = Counter(map(filled_width, rows[len(rows) // 2 :])).most_common(1)[0][0]
    leading = list(takewhile(lambda cells: not is_number(cells[0]), rows[:MOST_TITLE_ROWS]))
    for number, cells in enumerate(leading):
        if is_header(cells):
            return number
    # A lone cell is a title. So is any short row, if what follows is a header and not data.
    lone = short = 0
    for cells in leading[: len(rows) - 1]:
        width = filled_width(cells)
        is_comment = bool(re.match(r"#(\s|$)", cells[0])) and len(cells) != len(rows[-1])
        if width >= usual and not is_comment:
            break
        lone += lone == short and (is_comment or width == 1)
        short += 1
    return lone if any(map(is_number, rows[short])) else short
