"""PREA's ARFF file, with a row for each user and a column for each item, and its split file."""

import re
import warnings
from array import array
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import PurePath
from urllib.parse import unquote

import numpy as np

from preabridge.arrays import Counts, Indices, Mask
from preabridge.data.prea_files import RATING_PREFIX, RELATION
from preabridge.data.readers.delimited import names_ratings, rating_values, ratings_in
from preabridge.data.readers.folder import Folder
from preabridge.data.readers.ids import checked_ids
from preabridge.data.readers.raw import Options, Ratings, Raw
from preabridge.errors import InputError
from preabridge.tabular.arff_sheet import ArffSheet, is_arff
from preabridge.tabular.columns import Column, Places, is_number, shown
from preabridge.tabular.file import File
from preabridge.tabular.sheet import MOST_ROWS, TextSheet

ARFF = r".+\.arff"
_DATE = re.compile(r"date|time|fecha|d_?\d+$", re.I)
_RATING = re.compile(r"rat|item|movie|film|[rim]_?\d+$", re.I)
# No rating is this large, and no date this small.
LEAST_DATE = 1000


@dataclass(frozen=True)
class _Cells:
    """Every cell but the ids, with its row from 0 and its column from 1."""

    rows: Indices
    columns: Indices
    values: Column
    ids: list[str | None]  # of each row
    lines: Counts  # of each row
    dense: Mask  # of each row
    marks_unrated: bool


def is_prea(folder: Folder) -> bool:
    return is_arff(folder.chosen) if folder.chosen else bool(folder.matching(ARFF))


def read_prea(folder: Folder, options: Options) -> Raw:
    file = folder.chosen or folder.only(ARFF)
    name = PurePath(file.name).stem
    split_file = options.split_file
    if not (folder.chosen or split_file or options.has_test):
        split_file = folder.get(f"{name}_split.txt")
    return read_arff(file, options, split_file)


def read_arff(file: File, options: Options, split_file: File | None = None) -> Raw:
    name = PurePath(file.name).stem
    sheet = ArffSheet(file)
    if sheet.relation.startswith("preabridge-ratings-") and sheet.relation != RELATION:
        raise InputError(f"{file} was written by a newer preabridge. Upgrade to read it.")
    if options.columns or names_ratings(sheet.top):
        if split_file:
            raise InputError(f"A split file needs an ARFF file with a row for each user, unlike {file}.")
        return Raw(name, [ratings_in(sheet, options)], files=[file])
    cells = _read_cells(sheet)
    item_count = _item_count(sheet, cells)
    users, items = _user_ids(sheet, cells), [str(number) for number in range(1, item_count + 1)]
    if sheet.relation == RELATION:
        users = [unquote(user) for user in users]
        items = [unquote(label.removeprefix(RATING_PREFIX)) for label in sheet.top[1 : item_count + 1]]
    rated = cells.columns <= item_count
    if not cells.marks_unrated:
        # A dense row spells out, as 0, what a sparse row leaves out.
        zero = np.array([bool(re.fullmatch(r"0+(\.0*)?", text)) for text in cells.values.texts], np.bool_)
        rated &= ~(zero[cells.values.codes] & cells.dense[cells.rows])
    rows, columns = cells.rows[rated], cells.columns[rated] - 1
    places = Places(sheet.name, cells.lines[rows])
    values = rating_values(cells.values.where(rated, places))
    ratings = Ratings(Column(users, rows, places), Column(items, columns, places), values)
    test = _test_mask(split_file, ratings) if split_file else np.zeros(len(values), np.bool_)
    return Raw(
        name,
        [ratings.where(~test)],
        [ratings.where(test)] if split_file else [],
        users=[user for user in users if user],
        items=items,
        files=[file, split_file],
    )


def _read_cells(sheet: ArffSheet) -> _Cells:
    known = defaultdict[str, int](count().__next__)
    columns, codes, sizes, lines = array("i"), array("i"), array("q"), array("q")
    ids: list[str | None] = []
    dense, marks_unrated = [], False
    half = len(sheet.top) // 2
    for row in sheet.rows():
        cells = [(column, text) for column, text in row.cells if column and text is not None]
        columns.extend(column for column, _ in cells)
        codes.extend(known[text] for _, text in cells)
        if len(codes) > 2 * MOST_ROWS:
            raise InputError(f"{sheet.name} has more ratings than the limit of {MOST_ROWS:,}.")
        sizes.append(len(cells))
        lines.append(row.line)
        ids.append(dict(row.cells).get(0))
        dense.append(not row.sparse)
        marks_unrated = marks_unrated or any(text is None and 0 < column <= half for column, text in row.cells)
    rows = np.repeat(np.arange(len(ids), dtype=np.int32), np.asarray(sizes))
    values = Column(list(known), np.asarray(codes, np.int32), Places(sheet.name, np.asarray(lines)[rows]))
    return _Cells(
        rows, np.asarray(columns, np.int32), values, ids, np.asarray(lines), np.array(dense, np.bool_), marks_unrated
    )


