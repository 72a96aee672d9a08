"""Any table with a row for each rating: a delimited file, a DataFrame, or an ARFF file of that shape."""

import warnings
from collections.abc import Sequence

import numpy as np

from preabridge.data.moments import are_dates
from preabridge.data.readers.headers import ITEM, RATING, USER_ID, is_named, plain_name
from preabridge.data.readers.ids import checked_ids
from preabridge.data.readers.missing import Missing
from preabridge.data.readers.netflix import NetflixSheet, starts_as_netflix
from preabridge.data.readers.raw import BY_HEADER, BY_POSITION, WIDE, Options, Ratings
from preabridge.data.readers.roles import (
    IF_WIDE,
    NAME_THE_TIME,
    NAME_THEM,
    chosen,
    has_header,
    names_ratings,
    recognised,
    refuse_total,
    require_columns,
    time_column,
)
from preabridge.data.readers.values import rating_values
from preabridge.data.readers.wide import wide_ratings
from preabridge.errors import InputError
from preabridge.tabular.columns import Column, is_number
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

    needed = () if options.layout == WIDE else needed
    return open_sheet(file, Expected(is_header, needed, lambda text: NetflixSheet if starts_as_netflix(text) else None))


def ratings_in(sheet: Sheet, options: Options) -> Ratings:
    if options.layout == WIDE:
        return wide_ratings(sheet, options.missing or Missing(), has_scale=options.scale is not None)
    require_columns(sheet, 3, "the user, the item and the rating")
    header = has_header(sheet, options.columns)
    if options.columns:
        positions = chosen(sheet, options.columns, header)
    else:
        positions = recognised(sheet) if header else [0, 1, 2]
    (users, items), plain, others, times = _typed(sheet, positions, header)
    found = None if options.columns else BY_HEADER if header else BY_POSITION
    if found == BY_POSITION:
        if options.layout is None:
            _refuse_wide(sheet, users)
        _refuse_further_columns(sheet, times)
    values = np.concatenate([plain, rating_values(others, options.missing)])
    values += 0.0  # -0 is 0
    ratings = Ratings(checked_ids(users, "user"), checked_ids(items, "item"), values, times, found)
    refuse_total(ratings.users)
    ratings = ratings.without(options.missing)
    if not (options.columns or options.scale or is_named(sheet.top[positions[2]], RATING)):
        _doubt_position(ratings, positions[2])
    if not header and sheet.has_header is None and sheet.top == list(map(str, range(len(sheet.top)))):
        warnings.warn(
            f"{users.places.of(0)} was read as a rating. If it only numbers the columns, delete it.",
            stacklevel=2,
        )
    return ratings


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


def _refuse_wide(sheet: Sheet, users: Column) -> None:
    """A header such as user,11,12,13 passes for a rating, since it holds numbers."""
    corner, *labels = sheet.top
    if sheet.has_header is not None or is_number(corner) or not 1 < len(users) == len(users.texts):
        return
    is_label = not corner or is_named(corner, (*USER_ID, *ITEM))
    if len(set(labels)) == len(labels) and (is_label or sum(not is_number(text) for text in users.texts) == 1):
        raise users.places.error(
            0, f"this looks like a header of ids. {IF_WIDE} If this line is a rating, add --layout long."
        )


def _refuse_further_columns(sheet: Sheet, times: Times | NoTimes | None) -> None:
    """Without a header, a fourth column that holds no times could as well hold the rating."""
    fourth = times.values if isinstance(times, Times) else np.empty(0)
    is_small = len(fourth) >= 10 and np.abs(fourth).max() <= 10 and np.ptp(fourth) > 0
    if is_small or (len(sheet.top) > 4 and isinstance(times, NoTimes)):
        raise InputError(
            f"{sheet.name} has no header, and more than one of its {len(sheet.top):,} columns could hold the rating. "
            f"{NAME_THEM} {IF_WIDE}"
        )


def _doubt_position(ratings: Ratings, position: int) -> None:
    """A column that was only assumed to hold ratings must not look like ids or times."""
    values = ratings.values
    if len(values) and values.max() > 100 and (values % 1 == 0).all():
        raise ratings.places.error(
            int(values.argmax()),
            f"column {position + 1} holds {values.max():.0f}, which looks more like an id or a time than a rating. "
            f"{NAME_THEM} If it is a code for no rating, add --missing {values.max():.0f}; "
            "if it is a rating, give --scale MIN MAX.",
        )
