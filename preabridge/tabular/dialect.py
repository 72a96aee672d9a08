"""How a delimited file is written: its separator, and what a spreadsheet has wrapped around its lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from preabridge.tabular.columns import is_number

# In order of preference: "1;2;3,5" splits evenly at both its semicolons and its comma.
SEPARATORS = ("::", "\t", ";", ",", "|")
SPACES = " "
# Control characters, which texts do not hold, stand in for "::" and for the quotation mark of a file without any.
_ONE_FOR_TWO_COLONS, NO_QUOTE = "\x1f", "\x1e"
_QUOTED = re.compile(r'(?<![^\s,;|:])"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    # The separator of a spreadsheet that took whole lines for cells, and saved them again.
    wrapper: str | None = None

    @classmethod
    def of(cls, sample: Iterable[str], filled: int = 0) -> Self:
        """Every row should have something in its first `filled` columns."""
        lines = [line for line in sample if not line.startswith("#")]
        separator = _separator(lines, SEPARATORS)
        for wrapper in ";,":
            wrapped = [line.rstrip().endswith(wrapper) or bool(_QUOTED.fullmatch(line.strip())) for line in lines]
            if 2 * sum(wrapped) > len(lines):
                inner = _separator([_unwrap(line, wrapper) + "\n" for line in lines], (wrapper, *SEPARATORS))
                if inner and inner != wrapper and separator in (inner, wrapper, None):
                    return cls(inner, wrapper=wrapper)
        if separator == "\t" and _mixes_blanks(lines, filled):
            separator = SPACES
        # MovieLens quotes nothing, and some of its titles start with a quotation mark.
        return cls(separator or _separator(lines, [SPACES]) or ",", NO_QUOTE if separator == "::" else '"')

    @property
    def options(self) -> dict[str, Any]:
        """How to read the `plain` text, in the words that pandas and the csv module share."""
        delimiter = self.separator.replace("::", _ONE_FOR_TWO_COLONS)
        return {"delimiter": delimiter, "quotechar": self.quote, "skipinitialspace": True}

    def plain(self, text: str) -> str:
        """The same lines as ordinary CSV, with a separator of one character."""
        if self.wrapper:
            text = "\n".join(_unwrap(line, self.wrapper) for line in text.split("\n"))
        if self.separator == SPACES:
            text = text.replace("\t", " ")
            if text.startswith(" ") or " \n" in text or "\n " in text:
                text = "\n".join(map(str.strip, text.split("\n")))
        return text.replace("::", _ONE_FOR_TWO_COLONS) if self.separator == "::" else text


def filled_width(cells: list[str]) -> int:
    """How many cells there are up to the last that holds something."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _mixes_blanks(lines: list[str], filled: int) -> bool:
    """Whether runs of spaces and tabs cut the lines evenly, while tabs alone would spoil one of the first cells."""
    widths = {len(line.split()) for line in lines}
    if len(widths) > 1 or min(widths) < filled:
        return False
    rows = [line.split("\t")[:filled] for line in lines]
    return any(len(row) < filled or any(map(_is_not_one_value, row)) for row in rows)


def _is_not_one_value(cell: str) -> bool:
    """Whether it is empty, or holds several numbers."""
    return all(map(is_number, cell.split())) and not is_number(cell.strip())


def _unwrap(line: str, wrapper: str) -> str:
    cells = next(csv.reader([line.rstrip("\n")], delimiter=wrapper), [])
    return wrapper.join(cells[: filled_width(cells)])


def _separator(lines: list[str], candidates: Iterable[str]) -> str | None:
    """The separator that cuts most lines into the same number of cells."""
    bare = [line for line in _QUOTED.sub("q", "".join(lines)).split("\n") if line.strip(" \t,;|")]
    even_rows: dict[str, int] = {}
    for separator in candidates:
        rows = [line.split(None if separator == SPACES else separator) for line in bare]
        filled = [filled_width(row) > 1 for row in rows]
        # Where the last columns are mostly empty, it is enough that all rows are alike.
        if 2 * sum(filled) >= len(rows) > 0 or (len(set(map(len, rows))) == 1 and filled[0]):
            even_rows[separator] = max(Counter(len(row) for row in rows if len(row) > 1).values())
    return max(even_rows, key=even_rows.__getitem__, default=None)
