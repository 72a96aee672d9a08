"""Delimited text. We find where the table starts and how wide it is, and pandas reads it."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, islice, takewhile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from preabridge.errors import InputError
from preabridge.tabular.columns import Column, Places, is_number
from preabridge.tabular.dialect import Dialect, filled_width
from preabridge.tabular.file import lines_in
from preabridge.tabular.rows import LINE_BREAK, RowShape, unreadable_row
from preabridge.tabular.sheet import MOST_ROWS, Sheet
from preabridge.tabular.spreadsheet import FORMULA_STARTS
from preabridge.tabular.times import NoTimes, Times, joined, times_in, times_in_bytes

MOST_COLUMNS = 20_000
SAMPLE_LINES = 200
MOST_TITLE_ROWS = 20
MOST_SPARE_CELLS = 100
_GUARDED = tuple(f"'{start}" for start in FORMULA_STARTS)
# Nothing is converted, so that 007 and NA stay what they are.
_AS_TEXT: dict[str, Any] = {"header": None, "na_filter": False, "lineterminator": "\n", "low_memory": False}
# Cells of under 8 bytes are told apart as integers, which is several times as quick as making a string of each.
_SHORT = np.dtype("S8")
# A column of times is read as whole numbers, until it needs the next of these types. The longest ISO date has 35 bytes.
_TIME_TYPES = np.dtype(np.int64), np.dtype("S36"), np.dtype(object)

IsHeader = Callable[[list[str]], bool]  # knows a header by its names, which tells it from a title of as many cells


class TextSheet(Sheet):
    """Titles above the table and empty rows are passed over; a broken row is refused."""

    has_header = None

    def __init__(
        self, name: str, blocks: Iterator[str], is_header: IsHeader | None = None, dialect: Dialect | None = None
    ) -> None:
        self.name, self._head, self._rest = name, next(blocks, ""), blocks
        try:
            dialect = dialect or Dialect.of(islice(filter(str.strip, lines_in([self._head])), SAMPLE_LINES))
            sample = dict(islice(_filled_rows(name, self._head, dialect), SAMPLE_LINES)) or {range(0): []}
        except csv.Error as error:
            raise InputError(f"{name} is not a delimited table: {error}.") from None
        # Further down, only the widths of the rows matter.
        rows = [list(map(_cleaned, row)) if at <= MOST_TITLE_ROWS else row for at, row in enumerate(sample.values())]
        titles = _title_rows(rows, is_header)
        self.top = rows[titles][: max(map(filled_width, rows[titles:]))]
        self._top_lines = list(sample)[titles]
        if len(self.top) > MOST_COLUMNS:
            raise InputError(f"{name} has {len(self.top):,} columns; the limit is {MOST_COLUMNS:,}.")
        self._long = {at for at, cell in enumerate(rows[-1]) if len(cell) >= 8}  # columns that _SHORT would cut
        self._time_types = list(_TIME_TYPES)
        spare = min(len(rows[-1]) - len(self.top), MOST_SPARE_CELLS)
        self._shape = RowShape(name, dialect, len(self.top), spare, self._top_lines.start + 1)

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]:
        return self._columns(positions, None, header)[0]

    def timed_columns(self, positions: Sequence[int], time: int, header: bool) -> tuple[list[Column], Times | NoTimes]:
        """Times are nearly all different, so they become numbers block by block, and their text is not kept."""
        columns, times = self._columns(positions, time, header)
        return columns, joined(times or [times_in([], columns[0].places)])

    def _columns(
        self, positions: Sequence[int], time: int | None, header: bool
    ) -> tuple[list[Column], list[Times | NoTimes]]:
        above = self._top_lines.stop if header else self._top_lines.start
        blocks = chain([self._head.split("\n", above)[-1]], self._rest)
        known = [defaultdict[str, int](count().__next__) for _ in positions]
        codes, lines = [[np.empty(0, np.int32)] for _ in positions], [np.empty(0, np.int64)]
        times: list[Times | NoTimes] = []
        for content, numbers in self._shape.evened(blocks, above + 1):
            lines.append(numbers)
            if sum(map(len, lines)) > MOST_ROWS:
                raise InputError(f"{self.name} has more rows than the limit of {MOST_ROWS:,}.")
            frame = self._read(content, positions, time)
            for code_of, parts, at in zip(known, codes, positions, strict=True):
                block_codes, texts = (_factorize_long if at in self._long else _factorize_short)(frame[at])
                parts.append(np.fromiter(map(code_of.__getitem__, texts), np.int32)[block_codes])
            if time is not None:
                times.append(self._times(frame[time], Places(self.name, numbers)))
                time = None if isinstance(times[-1], NoTimes) else time
        places = Places(self.name, np.concatenate(lines))
        cleaned = [list(map(_cleaned, texts)) for texts in known]
        columns = [Column(texts, np.concatenate(parts), places) for texts, parts in zip(cleaned, codes, strict=True)]
        return columns, times

    def _read(self, content: bytes, positions: Sequence[int], time: int | None) -> pd.DataFrame:
        """A block's cells, in the quickest type that loses nothing."""
        dtypes = {at: np.dtype(object) if at in self._long else _SHORT for at in positions}
        if time is not None and self._time_types[0] != np.int64:  # asked for integers, pandas takes 1e18 for one
            dtypes[time] = self._time_types[0]
        wanted = [*positions] if time is None else [*positions, time]
        options = _AS_TEXT | self._shape.dialect.options
        frame: pd.DataFrame = pd.read_csv(io.BytesIO(content), usecols=wanted, dtype=dtypes, **options)
        short = [at for at in positions if at not in self._long]
        if cut := {at for at in short if np.strings.str_len(frame[at].to_numpy(_SHORT)).max() == 8}:
            self._long |= cut
        elif time is not None and not _fits(frame[time], self._time_types[0]):
            del self._time_types[0]
        else:
            return frame
        return self._read(content, positions, time)

    def _times(self, cells: "pd.Series[Any]", places: Places) -> Times | NoTimes:
        kind = self._time_types[0]
        return times_in_bytes(cells.to_numpy(kind), places) if kind.kind == "S" else times_in(cells, places)


