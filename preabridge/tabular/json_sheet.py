"""JSON Lines: an object on each line, whose keys name the columns."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from preabridge.errors import InputError
from preabridge.tabular.columns import Column, as_text
from preabridge.tabular.file import lines_in
from preabridge.tabular.places import Places
from preabridge.tabular.sheet import Sheet, check_rows

FORM = 'JSON Lines has one whole object on each line, as pandas writes with to_json(orient="records", lines=True).'
# Numbers stay as they are spelt, as in any other file, so that no id is rounded.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


class JsonSheet(Sheet):
    """The columns are the keys in the first block. Of the rest, only the cells that are wanted are kept."""

    def __init__(self, origin: Places, blocks: Iterator[str]) -> None:
        self.name, self._origin = origin.source, origin
        head = next(blocks, "")
        self._blocks = chain([head], blocks)
        self._keys = list(dict.fromkeys(key for _, row in self._rows([head]) for key in row))
        self.top = list(map(as_text, self._keys))

    def columns(self, positions: Sequence[int], header: bool) -> list[Column]:
        lines: list[int] = []
        wanted: list[tuple[str, list[object]]] = [(self._keys[position], []) for position in positions]
        for line, row in self._rows(self._blocks):
            lines.append(line)
            for key, cells in wanted:
                cells.append(row.get(key))
            check_rows(self.name, len(lines))
        places = self._origin.at(np.array(lines, np.int64))
        return [Column.of(cells, places) for _, cells in wanted]

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{self.name} {problem}{self._origin.quoted(1)}")

    def _rows(self, blocks: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, text in enumerate(lines_in(blocks), 1):
            if text.isspace():
                continue
            try:
                row = _DECODER.decode(text)
            except (ValueError, RecursionError):
                raise self._origin.error_at(line, f"this is not whole JSON. {FORM}") from None
            if not isinstance(row, dict) or all(isinstance(cell, dict) for cell in row.values()):
                raise self._origin.error_at(line, f"this is no row of a table. {FORM}")
            yield line, row
