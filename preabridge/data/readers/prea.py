"""PREA's ARFF file, with a row for each user and a column for each item, and its split file."""

import re
import warnings
from array import array
from collections import defaultdict
from itertools import count
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pandas as pd

from preabridge.data.prea_files import RATING_PREFIX, RELATION
from preabridge.data.readers.choice import names_ratings
from preabridge.data.readers.ids import checked_ids, refuse_second_row
from preabridge.data.readers.raw import LONG, Options, Ratings, Raw
from preabridge.data.readers.values import Missing, rating_values
from preabridge.errors import InputError
from preabridge.support.arrays import Counts, Indices, Mask
from preabridge.support.parameters import number_in
from preabridge.tabular.arff_sheet import ArffSheet
from preabridge.tabular.columns import Column, is_number, shown
from preabridge.tabular.file import File
from preabridge.tabular.sheet import check_rows
from preabridge.tabular.table import open_sheet
from preabridge.tabular.times import NoTimes, Times, times_in

_DATE = re.compile(r"date|time|fecha|d_?\d+$", re.I)
_RATING = re.compile(r"rat|item|movie|film|[rim]_?\d+$", re.I)
_ZERO = re.compile(r"0+(\.0*)?")
# No rating is this large, and no date this small.
LEAST_DATE = 1000


class _ArffCells(NamedTuple):
    """Every cell but the ids, with its row from 0 and its column from 1."""

    rows: Indices
    columns: Indices
    values: Column
    ids: Column  # of each row; "" where it is left out
    dense: Mask  # of each row
    marks_unrated: bool


def has_row_for_each_user(sheet: ArffSheet, options: Options) -> bool:
    """Any other ARFF file is a table like a CSV."""
    if sheet.relation.startswith("preabridge-ratings-") and sheet.relation != RELATION:
        raise InputError(f"{sheet.name} was written by a newer preabridge. Upgrade to read it.")
    return not (options.columns or options.layout == LONG or names_ratings(sheet.top))


def read_by_user(file: File, sheet: ArffSheet, options: Options) -> Raw:
    split_file = options.split_file
    ratings = ratings_by_user(sheet, options.missing)
    users, items = list(filter(None, ratings.users.texts)), ratings.items.texts
    test = _test_mask(split_file, ratings) if split_file else np.zeros(len(ratings.values), np.bool_)
    held_out = [ratings.where(test)] if split_file else []
    return Raw(file.stem, [ratings.where(~test)], [file, split_file], test=held_out, users=users, items=items)


def ratings_by_user(sheet: ArffSheet, missing: Missing | None) -> Ratings:
    """The ratings, whose users' texts are the ids of all rows, and whose items' texts are those of all columns."""
    cells = _read_cells(sheet)
    item_count = _item_count(sheet, cells)
    users = _user_ids(sheet, cells)
    items = [str(number) for number in range(1, item_count + 1)]
    if sheet.relation == RELATION:
        users = [unquote(user) for user in users]
        items = [unquote(label.removeprefix(RATING_PREFIX)) for label in sheet.top[1 : item_count + 1]]
    rated = cells.columns <= item_count
    if not cells.marks_unrated:  # a dense row spells out, as 0, what a sparse row leaves out
        rated &= ~(cells.values.holds(_ZERO.fullmatch) & cells.dense[cells.rows])
    values = cells.values.where(rated)
    rows, columns = cells.rows[rated], cells.columns[rated] - 1
    users_and_items = Column(users, rows, values.places), Column(items, columns, values.places)
    return Ratings(*users_and_items, rating_values(values, missing), _dates(cells, rated, item_count))


def _dates(cells: _ArffCells, rated: Mask, item_count: int) -> Times | NoTimes | None:
    """Each rating's date is `item_count` columns to its right. Many files fill those columns with placeholders."""
    dated = (cells.columns > item_count) & ~cells.values.holds(_is_placeholder)
    dates = cells.values.where(dated)
    if len(dates.texts) < 2:
        return None
    places = cells.rows.astype(np.int64) * (2 * item_count + 1) + cells.columns
    text_at = pd.Series(dates.cells(), places[dated], dtype=object)
    text_at = text_at[~text_at.index.duplicated(keep="last")]
    return times_in(text_at.reindex(places[rated] + item_count), cells.values.where(rated).places)


def _is_placeholder(text: str) -> bool:
    return is_number(text) and not number_in(text) >= LEAST_DATE


