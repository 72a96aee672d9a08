"""Columns of text that know their lines, and the numbers in them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from preabridge.arrays import Floats, Indices, Mask
from preabridge.errors import InputError

_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_NOT_PLAIN = re.compile(r"[^0-9.eE+-]")
_SPACED = re.compile(r"[+-]?[1-9][0-9]{0,2}( [0-9]{3})+([.,][0-9]+)?")
_TYPESET = {0xFEE0 + ord(plain): plain for plain in "0123456789+-.,"} | {0x2212: "-", 0xA0: " ", 0x202F: " "}
_THOUSANDS = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}(\{mark}[0-9]{{3}})+(\{decimal}[0-9]+)?")
    for mark, decimal in (",.", ".,")
}


@dataclass(frozen=True)
class Places:
    """Where each row of a table came from."""

    source: str
    labels: NDArray[Any]
    unit: str = "line"

    def of(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.labels[row]}"

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.of(row)}: {problem}")


@dataclass(frozen=True)
class Column:
    """Cells as stripped text, "" where empty. Work is done once for each of `texts`, not for each row."""

    texts: list[str]  # may repeat
    codes: Indices
    places: Places

    @classmethod
    def of(cls, cells: Iterable[str], places: Places) -> Column:
        known: dict[str, int] = {}
        codes = np.array([known.setdefault(cell, len(known)) for cell in cells], np.int32)
        return cls([text.strip() for text in known], codes, places)

    @classmethod
    def of_values(cls, values: pd.Series[Any] | NDArray[Any], places: Places) -> Column:
        try:
            codes, distinct = pd.factorize(values)
        except TypeError:  # lists, which cannot be hashed
            return cls.of(map(as_text, values), places)
        texts = [as_text(value) for value in np.asarray(distinct)]
        if (codes < 0).any():
            codes[codes < 0] = len(texts)
            texts.append("")
        return cls(texts, codes.astype(np.int32), places)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.texts[int(self.codes[row])]

    def cells(self) -> list[str]:
        return [self.texts[code] for code in self.codes.tolist()]

    def first(self, flagged: ArrayLike) -> int | None:
        """The first row whose text is flagged, given a flag for each of `texts`."""
        flags = np.asarray(flagged, np.bool_)
        rows = np.flatnonzero(flags[self.codes] if flags.any() else False)
        return int(rows[0]) if len(rows) else None

    def where(self, keep: Mask, places: Places) -> Column:
        used, codes = np.unique(self.codes[keep], return_inverse=True)
        return Column([self.texts[code] for code in used.tolist()], codes.astype(np.int32), places)

    def numbers(self) -> Floats:
        """Each row's number, or NaN. Whether a comma marks decimals is decided for the whole column."""
        values = self._plain_numbers()
        if values is None:
            values = self._written_numbers()
        values[np.isinf(values)] = np.nan
        return values[self.codes]

    def _plain_numbers(self) -> Floats | None:
        """The quick way, which matters where nearly every rating is different."""
        if _NOT_PLAIN.search("".join(self.texts)):
            return None
        try:
            return np.fromiter(map(float, self.texts), np.float64)
        except ValueError:
            return None

    def _written_numbers(self) -> Floats:
        texts = [_plain_digits(text) for text in self.texts]
        marks = {mark for text in texts for mark in _decimal_marks(text)}
        values = np.full(len(texts), np.nan)
        for code, text in enumerate(texts):
            grouping = next((mark for mark in ",." if _THOUSANDS[mark].fullmatch(text)), None)
            if grouping and _NUMBER.fullmatch(text):  # such as 1,234
                if (grouping in marks and len(marks) == 1) or (grouping == "." and "," not in marks):
                    grouping = None
                elif (row := self.first(np.arange(len(texts)) == code)) is not None:
                    raise self.places.error(
                        row,
                        f"{text} could hold a decimal mark or a thousands separator. "
                        "Write numbers with a decimal point and no thousands separator.",
                    )
            plain = text.replace(grouping, "") if grouping else text
            if _NUMBER.fullmatch(plain):
                values[code] = float(plain.replace(",", "."))
        return values


def _plain_digits(text: str) -> str:
    """Without full-width digits, a typeset minus, or spaces between thousands."""
    if not text.isascii():
        text = text.translate(_TYPESET)
    return text.replace(" ", "") if " " in text and _SPACED.fullmatch(text) else text


def _decimal_marks(text: str) -> Sequence[str]:
    """The mark in a number where it can only be a decimal mark."""
    if not _NUMBER.fullmatch(text):
        return ()
    return [mark for mark in ",." if mark in text and not _THOUSANDS[mark].fullmatch(text)]


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(_plain_digits(text)))


def as_text(value: object) -> str:
    """A Python value as a file would hold it, so that 7, 7.0 and "7" are one id."""
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return "|".join(map(as_text, value))
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return ""
        if abs(float(value)) < 2**53 and float(value).is_integer():
            return str(int(value))
    return "" if value is None or value is pd.NA else str(value).strip()


def plain_name(name: str) -> str:
    """A column's name without case, spacing or RecBole's type: `User ID` and `user_id:token` are `userid`."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.strip().casefold())


def shown(text: str) -> str:
    """A cell, quoted and cut short for a message."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def listed(texts: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(shown, texts[:most])) + rest
