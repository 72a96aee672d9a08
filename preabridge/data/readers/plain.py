"""Layouts of plain tables: the thesis's pair, what `export` writes, and one file of ratings."""

from pathlib import PurePath

from preabridge.data.readers.categories import read_categories
from preabridge.data.readers.delimited import read_ratings
from preabridge.data.readers.folder import Folder
from preabridge.data.readers.raw import Options, Raw
from preabridge.tabular.file import File

GENRE_FILES = "genre.csv", "genero.csv"
TABLES = r"(?!readme|licen[cs]e).+\.(csv|tsv|tab|txt|dat|data)"


def is_thesis(folder: Folder) -> bool:
    return bool(folder.matching(r"ratings\.csv") and folder.get(*GENRE_FILES))


def read_thesis(folder: Folder, options: Options) -> Raw:
    return _tables(folder.name, options, folder.files["ratings.csv"], None, folder.get(*GENRE_FILES))


def is_export(folder: Folder) -> bool:
    return not folder.chosen and bool(folder.get("ratings.csv") or (folder.get("train.csv") and folder.get("test.csv")))


def read_export(folder: Folder, options: Options) -> Raw:
    has_test = folder.get("train.csv") and folder.get("test.csv")
    data = folder.only(r"(ratings|train)\.csv" if has_test else r"ratings\.csv")
    test = folder.get("test.csv") if has_test else None
    return _tables(folder.name, options, data, test, folder.get("categories.csv"))


def is_table(folder: Folder) -> bool:
    return bool(folder.chosen or folder.matching(TABLES))


def read_table_file(folder: Folder, options: Options) -> Raw:
    data = folder.chosen or folder.only(TABLES)
    return _tables(PurePath(data.name).stem, options, data, None, None)


def _tables(name: str, options: Options, data: File, test: File | None, categories: File | None) -> Raw:
    return Raw(
        name,
        [read_ratings(data, options)],
        [read_ratings(test, options)] if test else [],
        categories=lambda rated: read_categories(categories, rated) if categories else None,
        files=[data, test, categories],
    )
