"""Cuts the lines of a delimited file into columns, a block at a time.

pandas is four times as fast as the csv module, but pads or cuts an uneven row without a word and loses count of
lines. So it is given only blocks in which every line is one even row.
"""

from __future__ import annotations

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np
import pandas as pd

from preabridge.arrays import Counts, Indices
from preabridge.errors import InputError
from preabridge.tabular.columns import is_number
from preabridge.tabular.dialect import SPACES, Dialect, filled_width

WORTH_PANDAS = 2_000  # lines


@dataclass(frozen=True)
class Block:
    lines: Counts  # the number of each row's line
    columns: list[tuple[list[str], Indices]]  # distinct texts, and which of them each row has
    length: int  # in lines


@dataclass(frozen=True)
class RowReader:
    name: str
    dialect: Dialect
    width: int
    top_line: int  # the table's first line, which sets the width
    positions: Sequence[int]

    def blocks(self, lines: Iterator[str], first: int, size: int) -> Iterator[Block]:
        """`first` is the number of the first of `lines`."""
        while some := list(islice(lines, size)):
            block = self._even_block(some, first) or self._any_block(chain(some, lines), first, len(some))
            first += block.length
            yield block

    def _even_block(self, lines: list[str], first: int) -> Block | None:
        separator = self.dialect.separator
        if len(lines) < WORTH_PANDAS or self.dialect.wrapper or self.width < 2:
            return None
        data = "".join(lines).removesuffix("\n").encode() + b"\n"
        if separator == SPACES and any(gap in b"\n" + data for gap in (b"  ", b"\t", b" \n", b"\n ")):
            return None
        if separator == "::":
            data, separator = data.replace(b"::", b"\x1f"), "\x1f"
        if not self._is_even(data, separator):
            return None
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            header=None,
            usecols=list(self.positions),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.dialect.quoted else csv.QUOTE_NONE,
            low_memory=False,
        )
        factors = (pd.factorize(frame[position].to_numpy()) for position in self.positions)
        columns = [(texts.tolist(), codes.astype(np.int32)) for codes, texts in factors]
        if len(frame) != len(lines) or not all(map(str.strip, columns[0][0])):  # there may be empty rows
            return None
        return Block(np.arange(first, first + len(lines)), columns, len(lines))

    def _is_even(self, data: bytes, separator: str) -> bool:
        """Whether every line has the table's width, with no separator or line break between quotes."""
        characters = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero((characters == ord(separator)) | (characters == ord("\n")))
        if self.dialect.quoted and b'"' in data:
            quotes_before = np.searchsorted(np.flatnonzero(characters == ord('"')), ends)
            if (quotes_before % 2).any():
                return False
        row = (separator * (self.width - 1) + "\n").encode()
        return characters[ends].tobytes() == row * (len(ends) // self.width)

    def _any_block(self, lines: Iterator[str], first: int, least: int) -> Block:
        """Reads `least` lines, or on to the end of a row that runs past them."""
        reader = self.dialect.reader(lines)
        numbers: list[int] = []
        columns = [(at, defaultdict[str, int](count().__next__), list[int]()) for at in self.positions]
        line = first
        try:
            for cells in reader:
                following = first + reader.line_num
                if following - line > 1:
                    self._check_quotes(cells, line)
                if (len(cells) == self.width and cells[0].strip()) or (cells := self._mended(cells, line)):
                    numbers.append(line)
                    for position, known, codes in columns:
                        codes.append(known[cells[position]])
                line = following
                if line - first >= least:
                    break
        except csv.Error as error:
            raise InputError(f"{self.name}, line {line}: {error}. Is a quotation mark left open?") from None
        found = [(list(known), np.array(codes, np.int32)) for _, known, codes in columns]
        return Block(np.array(numbers, np.int64), found, line - first)

    def _mended(self, cells: list[str], line: int) -> list[str]:
        """The row, or nothing if it is empty or a comment."""
        if len(cells) == 1 and self.dialect.separator in cells[0]:  # a row quoted whole
            cells = next(self.dialect.reader(cells))
        filled = filled_width(cells)
        if not filled or (filled == 1 and cells[0].startswith("#") and len(cells) != self.width):
            return []
        if filled <= self.width <= len(cells):
            return cells
        found = filled if filled > self.width else len(cells)
        has_comma = found > self.width and self.dialect.separator == ","
        raise InputError(
            f"{self.name}, line {line}: found {found} cell{'s' * (found != 1)}, but line {self.top_line} has "
            f"{self.width}.{' A cell that holds a comma, such as 3,5, needs quotes.' if has_comma else ''}"
        )

    def _check_quotes(self, cells: list[str], line: int) -> None:
        """A cell may run over several lines, but not over a line that is itself a row like this one."""
        numeric = [at for at, cell in enumerate(cells[: self.width]) if is_number(cell.strip())]
        for text in chain.from_iterable(cell.split("\n")[1:] for cell in cells):
            inner = [part.strip(' "') for part in text.split(self.dialect.separator)]
            fits = len(inner) >= self.width if numeric else len(inner) == self.width > 1
            if fits and all(is_number(inner[at]) for at in numeric):
                raise InputError(f"{self.name}, line {line}: a quotation mark opens and is not closed.")
