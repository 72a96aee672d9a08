"""Any table with a row for each rating: a delimited file, a DataFrame, or an ARFF file of that shape."""

import warnings
from collections.abc import Sequence

import numpy as np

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
from preabridge.tabular.sheet import Sheet, Typed
from preabridge.tabular.table import open_sheet
from preabridge.tabular.text_sheet import Expected
from preabridge.tabular.times import NoTimes, Times


def read_ratings(file: File, options: Options) -> Ratings:
    return ratings_in(ratings_sheet(file, options), options)


def ratings_sheet(file: File, options: Options, needed: Sequence[int] = (0, 1, 2)) -> Sheet:
    wanted = {plain_name(name) for name in options.columns or () if isinstance(name, str)}

    def is_header(row: list[str]) -> bool:
        return names_ratings(row) or bool(wanted and wanted <= {*map(plain_name, row)})

    return open_sheet(file, Expected(is_header, needed))


def ratings_in(sheet: Sheet, options: Options) -> Ratings:
    require_columns(sheet, 3, "the user, the item and the rating")
    header = has_header(sheet, options.columns)
    if options.columns:
        positions = chosen(sheet, options.columns, header)
    else:
        positions = recognised(sheet) if header else [0, 1, 2]
    (users, items), plain, others, times = _typed(sheet, positions, header)
    values = np.concatenate([plain + 0.0, rating_values(others)])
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


def _typed(sheet: Sheet, positions: list[int], header: bool) -> Typed:
    """No trouble with the times is an error, as most work needs none."""
    ids, rating = positions[:2], positions[2]
    if len(positions) > 3:
        return sheet.typed(ids, rating, positions[3], header)
    try:
        time = time_column(sheet, positions, header)
    except InputError as several:
        return sheet.typed(ids, rating, None, header)._replace(times=NoTimes(str(several)))
    found = sheet.typed(ids, rating, time, header)
    is_one_of_many = not header and len(sheet.top) > 4
    if is_one_of_many and isinstance(found.times, Times) and not are_dates(found.times.values):
        why = f"{sheet.name} has no header, and its fourth column holds no dates. {NAME_THE_TIME}"
        return found._replace(times=NoTimes(why))
    return found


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