def _item_count(sheet: ArffSheet, cells: _Cells) -> int:
    """PREA expects as many date columns as rating columns. Files made elsewhere often have none."""
    attributes = sheet.attributes[1:]
    half = len(attributes) // 2
    dated = [attribute.is_text or bool(_DATE.match(attribute.name)) for attribute in attributes]
    if sheet.relation == RELATION or (dated == [False] * half + [True] * half and half):
        return half
    upper = cells.columns > half
    texts = [cells.values.texts[code] for code in np.unique(cells.values.codes[upper]).tolist()]
    dates = [not is_number(text) or float(text.replace(",", ".")) >= LEAST_DATE for text in texts if text != "0"]
    if len(attributes) % 2 == 0 and all(dates):
        named_as_ratings = all(_RATING.match(attribute.name) for attribute in attributes)
        return len(attributes) if named_as_ratings and not dates else half
    pairs = cells.rows.astype(np.int64) * len(sheet.top) + cells.columns
    mirrored = len(attributes) % 2 == 0 and np.array_equal(np.sort(pairs[~upper]) + half, np.sort(pairs[upper]))
    if any(dates) or any(dated) or (mirrored and not cells.dense.any()):
        raise InputError(
            f"{sheet.name}: cannot tell the ratings from the dates. After the id, PREA's layout has a column for "
            "each item and then as many for dates. Start the names of those with 'Date', or leave them all out."
        )
    return len(attributes)


def _user_ids(sheet: ArffSheet, cells: _Cells) -> list[str]:
    """The id of each row; "" for one that has neither an id nor a rating, and so is nobody."""
    numbers = [str(row) for row in range(1, len(cells.ids) + 1)]
    places = Places(sheet.name, cells.lines)
    stated = np.array([text is not None for text in cells.ids], np.bool_)
    column = Column.of(filter(None, cells.ids), Places(sheet.name, cells.lines[stated]))
    if len(column) < stated.sum():
        raise places.error(cells.ids.index(""), "the user is missing.")
    given = iter((column if sheet.relation == RELATION else checked_ids(column, "user")).cells())
    ids = [next(given) if has_id else "" for has_id in stated]
    if all(text in ("", number) for text, number in zip(ids, numbers, strict=True)):
        return numbers
    has_ratings = np.bincount(cells.rows, minlength=len(ids)) > 0
    # Sparse ARFF leaves out a 0, even an id.
    ids = [text or ("0" if rated else "") for text, rated in zip(ids, has_ratings, strict=True)]
    seen: dict[str, int] = {}
    for row, text in enumerate(ids):
        if text and seen.setdefault(text, row) != row:
            raise places.error(
                row,
                f"user {shown(text)} already has line {cells.lines[seen[text]]}. The first attribute is the "
                "user's id, and a row that leaves it out has the id 0.",
            )
    return ids


def _test_mask(file: File, ratings: Ratings) -> Mask:
    """Each line names a test rating: its user by row, and its item by column, from 1."""
    sheet = TextSheet(file)
    if len(sheet.top) != 2:
        problem = "should have two numbers a line, a user's row and an item's column" if sheet.top else "is empty"
        raise InputError(f"The split file {file} {problem}.")
    cells = sheet.columns([0, 1], header=not any(map(is_number, sheet.top)))
    user_count, item_count = len(ratings.users.texts), len(ratings.items.texts)
    named = _indices(cells[0], "user", user_count) * item_count + _indices(cells[1], "item", item_count)
    pairs = ratings.users.codes.astype(np.int64) * item_count + ratings.items.codes
    if len(unrated := np.flatnonzero(~np.isin(named, pairs))):
        row = unrated[0]
        raise cells[0].places.error(
            row,
            f"the user in row {cells[0][row]} has not rated the item in column {cells[1][row]}. "
            f"Was this split made for {ratings.places.source}?",
        )
    if repeats := len(named) - len(np.unique(named)):
        warnings.warn(
            f"{file} repeats {repeats:,} of its lines. Each rating is tested once; PREA itself would lose it.",
            stacklevel=2,
        )
    return np.isin(pairs, named)


def _indices(cells: Column, kind: str, most: int) -> Counts:
    numbers = cells.numbers()
    if len(wrong := np.flatnonzero(~((numbers >= 1) & (numbers <= most) & (numbers % 1 == 0)))):
        raise cells.places.error(
            wrong[0], f"a split file numbers the {kind}s from 1 to {most:,}, not {shown(cells[wrong[0]])}."
        )
    return numbers.astype(np.int64) - 1
