"""How a delimited file is written: its separator, and what a spreadsheet has wrapped around its lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import methodcaller
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _csv import Reader

# In order of preference: "1;2;3,5" splits evenly at both its semicolons and its comma.
SEPARATORS = ("::", "\t", ";", ",", "|")
SPACES = " "
_UNIT_SEPARATOR = "\x1f"
_QUOTED = re.compile(r'(?<![^\s,;|:])"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class Dialect:
    separator: str
    # The separator of a spreadsheet that took whole lines for cells, and saved them again.
    wrapper: str | None = None
    quoted: bool = True

    @classmethod
    def of(cls, sample: list[str]) -> Dialect:
        lines = [line for line in sample if line.strip() and not line.startswith("#")]
        for wrapper in ";,":
            wrapped = [line.rstrip().endswith(wrapper) or bool(_QUOTED.fullmatch(line.strip())) for line in lines]
            if 2 * sum(wrapped) > len(lines):
                inner = _separator([_unwrap(line, wrapper) for line in lines], (wrapper, *SEPARATORS))
                if inner not in (wrapper, None) and _separator(lines, SEPARATORS) in (inner, wrapper, None):
                    return cls(str(inner), wrapper)
        separator = _separator(lines, SEPARATORS) or _separator(lines, (SPACES,)) or ","
        # MovieLens quotes nothing, and some of its titles start with a quotation mark.
        return cls(separator, quoted=separator != "::")

    def reader(self, lines: Iterable[str]) -> Reader:
        """A csv reader that is fed one line for each of `lines`, so that it counts them truly."""
        delimiter = self.separator
        if wrapper := self.wrapper:
            lines = (_unwrap(line, wrapper) for line in lines)
        if delimiter == "::":
            lines, delimiter = map(methodcaller("replace", "::", _UNIT_SEPARATOR), lines), _UNIT_SEPARATOR
        elif delimiter == SPACES:
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(
            lines,
            delimiter=delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )


def filled_width(cells: list[str]) -> int:
    """How many cells there are up to the last that holds something."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _unwrap(line: str, wrapper: str) -> str:
    cells = next(csv.reader([line], delimiter=wrapper), [])
    return wrapper.join(cells[: filled_width(cells)]) + "\n"


def _separator(lines: list[str], candidates: Iterable[str]) -> str | None:
    """The separator that cuts most lines into the same number of cells."""
    bare = [line for line in _QUOTED.sub("q", "".join(lines)).split("\n") if line.strip(" \t,;|")]
    best, best_count = None, 0
    for separator in candidates:
        rows = list(_split(bare, separator))
        if 2 * sum(filled_width(row) > 1 for row in rows) >= len(rows) > 0 or _all_alike(rows):
            count = max(Counter(len(row) for row in rows if len(row) > 1).values())
            if count > best_count:
                best, best_count = separator, count
    return best


def _split(lines: list[str], separator: str) -> Iterator[list[str]]:
    return (line.split(None if separator == SPACES else separator) for line in lines)


def _all_alike(rows: list[list[str]]) -> bool:
    """Whether this is a table whose last columns are mostly empty."""
    return len({len(row) for row in rows}) == 1 and filled_width(rows[0]) > 1