def _fits(cells: "pd.Series[Any]", kind: np.dtype[Any]) -> bool:
    if kind.kind == "S":
        return bool(np.strings.str_len(cells.to_numpy(kind)).max() < kind.itemsize)
    return bool(kind.kind == "O" or cells.dtype == kind)


def _factorize_long(cells: "pd.Series[Any]") -> tuple[NDArray[np.intp], Iterable[str]]:
    return pd.factorize(cells.to_numpy(object))


def _factorize_short(cells: "pd.Series[Any]") -> tuple[NDArray[np.intp], Iterable[str]]:
    codes, distinct = pd.factorize(cells.to_numpy(_SHORT).view(np.uint64))
    return codes, map(bytes.decode, distinct.view(_SHORT).tolist())


def _filled_rows(name: str, text: str, dialect: Dialect) -> Iterator[tuple[range, list[str]]]:
    """The rows that hold something, each with its lines, counted from 0. They may be of any width."""
    reader = csv.reader(map(dialect.plain, lines_in([text])), **dialect.options)
    above = 0
    try:
        for cells in reader:
            if filled_width(cells):
                yield range(above, reader.line_num), cells
            above = reader.line_num
    except csv.Error as error:
        raise unreadable_row(name, above + 1, error) from None


def _cleaned(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running the text."""
    text = cell.replace(LINE_BREAK, "\n").strip().strip("\ufeff")
    return text[1:] if text.startswith(_GUARDED) else text


def _title_rows(rows: list[list[str]], is_header: IsHeader | None) -> int:
    """How many of the first rows are titles or comments. A broken row of data is never taken for one."""
    usual = Counter(map(filled_width, rows[len(rows) // 2 :])).most_common(1)[0][0]
    leading = list(takewhile(lambda cells: cells and not is_number(cells[0]), rows[:MOST_TITLE_ROWS]))
    for number, cells in enumerate(leading):
        if is_header and is_header(cells):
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
