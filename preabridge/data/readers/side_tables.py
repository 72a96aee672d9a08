"""The tables that go with a source's ratings: the test ratings, items' categories and titles, and users' attributes."""

from dataclasses import replace

import pandas as pd

from preabridge.data.readers import movielens
from preabridge.data.readers.attributes import attributes_in, attributes_sheet
from preabridge.data.readers.categories import categories_in, categories_sheet
from preabridge.data.readers.ids import IdIndex
from preabridge.data.readers.memory import read_frame
from preabridge.data.readers.plain import read_file
from preabridge.data.readers.raw import Options, Raw, Table
from preabridge.data.readers.titles import titles_in
from preabridge.errors import InputError
from preabridge.tabular.file import File


def with_side_tables(raw: Raw, options: Options) -> Raw:
    """A table that the user gives takes the place of the layout's own, which is then never opened."""
    if options.test is not None:
        raw = _with_test(raw, options.test, options)
    if options.missing:
        ratings, test = ([part.without(options.missing) for part in parts] for parts in (raw.ratings, raw.test))
        raw = replace(raw, ratings=ratings, test=test)
    if most := options.first_users or raw.first_users:
        raw = _first_users(raw, most)  # categories are read against the items that remain
    raw = _with_categories(raw, options.categories)
    return replace(raw, attributes=_attributes(raw, options.user_attributes))


def _with_test(raw: Raw, table: Table, options: Options) -> Raw:
    if raw.test:
        raise InputError(f"{raw.name} comes with its own test ratings, so --test does not apply.")
    test = read_file(table, options) if isinstance(table, File) else read_frame(table, options, "The test DataFrame")
    return replace(raw, test=test.ratings, users=[*raw.users, *test.users], items=[*raw.items, *test.items])


def _first_users(raw: Raw, most: int) -> Raw:
    everyone = IdIndex(raw.all_users())
    kept = [part.where(everyone.of(part.users) < most) for part in raw.parts]
    return replace(raw, ratings=kept[: len(raw.ratings)], test=kept[len(raw.ratings) :], users=everyone.texts[:most])


def _with_categories(raw: Raw, given: Table | None) -> Raw:
    table = raw.categories_file if given is None else given
    if table is None:
        return raw
    if isinstance(table, File) and (read := movielens.CATEGORY_FILES.get(table.name.lower())):
        found = read(table)
    else:
        sheet = categories_sheet(table)
        if given is None and raw.lacks_categories and raw.lacks_categories(sheet.top):
            return replace(raw, titles=titles_in(sheet))
        # A matrix without ids counts its rows from 0 if item 0 is among these.
        found = categories_in(sheet, {*raw.all_items(), *(["0"] if raw.items_from_zero else [])})
    return replace(raw, categories=found, titles=found.titles or raw.titles)


def _attributes(raw: Raw, given: Table | None) -> pd.DataFrame | None:
    table = raw.attributes_file if given is None else given
    if table is None:
        return raw.attributes
    if isinstance(table, File) and table.name.lower() in movielens.USER_FIELDS:
        return movielens.read_users(table)
    sheet = attributes_sheet(table)
    # A layout's own file may hold nothing but the ids.
    return None if given is None and len(sheet.top) < 2 else attributes_in(sheet)
