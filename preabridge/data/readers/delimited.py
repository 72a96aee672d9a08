"""Any table with a row for each rating: a delimited file, a DataFrame, or an ARFF file of that shape."""

import warnings

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.data.moments import are_dates
from preabridge.data.readers.headers import RATING, is_named, plain_name
from preabridge.data.readers.ids import checked_ids
from preabridge.data.readers.raw import Options, Ratings
from preabridge.data.readers.roles import (
    NAME_THE_TIME,
    NAME_THEM,
    chosen,
    has_header,
    names_ratings,
    recognised,
    require_columns,
    time_column,
)
from preabridge.errors import InputError
from preabridge.tabular.columns import Column, is_number, shown
from preabridge.tabular.file import File
from preabridge.tabular.sheet import FrameSheet, Sheet
from preabridge.tabular.table import open_sheet
from preabridge.tabular.times import NoTimes, Times


def read_ratings(file: File, options: Options) -> Ratings:
    return ratings_in(ratings_sheet(file, options), options)


def ratings_sheet(file: File, options: Options) -> Sheet:
    wanted = {plain_name(name) for name in options.columns or () if isinstance(name, str)}
    return open_sheet(file, lambda row: names_ratings(row) or bool(wanted and wanted <= {*map(plain_name, row)}))


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with the named levels of its index as columns."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def ratings_in(sheet: Sheet, options: Options) -> Ratings:
    require_columns(sheet, 3, "the user, the item and the rating")
    header = has_header(sheet, options.columns)
    if options.columns:
        positions = chosen(sheet, options.columns, header)
    else:
        positions = recognised(sheet) if header else [0, 1, 2]
    if isinstance(sheet, FrameSheet) and (values := sheet.finite_floats(positions[2])) is not None:
        (users, items), times = _columns_and_times(sheet, positions, 2, header)
    else:
        (users, items, cells), times = _columns_and_times(sheet, positions, 3, header)
        values = rating_values(cells)
    ratings = Ratings(checked_ids(users, "user"), checked_ids(items, "item"), values, times)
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


def _columns_and_times(
    sheet: Sheet, positions: list[int], count: int, header: bool
) -> tuple[list[Column], Times | NoTimes | None]:
    """The first `count` of the columns. No trouble with the times is an error, as most work needs none."""
    if len(positions) > 3:
        return sheet.timed_columns(positions[:count], positions[3], header)
    try:
        time = time_column(sheet, positions, header)
    except InputError as several:
        return sheet.columns(positions[:count], header), NoTimes(str(several))
    if time is None:
        return sheet.columns(positions[:count], header), None
    columns, times = sheet.timed_columns(positions[:count], time, header)
    is_one_of_many = not header and len(sheet.top) > 4
    if is_one_of_many and isinstance(times, Times) and not are_dates(times.values):
        times = NoTimes(f"{sheet.name} has no header, and its fourth column holds no dates. {NAME_THE_TIME}")
    return columns, times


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
