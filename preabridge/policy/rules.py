"""A rule such as `days >= 30`: a column, a comparison and a value. It is parsed, and never run as code."""

import operator
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pandas as pd

from preabridge.errors import InputError, unknown_name
from preabridge.policy.coding import NO_NUMBER, numbers_and_words, plain_number
from preabridge.policy.tables import Cells, place
from preabridge.policy.text import find_name
from preabridge.support.arrays import Mask
from preabridge.support.terminal import printable
from preabridge.support.wording import counted
from preabridge.tabular.columns import first_few, is_number, shown
from preabridge.tabular.spelling import folded

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OTHER_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_SIGNS = "<>=!≠≤≥"
_QUOTED = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|\u201c[^\u201d]*\u201d|\u2018[^\u2019]*\u2019""")
_TERM = rf"{_QUOTED.pattern}|[^{_SIGNS}\s\"'`][^{_SIGNS}]*"
_RULE = re.compile(rf"({_TERM})\s*([{_SIGNS}]+)\s*({_TERM})")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)([ T].+?)??(?: UTC)?")


@dataclass(frozen=True)
class Rule:
    column: str
    comparison: str
    value: str

    def __str__(self) -> str:
        column, value = (text if re.fullmatch(_TERM, text) else repr(text) for text in (self.column, self.value))
        return f"{column} {self.comparison} {value}"

    def met_by(self, cells: Cells) -> Mask:
        """A missing cell meets no rule, unless the rule asks for one."""
        if self.value in ("", "?"):
            return np.asarray(_COMPARISONS[self.comparison](cells.isna().to_numpy(), True))
        values, wanted = self._comparable(cells)
        given = values.notna().to_numpy()
        met = np.zeros(len(cells), dtype=np.bool_)
        met[given] = _COMPARISONS[self.comparison](values.to_numpy()[given], wanted)
        if not met.any():
            found = cells.dropna().unique().tolist()
            raise InputError(
                f"No user meets the rule {shown(str(self))}. "
                f"{shown(self.column)} holds {first_few(found) or 'nothing'}."
            )
        if self.comparison == "!=" and met[given].all() and isinstance(wanted, str):
            raise InputError(
                f"No cell of {shown(self.column)} holds {shown(self.value)}, so the rule would keep new users too. "
                f"It holds {first_few(cells.dropna().unique().tolist())}. "
                f"Correct the rule, or drop it and --ignore {shown(self.column)}."
            )
        if not given.all():
            warnings.warn(
                f"Left out {counted(int((~given).sum()), 'row')} with no {shown(self.column)}: "
                f"an empty cell does not meet {shown(str(self))}.",
                stacklevel=2,
            )
        return met

    def _comparable(self, cells: Cells) -> tuple[Cells, object]:
        """The cells and the value as numbers, dates or text, whichever the value is."""
        ordered = self.comparison not in ("=", "!=")
        if is_number(self.value):
            numbers, words = numbers_and_words(cells)
            # A stray word equals no number, but it must not pass for one that differs.
            if ordered or words.empty or (self.comparison == "!=" and numbers.count() > len(words)):
                self._refuse(words, "a number")
                return numbers, plain_number(self.column, self.value)
        elif _moment(self.value):
            read = _moment if ":" in self.value else _day  # a rule that names a day takes in all of that day
            dates = _each(cells, read)
            self._refuse(cells[(dates.isna() & ~cells.isin(NO_NUMBER)).to_numpy()].dropna(), "a date like 2024-01-31")
            return dates, read(self.value)
        elif ordered:
            raise InputError(
                f"In the rule {shown(str(self))}, {self.comparison} needs a number, or a date like 2024-01-31. "
                "Text can be compared with = or != only."
            )
        return _each(cells, folded), folded(self.value)

    def _refuse(self, cells: Cells, kind: str) -> None:
        if len(cells):
            raise InputError(
                f"{place(cells, 0)}: the rule {shown(str(self))} needs {kind}, but {shown(self.column)} "
                f"holds {shown(cells.iloc[0])}. Correct the rule or the cell, or empty the cell."
            )


def parsed(text: str, columns: Sequence[str]) -> Rule:
    """The rule that `text` spells, on one of `columns`."""
    found = _RULE.fullmatch(_unquoted(text))
    comparison = _OTHER_SPELLINGS.get(found[2], found[2]) if found else None
    if not found or comparison not in _COMPARISONS:
        raise InputError(
            f"Cannot read the rule {shown(text)}. A rule is a column, one of {' '.join(_COMPARISONS)}, and a value. "
            'In a shell it needs quotes: --experienced "days>=30". Give each further rule on its own.'
        )
    name, value = _unquoted(found[1]), _unquoted(found[3])
    if (column := find_name(name, columns)) is None:
        raise unknown_name("column", name, map(printable, columns))
    if value in ("", "?") and comparison not in ("=", "!="):
        raise InputError(f"In the rule {shown(text)}, an empty value can be compared with = or != only.")
    return Rule(column, comparison, value)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if _QUOTED.fullmatch(text) else text


def _each(cells: Cells, read: Callable[[str], object]) -> Cells:
    codes, texts = pd.factorize(cells.to_numpy())
    return pd.Series(np.array([*map(read, texts), None], dtype=object)[codes], cells.index, dtype=object)


def _moment(text: str) -> datetime | None:
    """Only dates that start with the year, since 01/02/2024 is ambiguous. A time without a zone is in UTC."""
    if not (found := _YEAR_FIRST.fullmatch(text)):
        return None
    try:
        moment = datetime.fromisoformat(f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}{found[4] or ''}")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _day(text: str) -> date | None:
    return moment.date() if (moment := _moment(text)) else None
