"""MovieLens: 100K, the `::` files of 1M and 10M, and the CSV releases."""

from collections.abc import Iterable
from contextlib import suppress

import pandas as pd

from preabridge.data.readers.attributes import attribute_table
from preabridge.data.readers.categories import from_flags, from_names
from preabridge.data.readers.delimited import ratings_in, ratings_sheet, read_ratings
from preabridge.data.readers.folder import Folder
from preabridge.data.readers.headers import DESCRIPTIVE, ITEM_ID, is_named
from preabridge.data.readers.ids import checked_ids
from preabridge.data.readers.raw import ItemCategories, Options, Raw
from preabridge.data.readers.titles import Titles, titles_of
from preabridge.errors import InputError
from preabridge.tabular.columns import Column, is_number
from preabridge.tabular.dialect import NO_QUOTE, Dialect
from preabridge.tabular.file import File
from preabridge.tabular.text_sheet import TextSheet

LATIN_1 = "latin-1"  # it also serves 10M's UTF-8, in all but the titles
WHOLE_STARS, HALF_STARS = (1.0, 5.0), (0.5, 5.0)
GENRES_100K = (
    "unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama",
    "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western",
)  # fmt: skip
USER_FIELDS = {
    "u.user": ("|", ("age", "gender", "occupation", "zip_code")),
    "users.dat": ("::", ("gender", "age", "occupation", "zip_code")),
}
# A real sample of this many ratings has a half star. One without is whole stars in borrowed file names.
ENOUGH_FOR_A_HALF = 100


def is_100k(folder: Folder) -> bool:
    part = folder.chosen and folder.get("u.item") and folder.matching(r"u[1-5ab]\.(base|test)")
    return bool(part or folder.matching(r"u\.data"))


def read_100k(folder: Folder, options: Options) -> Raw:
    data, items, users = folder.chosen or folder.files["u.data"], folder.get("u.item"), folder.get("u.user")
    return Raw(folder.name, [read_ratings(data, options)], [data], WHOLE_STARS, items, users)


def is_dat(folder: Folder) -> bool:
    return bool(folder.matching(r"ratings\.dat") and folder.get("movies.dat"))


def read_dat(folder: Folder, options: Options) -> Raw:
    data, movies, users = folder.files["ratings.dat"], folder.files["movies.dat"], folder.get("users.dat")
    ratings = read_ratings(data, options)
    is_10m = (ratings.values % 1).any() or folder.get("tags.dat")
    return Raw(folder.name, [ratings], [data], HALF_STARS if is_10m else WHOLE_STARS, movies, users)


def is_csv(folder: Folder) -> bool:
    return bool(folder.matching(r"ratings\.csv") and folder.get("movies.csv"))


def read_csv(folder: Folder, options: Options) -> Raw:
    data, movies = folder.files["ratings.csv"], folder.files["movies.csv"]
    sheet = ratings_sheet(data, options)
    ratings = ratings_in(sheet, options)
    # Researchers give files of their own the same two names.
    is_sample = len(ratings.values) < ENOUGH_FOR_A_HALF and any(is_named(cell, [["movieid"]]) for cell in sheet.top)
    bounds = HALF_STARS if is_sample or (ratings.values % 1).any() else None
    return Raw(folder.name, [ratings], [data], bounds, movies, lacks_categories=_lacks_genres)


def read_u_item(file: File) -> ItemCategories:
    """The 19 flags are the same in every copy, so u.genre is not needed to name them."""
    text, flag_count = list(file.blocks(LATIN_1)), len(GENRES_100K)
    ids, *flags = _fields(file, text, "|", [0, *range(-flag_count, 0)], 1 + flag_count)
    found = from_flags(checked_ids(ids, "item").cells(), list(GENRES_100K), flags)
    return found._replace(titles=_titles(file, text, "|", 2 + flag_count))


def read_movies_dat(file: File) -> ItemCategories:
    text = list(file.blocks(LATIN_1))
    ids, genres = _fields(file, text, "::", [0, 2], 3)
    return from_names(checked_ids(ids, "item"), [genres], "|")._replace(titles=_titles(file, text, "::", 3))


CATEGORY_FILES = {"u.item": read_u_item, "movies.dat": read_movies_dat}


def read_users(file: File) -> pd.DataFrame:
    separator, names = USER_FIELDS[file.name.lower()]
    ids, *columns = _fields(file, file.blocks(LATIN_1), separator, list(range(1 + len(names))), 1 + len(names))
    return attribute_table(ids, names, columns)


def _titles(file: File, text: list[str], separator: str, least: int) -> Titles:
    """1M's movies.dat is Latin-1 and 10M's is UTF-8, and only their bytes tell which a file is."""
    if file.encoding is None:
        with suppress(UnicodeError):
            text = [block.encode(LATIN_1).decode() for block in text]
    try:
        ids, titles = _fields(file, text, separator, [0, 1], least)
        return titles_of(checked_ids(ids, "item"), titles)
    except InputError:  # there are only ids and genres
        return {}


def _fields(file: File, text: Iterable[str], separator: str, positions: list[int], least: int) -> list[Column]:
    sheet = TextSheet(file.places(LATIN_1), iter(text), dialect=Dialect(separator, NO_QUOTE))
    if len(sheet.top) < least:
        raise InputError(
            f"{file} should have at least {least} fields a line, separated by {separator}, as in MovieLens. "
            "Give a file of another layout another name."
        )
    header = not any(map(is_number, sheet.top))
    return sheet.columns([position % len(sheet.top) for position in positions], header)


def _lacks_genres(header: list[str]) -> bool:
    return all(is_named(cell, (*ITEM_ID, DESCRIPTIVE)) for cell in header)
