"""The table of formats, and how a path is matched to one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from preabridge.data.readers import movielens, plain, prea, recbole, yahoo
from preabridge.data.readers.attributes import read_attributes
from preabridge.data.readers.categories import read_categories
from preabridge.data.readers.folder import Folder, folders_at
from preabridge.data.readers.raw import ItemCategories, Options, RatedItems, Raw
from preabridge.errors import InputError
from preabridge.tabular.columns import listed
from preabridge.tabular.file import File


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Folder], bool]
    read: Callable[[Folder, Options], Raw]
    takes: tuple[str, ...] = ("columns",)  # of the options that only some formats take


# The first that recognises a path reads it.
FORMATS = (
    Format("MovieLens 100K", movielens.is_100k, movielens.read_100k),
    Format("MovieLens 1M or 10M", movielens.is_dat, movielens.read_dat),
    Format("MovieLens as CSV", movielens.is_csv, movielens.read_csv),
    Format("Yahoo! Music R2", yahoo.is_yahoo, yahoo.read_yahoo, ("genres",)),
    Format("the thesis's pair of files", plain.is_thesis, plain.read_thesis),
    Format("RecBole's files", recbole.is_recbole, recbole.read_recbole),
    Format("a folder of CSV files", plain.is_export, plain.read_export),
    Format("an ARFF file", prea.is_prea, prea.read_prea, ("columns", "split_file")),
    Format("a delimited file", plain.is_table, plain.read_table_file),
)
CATEGORY_FILES = {"u.item": movielens.read_u_item, "movies.dat": movielens.read_movies_dat}


def recognise(path: Path, encoding: str | None) -> tuple[Format, Folder]:
    places = folders_at(path, encoding)
    # Any stray text file passes for the last format, so it is tried only when no folder has a layout.
    for formats in (FORMATS[:-1], FORMATS[-1:]):
        for folders in places:
            known = ((next((kind for kind in formats if kind.recognises(at)), None), at) for at in folders)
            found = [(kind, folder) for kind, folder in known if kind]
            if len(found) > 1:
                names = listed([folder.name for _, folder in found])
                raise InputError(f"{path} holds several data sets: {names}. Name the folder of one.")
            if found:
                return found[0]
    raise InputError(
        f"Found no ratings in {path}. Looked for u.data, ratings.dat, ratings.csv, train.csv with test.csv, "
        "Yahoo's train_0.txt, a .inter file, a .arff file, or one delimited file."
    )


def categories_from(source: File | pd.DataFrame, rated: RatedItems) -> ItemCategories:
    if isinstance(source, File) and source.name.lower() in CATEGORY_FILES:
        return CATEGORY_FILES[source.name.lower()](source)
    return read_categories(source, rated)


def attributes_from(source: File | pd.DataFrame) -> pd.DataFrame:
    if isinstance(source, File) and source.name.lower() in movielens.USER_FIELDS:
        return movielens.read_users(source)
    return read_attributes(source)
