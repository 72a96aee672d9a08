"""Has pandas read blocks of even rows, each column in the quickest type that loses nothing."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from preabridge.support.arrays import Indices
from preabridge.tabular.columns import Column
from preabridge.tabular.dialect import Dialect
from preabridge.tabular.places import Places
from preabridge.tabular.rows import LINE_BREAK
from preabridge.tabular.spreadsheet import unguarded

Kind = np.dtype[Any]

# Text is read as bytes where it fits, which is several times as quick as making a string of each cell.
TEXT_KINDS: list[Kind] = [*(np.dtype(f"S{size}") for size in (8, 16, 24, 48)), np.dtype(object)]
WHOLE, REAL = np.dtype(np.int64), np.dtype(np.float64)
# Nothing is taken for missing, so that NA stays what it is.
_OPTIONS: dict[str, Any] = {"header": None, "na_filter": False, "lineterminator": "\n", "low_memory": False}
if np.lib.NumpyVersion(pd.__version__) < "3.1.0":  # from then on, pandas always gives the nearest float
    _OPTIONS["float_precision"] = "round_trip"
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # odd, so it joins no two values. pandas hashes plain text badly
_UNCLEAN = re.compile(r"[\s'\ufeff]")


class BlockReader:
    """Each column has a list of types. It keeps to the first until a block needs the next."""

    def __init__(self, dialect: Dialect, kinds: dict[int, list[Kind]], decimal: str = ".") -> None:
        self._options, self._kinds, self._decimal = _OPTIONS | dialect.options, kinds, decimal

    def read(self, content: bytes) -> dict[int, NDArray[Any]]:
        # Numbers are left for pandas to recognise: asked for integers, it takes 1e18 for one.
        asked = {at: kinds[0] for at, kinds in self._kinds.items() if kinds[0] not in (WHOLE, REAL)}
        options: dict[str, Any] = self._options | {"skipinitialspace": b" " in content}
        options["decimal"] = "." if b"." in content else self._decimal
        frame = pd.read_csv(io.BytesIO(content), usecols=list(self._kinds), dtype=asked, **options)
        cells = {at: frame[at].to_numpy(asked.get(at)) for at in self._kinds}
        unfit = [kinds for at, kinds in self._kinds.items() if not _fits(cells[at], kinds[0])]
        for kinds in unfit:
            del kinds[0]
        return self.read(content) if unfit else cells


def text_kinds(example: str) -> list[Kind]:
    return [kind for kind in TEXT_KINDS if kind.hasobject or kind.itemsize > len(example)]


def _fits(cells: NDArray[Any], kind: Kind) -> bool:
    if kind == REAL:
        return cells.dtype in (WHOLE, REAL) and bool(np.isfinite(cells).all())
    if kind.kind == "S":
        return not np.ascontiguousarray(cells).view(np.uint8)[kind.itemsize - 1 :: kind.itemsize].any()
    return bool(cells.dtype == kind)


Coded = tuple[Indices, NDArray[Any]]  # a code for each cell, and the distinct cells


def coded(cells: NDArray[Any]) -> Coded:
    if cells.dtype.hasobject:
        codes, distinct = pd.factorize(cells)
        return codes.astype(np.int32), distinct
    first, *others = np.ascontiguousarray(cells).view(np.uint64).reshape(len(cells), cells.itemsize // 8).T
    codes, distinct = pd.factorize(_scattered(first), size_hint=2**12)
    for word in others:
        further = pd.factorize(_scattered(word))[0]
        codes, distinct = pd.factorize(_scattered((codes << 32 | further).view(np.uint64)))
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(cells))
    return codes.astype(np.int32), cells[examples]


def _scattered(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return words * _SCATTER


def joined_column(blocks: Sequence[Coded], places: Places) -> Column:
    if not blocks:
        return Column([], np.empty(0, np.int32), places)
    parts = [distinct for _, distinct in blocks]
    if parts[-1].dtype.hasobject:
        parts = [part if part.dtype.hasobject else np.array(_decoded(part), object) for part in parts]
    renumbered, distinct = coded(np.concatenate(parts))
    starts = np.cumsum([0, *map(len, parts)])
    codes = np.concatenate([renumbered[start:].take(own) for start, (own, _) in zip(starts, blocks, strict=False)])
    texts = distinct.tolist() if distinct.dtype.hasobject else _decoded(distinct)
    return Column(list(map(cleaned, texts)) if _UNCLEAN.search("".join(texts)) else texts, codes, places)


def _decoded(cells: NDArray[np.bytes_]) -> list[str]:
    return b"\n".join(cells.tolist()).decode().split("\n")


def cleaned(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running the text."""
    return unguarded(cell.replace(LINE_BREAK, "\n").strip().strip("\ufeff"))
