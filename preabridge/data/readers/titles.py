"""Items' titles, from the table that holds their categories. No number depends on them, so they refuse no data."""

from collections.abc import Sequence
from contextlib import suppress

from preabridge.data.readers.headers import ITEM_ID, TITLE, find_column
from preabridge.data.readers.ids import checked_ids
from preabridge.errors import InputError
from preabridge.tabular.columns import Column
from preabridge.tabular.sheet import Sheet

Titles = dict[str, str]  # by id


def titles_in(sheet: Sheet) -> Titles:
    """From a layout's table of items that has a header and no categories."""
    with suppress(InputError):
        if (key := find_column(sheet.name, sheet.top, "item", ITEM_ID)) is not None:
            columns = sheet.columns(range(len(sheet.top)), header=True)
            return titles_among(checked_ids(columns[key], "item"), sheet.top, columns)
    return {}


def titles_among(items: Column, names: Sequence[str], columns: Sequence[Column]) -> Titles:
    """From the one column whose name says that it holds titles."""
    with suppress(InputError):
        if (position := find_column(items.places.source, names, "title", TITLE)) is not None:
            return titles_of(items, columns[position])
    return {}


def titles_of(items: Column, titles: Column) -> Titles:
    """An item with several rows has the last title that they give."""
    return {item: title for item, title in zip(items.cells(), titles.cells(), strict=True) if title}
