"""Tables whose first row may or may not be a header: delimited files and DataFrames."""

from __future__ import annotations

import csv
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from operator import itemgetter
from typing import Protocol

import numpy as np
import pandas as pd

from preabridge.data.spreadsheet import FORMULA_STARTS
from preabridge.data.table_cells import Column, Places, as_text, is_number
from preabridge.data.table_dialect import Dialect, filled_width
from preabridge.data.table_file import File
from preabridge.errors import InputError

MOST_ROWS = 150_000_000
MOST_COLUMNS = 20_000
SAMPLE_LINES = 200
MOST_TITLE_ROWS = 20
# Fewer than the garbage collector waits for, so that it never walks the rows.
ROWS_AT_ONCE = 300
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
        self.has_header: bool | None = list(frame.columns) != list(range(frame.shape[1]))

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]:
        places = Places(self.name, self.frame.index.to_numpy(), "row")
        return [Column.of_values(self.frame.iloc[:, position], places) for position in positions]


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
        reader = self._dialect.reader(self._lines(), strict=False)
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
        known = [defaultdict[str, int](count().__next__) for _ in positions]
        codes = [array("i") for _ in positions]
        numbers = array("q")
        for rows, lines in self._batches(header):
            numbers.extend(lines)
            if len(numbers) > MOST_ROWS:
                raise InputError(f"{self.name} has more rows than the limit of {MOST_ROWS:,}.")
            for position, code_of, column in zip(positions, known, codes, strict=True):
                column.fromlist(list(map(code_of.__getitem__, map(itemgetter(position), rows))))
        places = Places(self.name, np.asarray(numbers))
        return [
            Column([_cleaned(text) for text in texts], np.asarray(column, np.int32), places)
            for texts, column in zip(known, codes, strict=True)
        ]

    def _batches(self, header: bool) -> Iterator[tuple[list[list[str]], Sequence[int]]]:
        """Rows of the table's width, and their line numbers."""
        reader = self._dialect.reader(islice(self._lines(), self._start, None), strict=False)
        try:
            if header:
                next(reader, None)
            while True:
                first = self._start + reader.line_num + 1
                rows = list(islice(reader, ROWS_AT_ONCE))
                if not rows:
                    return
                lines = range(first, self._start + reader.line_num + 1)
                if (
                    len(rows) == len(lines)
                    and set(map(len, rows)) == {len(self.top)}
                    and all(map(str.strip, map(itemgetter(0), rows)))
                ):
                    yield rows, lines
                else:
                    yield self._mended(rows, first)
        except csv.Error as error:
            raise InputError(
                f"{self.name}, line {self._start + reader.line_num}: {error}. "
                "Is a quotation mark above this line left open?"
            ) from None

    def _mended(self, rows: list[list[str]], line: int) -> tuple[list[list[str]], list[int]]:
        kept, numbers = [], []
        width = len(self.top)
        for cells in rows:
            breaks = "".join(cells).count("\n")
            if breaks:
                self._check_quotes(cells, line)
            elif len(cells) == 1 < width and self._dialect.separator in cells[0]:
                cells = next(self._dialect.reader(cells, strict=False))  # a row quoted whole
            filled = filled_width(cells)
            if filled and filled <= width <= len(cells):
                kept.append(cells)
                numbers.append(line)
            elif filled and not cells[0].startswith("#"):
                raise self._uneven(line, filled if filled > width else len(cells))
            line += 1 + breaks
        return kept, numbers

    def _check_quotes(self, cells: list[str], line: int) -> None:
        """A cell may run over several lines, but not over lines that are rows themselves."""
        for cell in cells:
            inner = [text.count(self._dialect.separator) for text in cell.split("\n")[1:]]
            if inner and all(marks >= len(self.top) - 1 > 0 for marks in inner[:-1] or inner):
                raise InputError(f"{self.name}, line {line}: a quotation mark opens and is not closed there.")

    def _uneven(self, line: int, cells: int) -> InputError:
        hint = " A cell that holds a comma, such as 3,5, needs quotes." if cells > len(self.top) else ""
        return InputError(
            f"{self.name}, line {line}: found {cells} cell{'s' * (cells != 1)}, but line {self._start + 1} "
            f"has {len(self.top)}.{hint if self._dialect.separator == ',' else ''}"
        )


def _cleaned(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running the text."""
    text = cell.strip().strip("\ufeff")
    return text[1:] if text.startswith(_GUARDED) else text


def _title_rows(rows: list[list[str]], is_header: Callable[[list[str]], bool]) -> int:
    """How many of the first rows are titles or comments. A broken row of data is never taken for one."""
    if not rows:
        return 0
    usual = Counter(map(filled_width, rows[len(rows) // 2 :])).most_common(1)[0][0]
    plain_titles = 0
    for number, cells in enumerate(rows[:MOST_TITLE_ROWS]):
        if is_header(cells):
            return number
        if is_number(cells[0]):
            break
        width = filled_width(cells)
        comment = re.match(r"#(\s|$)", cells[0]) and (len(cells) != len(rows[-1]) or width == 1)
        if number == plain_titles < len(rows) - 1 and (comment or width == 1 < usual):
            plain_titles += 1
        elif width >= usual:
            if number > plain_titles and not any(map(is_number, cells)):
                return number
            if any(map(is_number, cells)):
                break
            if not any(map(is_header, rows[number:MOST_TITLE_ROWS])):
                break
    return plain_titles
