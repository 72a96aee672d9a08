"""ARFF files as text, row by row.

liac-arff cannot read these: it refuses the repeated names and the dates that PREA's files have, and of two values for
one attribute it keeps the last without a word.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from preabridge.errors import InputError
from preabridge.tabular.columns import Column
from preabridge.tabular.file import lines_in
from preabridge.tabular.places import Places
from preabridge.tabular.sheet import Sheet

MOST_CELLS = 50_000_000  # of a file that is read as a table
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = rf"""{_QUOTED}|[^,\s"'{{}}]++"""
_TYPE = r"\{.*\}|(?:numeric|real|integer|string|date)\b.*"
_ATTRIBUTE = re.compile(rf"""@attribute\s+({_QUOTED}|'.*'|".*"|[^\s{{]++)\s*+({_TYPE})\s*(?:%.*)?""", re.I)
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
# Each gives an index, a value, and the rest of the line from where it is no cell.
_SPARSE_CELL = re.compile(rf",\s*(\d{{1,9}})\s+({_VALUE})\s*|(.+)")
_DENSE_CELL = re.compile(rf",\s*()({_VALUE}|)\s*|(.+)")
_ESCAPE = re.compile(r"""\\(?:([\\'"%])|[btnfr]|u[0-9a-f]{4}|[0-3]?[0-7]{1,2})""")
_UNKNOWN = "?", ""


class Row(NamedTuple):
    line: int
    cells: list[tuple[int, str | None]]  # by attribute; None for "?". A sparse row may give one two values
    sparse: bool


def starts_as_arff(text: str) -> bool:
    lines = (line for line in map(str.strip, lines_in([text])) if line and line[0] != "%")
    return next(lines, "").lower().startswith("@relation")


class ArffSheet(Sheet):
    def __init__(self, origin: Places, blocks: Iterable[str]) -> None:
        self.name, self.origin = origin.source, origin
        self.relation, self.top = "", []
        self._kinds: list[str] = []  # as declared: NUMERIC, STRING, {a,b} ...
        self._lines = enumerate(map(str.strip, lines_in(blocks)), 1)
        for number, line in self._lines:
            if line.lower().startswith("@data") and self.top:
                break
            if line.lower().startswith("@relation"):
                self.relation = _unquoted(line[9:].strip())
            elif declared := _ATTRIBUTE.fullmatch(line):
                self.top.append(_unquoted(declared[1]).strip())
                self._kinds.append(declared[2])
            elif line and not line.startswith("%"):
                raise origin.error_at(number, "expected @ATTRIBUTE NAME TYPE.")
        else:
            raise InputError(f"{self.name} is not a whole ARFF file: it has no @DATA line.")
        self.nominal = [label for label, kind in zip(self.top, self._kinds, strict=True) if kind.startswith("{")]

    def holds_text(self, position: int) -> bool:
        return self._kinds[position].lower().startswith(("string", "date"))

    def rows(self) -> Iterator[Row]:
        for number, text in self._lines:
            line = _BEFORE_COMMENT.findall(text)[0].strip() if "%" in text else text
            if line == "TT_EOF":  # PREA's own end mark
                return
            if line:
                yield self._row(number, line)

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]:
        omitted = {position: self._omitted(position) for position in positions}
        lines, table = [], []
        for row in self.rows():
            cells = dict(row.cells)
            if len(cells) < len(row.cells):
                raise self.origin.error_at(row.line, "an attribute has two values.")
            lines.append(row.line)
            table.append([cells.get(position, omitted[position]) or "" for position in positions])
            if len(lines) * len(positions) > MOST_CELLS:
                raise InputError(f"{self.name} has more cells than the limit of {MOST_CELLS:,}.")
        places = self.origin.at(np.array(lines, np.int64))
        return [Column.of([cells[index] for cells in table], places) for index in range(len(positions))]

    def _row(self, number: int, line: str) -> Row:
        sparse, width = line.startswith("{"), len(self.top)
        quotes = "'" in line or '"' in line
        inside = line[1:-1].strip() if sparse and line.endswith("}") else line
        found = (_SPARSE_CELL if sparse else _DENSE_CELL).findall(f",{inside}") if inside else []
        if not sparse and found[width:] == [("", "", "")]:  # a comma ends the row
            found.pop()
        cells = [
            (int(index or position), None if value in _UNKNOWN else _unquoted(value) if quotes else value)
            for position, (index, value, _) in enumerate(found)
        ]
        last = dict(cells)
        if (found and found[-1][2]) or max(last, default=0) >= width or not (sparse or len(cells) == width):
            form = "{index value, ...}, with indices below" if sparse else "values between commas, in all"
            raise self.origin.error_at(number, f"expected {form} {width:,}.")
        if len(last) < len(cells):  # the same value twice is one value
            cells = [(index, value or "?") for index, value in cells if value != last[index]] + list(last.items())
        return Row(number, cells, sparse)

    def _omitted(self, position: int) -> str:
        """What a sparse row means by leaving this attribute out."""
        first = re.match(rf"\{{\s*({_QUOTED}|[^,}}]*)", self._kinds[position])
        if first:
            return _unquoted(first[1].strip())
        return "" if self.holds_text(position) else "0"


def _unquoted(text: str) -> str:
    if not text.startswith(("'", '"')):
        return text
    return _ESCAPE.sub(lambda escape: escape[1] or escape[0].encode().decode("unicode_escape"), text[1:-1])
