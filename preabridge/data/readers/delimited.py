"""Any table with a row for each rating: a delimited file, a DataFrame, or an ARFF file of that shape."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.data.readers.headers import ITEM, RATING, USER, find_column, is_named, plain_name
from preabridge.data.readers.ids import checked_ids
from preabridge.data.readers.raw import Options, Ratings
from preabridge.errors import InputError, unknown_name
from preabridge.tabular.columns import Column, first_few, is_number, shown
from preabridge.tabular.file import File
from preabridge.tabular.sheet import FrameSheet, Sheet
from preabridge.tabular.table import open_sheet

ROLES = {"user": USER, "item": ITEM, "rating": RATING}
NAME_THEM = "Name the columns with --columns USER,ITEM,RATING, by name or by number from 1."
_NO_RATING = re.compile(r"|nan?|n/a|null|none|\?|[+-]?inf(inity)?", re.I)


def read_ratings(file: File, options: Options) -> Ratings:
    return ratings_in(ratings_sheet(file, options), options)


def ratings_sheet(file: File, options: Options) -> Sheet:
    wanted = {plain_name(name) for name in options.columns or () if isinstance(name, str)}
    return open_sheet(file, lambda row: names_ratings(row) or bool(wanted and wanted <= {*map(plain_name, row)}))


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with the named levels of its index as columns."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def names_ratings(row: Sequence[str]) -> bool:
    """Whether this row is plainly the header of a table of ratings."""
    return sum(any(is_named(cell, names) for cell in row) for names in ROLES.values()) >= 2


def ratings_in(sheet: Sheet, options: Options) -> Ratings:
    if not sheet.top:
        raise InputError(f"{sheet.name} is empty.")
    if len(sheet.top) < 3:
        sheet.columns([0], header=False)  # names the line, if it is only the first that is short
        raise InputError(
            f"{sheet.name} needs columns for the user, the item and the rating, but starts with "
            f"{first_few(sheet.top)}. Columns may be separated by commas, tabs, semicolons, spaces, | or ::."
        )
    header = _has_header(sheet, options.columns)
    if options.columns:
        positions = [_chosen(sheet, column, header) for column in options.columns]
        if len(set(positions)) < 3:
            raise InputError("--columns names one column twice.")
    else:
        positions = _recognised(sheet) if header else [0, 1, 2]
    if isinstance(sheet, FrameSheet) and (values := sheet.finite_floats(positions[2])) is not None:
        users, items = sheet.columns(positions[:2], header)
    else:
        users, items, cells = sheet.columns(positions, header)
        values = rating_values(cells)
    ratings = Ratings(checked_ids(users, "user"), checked_ids(items, "item"), values)
    _refuse_total(ratings.users)
    if not (options.columns or options.scale or is_named(sheet.top[positions[2]], RATING)):
        _doubt_position(ratings, positions[2])
    if not header and sheet.has_header is None and sheet.top == list(map(str, range(len(sheet.top)))):
        warnings.warn(
            f"{ratings.places.of(0)} was read as a rating. If it only numbers the columns, delete it.",
            stacklevel=2,
        )
    return ratings


def rating_values(cells: Column) -> Floats:
    values = cells.numbers()
    if len(broken := np.flatnonzero(np.isnan(values))):
        text = cells[broken[0]]
        problem = f"the rating {shown(text)} is not a finite number" if text else "the rating is missing or NaN"
        others = f" ({len(broken):,} ratings cannot be read)" if len(broken) > 1 else ""
        raise cells.places.error(broken[0], f"{problem}{others}.")
    return values + 0.0  # -0 is 0


def _has_header(sheet: Sheet, columns: Sequence[str | int] | None) -> bool:
    if sheet.has_header is not None:
        return sheet.has_header
    if names_ratings(sheet.top) or any(isinstance(column, str) for column in columns or ()):
        return True
    rating = sheet.top[min(int(columns[2]), len(sheet.top)) - 1] if columns else sheet.top[2]
    return not any(map(is_number, sheet.top)) and not _NO_RATING.fullmatch(rating)


def _chosen(sheet: Sheet, column: str | int, header: bool) -> int:
    if isinstance(column, int):
        if not 1 <= column <= len(sheet.top):
            raise InputError(f"{sheet.name} has columns 1 to {len(sheet.top)}, and no column {column}.")
        return column - 1
    if sheet.top.count(column) == 1:
        return sheet.top.index(column)
    position = find_column(sheet.name, sheet.top, repr(column), [[plain_name(column)]]) if header else None
    if position is None:
        raise InputError(f"{sheet.name}: {unknown_name('column', column, sheet.top[:30])}")
    return position


def _recognised(sheet: Sheet) -> list[int]:
    """Columns by their names. In a table of three, those not known by name are taken in order."""
    found = {role: find_column(sheet.name, sheet.top, role, names, NAME_THEM) for role, names in ROLES.items()}
    unknown = [role for role, position in found.items() if position is None]
    spare = [position for position in range(len(sheet.top)) if position not in found.values()]
    is_time = any(re.search("time|date", sheet.top[position], re.I) for position in spare)
    if unknown and (len(sheet.top) > 3 or is_time or not all(sheet.top)):
        raise InputError(f"{sheet.name} has no {unknown[0]} column among {first_few(sheet.top)}. {NAME_THEM}")
    positions = [spare.pop(0) if position is None else position for position in found.values()]
    if unknown:
        names = first_few([sheet.top[position] for position in positions])
        warnings.warn(
            f"{sheet.name}: took the columns {names} for user, item and rating. Say so with --columns.",
            stacklevel=2,
        )
    return positions


def _refuse_total(users: Column) -> None:
    """A spreadsheet's last row of sums can be as full as any other."""
    last = len(users) - 1
    is_total = last > 0 and plain_name(users[last]) in ("total", "totals", "sum", "average", "mean")
    if is_total and sum(not is_number(text) for text in users.texts) == 1:
        raise users.places.error(last, f"{shown(users[last])} is a summary, not a user. Delete that row.")


def _doubt_position(ratings: Ratings, position: int) -> None:
    """A column that was only assumed to hold ratings must not look like ids or times."""
    values = ratings.values
    if len(values) and values.max() > 100 and (values % 1 == 0).all():
        raise ratings.places.error(
            int(values.argmax()),
            f"column {position + 1} holds {values.max():.0f}, which looks more like an id or a time than a rating. "
            + NAME_THEM,
        )