def _read_cells(sheet: ArffSheet) -> _ArffCells:
    known = defaultdict[str, int](count().__next__)
    rows, columns, codes = array("i"), array("i"), array("i")
    ids, lines, dense, marks_unrated = [], [], [], False
    half = len(sheet.top) // 2
    for number, row in enumerate(sheet.rows()):
        codes.extend([known[text] for column, text in row.cells if column and text is not None])
        columns.extend([column for column, text in row.cells if column and text is not None])
        rows.extend([number] * (len(codes) - len(rows)))
        check_rows(sheet.name, len(codes) // 2, "ratings")  # each may have a date
        ids.append(dict(row.cells).get(0))
        if ids[-1] is not None and not ids[-1].strip():
            raise sheet.origin.error_at(row.line, "the user is missing.")
        lines.append(row.line)
        dense.append(not row.sparse)
        marks_unrated = marks_unrated or any(text is None and 0 < column <= half for column, text in row.cells)
    users = Column.of(ids, sheet.origin.at(np.array(lines, np.int64)))
    values = Column(list(known), np.asarray(codes), sheet.origin.at(users.places.labels[np.asarray(rows)]))
    return _ArffCells(np.asarray(rows), np.asarray(columns), values, users, np.array(dense, np.bool_), marks_unrated)


def _item_count(sheet: ArffSheet, cells: _ArffCells) -> int:
    """PREA expects as many date columns as rating columns. Files made elsewhere often have none."""
    names = sheet.top[1:]
    half, is_even = len(names) // 2, len(names) % 2 == 0
    dated = [sheet.holds_text(position) or bool(_DATE.match(name)) for position, name in enumerate(names, 1)]
    if sheet.relation == RELATION or (dated == [False] * half + [True] * half and half):
        return half
    upper = cells.columns > half
    texts = cells.values.where(upper).texts
    dates = [not is_number(text) or float(text.replace(",", ".")) >= LEAST_DATE for text in texts if text != "0"]
    if is_even and all(dates):
        return len(names) if all(map(_RATING.match, names)) and not dates else half
    pairs = cells.rows.astype(np.int64) * len(sheet.top) + cells.columns
    mirrored = is_even and np.array_equal(np.sort(pairs[~upper]) + half, np.sort(pairs[upper]))
    if any(dates) or any(dated) or (mirrored and not cells.dense.any()):
        raise InputError(
            f"{sheet.name}: cannot tell the ratings from the dates. After the id, PREA's layout has a column for "
            "each item and then as many for dates. Start the names of those with 'Date', or leave them all out."
        )
    return len(names)


def _user_ids(sheet: ArffSheet, cells: _ArffCells) -> list[str]:
    """The id of each row; "" for one that has neither an id nor a rating, and so is nobody."""
    ids, stated = np.array(cells.ids.cells(), object), cells.ids.holds(bool)
    if sheet.relation != RELATION:
        ids[stated] = checked_ids(cells.ids.where(stated), "user").cells()
    numbers = [str(row) for row in range(1, len(ids) + 1)]
    if all(text in ("", number) for text, number in zip(ids, numbers, strict=True)):
        return numbers
    ids[~stated & (np.bincount(cells.rows, minlength=len(ids)) > 0)] = "0"  # sparse ARFF leaves out a 0, even an id
    mend = "The first attribute is the user's id, and a row that leaves it out has the id 0."
    refuse_second_row(Column.of(ids, cells.ids.places), "user", mend)
    return list(ids)


def _test_mask(file: File, ratings: Ratings) -> Mask:
    """Each line names a test rating: its user by row, and its item by column, from 1."""
    sheet = open_sheet(file, filled=2)
    if len(sheet.top) != 2:
        problem = "should have two numbers a line, a user's row and an item's column" if sheet.top else "is empty"
        raise InputError(f"The split file {sheet.refusal(f'{problem}.')}")
    users, items = sheet.columns([0, 1], header=not any(map(is_number, sheet.top)))
    user_count, item_count = len(ratings.users.texts), len(ratings.items.texts)
    named = _indices(users, "user", user_count) * item_count + _indices(items, "item", item_count)
    pairs = ratings.users.codes.astype(np.int64) * item_count + ratings.items.codes
    if len(unrated := np.flatnonzero(~np.isin(named, pairs))):
        problem = f"the user in row {users[unrated[0]]} has not rated the item in column {items[unrated[0]]}."
        raise users.places.error(unrated[0], f"{problem} Was this split made for {ratings.places.source}?")
    if repeats := len(named) - len(np.unique(named)):
        warnings.warn(
            f"{file} repeats {repeats:,} of its lines. Each rating is tested once; PREA itself would lose it.",
            stacklevel=2,
        )
    return np.isin(pairs, named)


def _indices(cells: Column, kind: str, most: int) -> Counts:
    numbers = cells.numbers()
    if len(wrong := np.flatnonzero(~np.isin(numbers, np.arange(1, most + 1)))):
        problem = f"a split file numbers the {kind}s from 1 to {most:,}, not {shown(cells[wrong[0]])}."
        raise cells.places.error(wrong[0], problem)
    return numbers.astype(np.int64) - 1
