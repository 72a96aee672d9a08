"""ARFF files as text, row by row. liac-arff cuts the rows into cells."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import arff
import numpy as np

from preabridge.errors import InputError
from preabridge.tabular.columns import Column, Places, shown
from preabridge.tabular.file import File

MOST_TABLE_CELLS = 50_000_000
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TYPE = r"\{.*\}|(?:numeric|real|integer|string|date)\b.*"
_ATTRIBUTE = re.compile(rf"""@attribute\s+({_QUOTED}|'.*'|".*"|[^\s{{]++)\s*+({_TYPE})\s*(?:%.*)?""", re.I)
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_SPARSE_CELL = re.compile(rf"[{{,]\s*(\d+)\s+({_QUOTED}|[^,\s}}]+)")


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # as declared: NUMERIC, STRING, {a,b} ...

    @property
    def is_nominal(self) -> bool:
        return self.kind.startswith("{")

    @property
    def is_text(self) -> bool:
        return self.kind.lower().startswith(("string", "date"))

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving this attribute out."""
        first = re.match(rf"\{{\s*({_QUOTED}|[^,}}]*)", self.kind)
        return _unquoted(first[1].strip()) if first else "" if self.is_text else "0"


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[tuple[int, str | None]]  # by attribute; None for "?". A sparse row may repeat one
    sparse: bool


def is_arff(file: File) -> bool:
    if file.suffix == ".arff":
        return True
    lines = (line for line in map(str.strip, islice(file.lines(), 500)) if line and line[0] != "%")
    return next(lines, "").lower().startswith("@relation")


class ArffSheet:
    """The header is read here, as liac-arff refuses repeated names and dates, which PREA's files have."""

    has_header: bool | None = True

    def __init__(self, file: File) -> None:
        self.file, self.name = file, str(file)
        self.relation = ""
        self.attributes: list[Attribute] = []
        for number, line in enumerate(map(str.strip, file.lines()), 1):
            keyword = line[:10].lower()
            if keyword.startswith("@data") and self.attributes:
                self._header_lines = number
                break
            if keyword.startswith("@relation"):
                self.relation = _unquoted(line[9:].strip())
            elif declared := _ATTRIBUTE.fullmatch(line):
                self.attributes.append(Attribute(_unquoted(declared[1]).strip(), declared[2]))
            elif line and not line.startswith("%"):
                raise InputError(f"{file}, line {number}: expected @ATTRIBUTE NAME TYPE, not {shown(line)}.")
        else:
            raise InputError(f"{file} is not a whole ARFF file: it has no @DATA line.")
        self.top = [attribute.name for attribute in self.attributes]

    def rows(self) -> Iterator[Row]:
        sparse_cells, dense_cells = self._decoder(arff.LOD_GEN), self._decoder(arff.DENSE_GEN)
        for number, text in islice(enumerate(self.file.lines(), 1), self._header_lines, None):
            line = (_BEFORE_COMMENT.findall(text)[0] if "%" in text else text).strip()
            if line == "TT_EOF":  # PREA's own end mark
                return
            if not line:
                continue
            sparse = line.startswith("{")
            try:
                cells = list(sparse_cells(line).items() if sparse else enumerate(dense_cells(line)))
            except (arff.ArffException, ValueError):
                form = "{index value, ...}, with indices below" if sparse else "values between commas, in all"
                raise InputError(
                    f"{self.name}, line {number}: expected {form} {len(self.top):,}, not {shown(line)}."
                ) from None
            if sparse and line.count(",") >= len(cells):
                cells = _overwritten(line) + cells
            yield Row(number, cells, sparse)

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]:
        omitted = [attribute.omitted for attribute in self.attributes]
        lines, table = [], []
        for row in self.rows():
            cells = dict(row.cells)
            if len(cells) < len(row.cells):
                raise InputError(f"{self.name}, line {row.line}: an attribute has two values.")
            lines.append(row.line)
            table.append([cells.get(position, omitted[position]) or "" for position in positions])
            if len(lines) * len(positions) > MOST_TABLE_CELLS:
                raise InputError(f"{self.name} has more cells than the limit of {MOST_TABLE_CELLS:,}.")
        places = Places(self.name, np.array(lines, np.int64))
        return [Column.of((cells[index] for cells in table), places) for index in range(len(positions))]

    def _decoder(self, kind: int) -> Callable[[str], Any]:
        """Decodes one line at a time, every attribute as text, so that nothing is rounded or renamed."""
        header = ["@RELATION r", *(f"@ATTRIBUTE a{index} STRING" for index in range(len(self.top))), "@DATA"]
        waiting: list[str] = []
        rows = arff.load(chain(header, iter(waiting.pop, None)), return_type=kind)["data"]

        def decode(line: str) -> Any:
            waiting.append(line)
            return next(rows)

        return decode


def _overwritten(line: str) -> list[tuple[int, str | None]]:
    """The cells of a sparse row that a later cell replaces with another value."""
    cells = [(int(index), _unquoted(value)) for index, value in _SPARSE_CELL.findall(line)]
    last = dict(cells)
    return [(index, value) for index, value in cells if last[index] != value]


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[:1] in ("'", '"') else text
