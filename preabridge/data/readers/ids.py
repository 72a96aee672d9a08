"""Users' and items' ids: any text, matched across files and indexed in sorted order."""

import operator
import re
import warnings
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preabridge.arrays import Counts
from preabridge.tabular.columns import Column
from preabridge.tabular.spelling import folded

_INTEGER = re.compile(r"[+-]?[0-9]+")
_AS_INT64 = re.compile(r"0|-?[1-9][0-9]{0,18}")
_AS_FLOAT = re.compile(r"-?[0-9]+[.,]0")
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]+")


def checked_ids(column: Column, kind: str) -> Column:
    """Refuses missing and damaged ids. A whole column of 7.0, 8.0 ... is how pandas writes 7, 8 ..."""
    column.refuse(operator.not_, f"the {kind} is missing.")
    column.refuse(lambda text: "\n" in text, f"the {kind} runs over several lines. Is a quotation mark left open?")
    rounded = "is a rounded number, so several ids may have become one. Store ids as text."
    column.refuse(_ROUNDED.fullmatch, f"the {kind} {{}} {rounded}")
    if all(map(_AS_FLOAT.fullmatch, column.texts)):
        return Column([text[:-2] for text in column.texts], column.codes, column.places)
    return column


class IdIndex:
    """Ids in order: by number where all are integers, otherwise as text."""

    def __init__(self, ids: set[str]) -> None:
        self.texts = sorted(ids)
        if all(map(_INTEGER.fullmatch, self.texts)):
            self.texts.sort(key=Decimal)
        self._positions = {text: position for position, text in enumerate(self.texts)}

    def __len__(self) -> int:
        return len(self.texts)

    def positions(self, texts: Iterable[str]) -> Counts:
        return np.fromiter(map(self._positions.__getitem__, texts), np.int64)

    def of(self, column: Column) -> Counts:
        return self.positions(column.texts)[column.codes]

    def warn_of_twins(self, kind: str) -> None:
        """Ids are matched exactly, though some differ by no more than a slip."""
        first: dict[str, str] = {}
        for text in self.texts:
            twin = first.setdefault(folded(text[:-2] if _AS_FLOAT.fullmatch(text) else text, label=True), text)
            if twin != text:
                warnings.warn(f"{twin!a} and {text!a} look alike, but count as two {kind}s.", stacklevel=2)
                return

    def ids(self) -> NDArray[Any]:
        """int64 if that spells every id as the user did, otherwise text."""
        if all(_AS_INT64.fullmatch(text) and -(2**63) <= int(text) < 2**63 for text in self.texts):
            return np.array([int(text) for text in self.texts], np.int64)
        return np.array(self.texts, object)
