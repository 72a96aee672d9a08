"""Layouts of plain tables: the thesis's pair, what `export` writes, Netflix's folder, and one file of ratings."""

from preabridge.data.readers.delimited import ratings_in, ratings_sheet, read_ratings
from preabridge.data.readers.folder import Folder
from preabridge.data.readers.prea import read_arff
from preabridge.data.readers.raw import OF_TABLES, Options, Raw
from preabridge.tabular.arff_sheet import ArffSheet
from preabridge.tabular.file import File

GENRE_FILES = "genre.csv", "genero.csv"
TABLES = r"(?!readme|licen[cs]e).+\.(csv|tsv|tab|txt|dat|data)"
OTHER_TABLES = rf"(?!~\$).+\.(parquet|pq|xlsx|xlsm|jsonl|ndjson|mtx)|({TABLES}|.+\.(jsonl?|ndjson|mtx|arff))\.gz"
NETFLIX = r"(combined_data_\d+|mv_\d+)\.txt(\.gz)?"


def is_thesis(folder: Folder) -> bool:
    return bool(folder.matching(r"ratings\.csv") and folder.get(*GENRE_FILES))


def read_thesis(folder: Folder, options: Options) -> Raw:
    data = folder.files["ratings.csv"]
    return Raw(folder.name, [read_ratings(data, options)], [data], categories_file=folder.get(*GENRE_FILES))


def is_export(folder: Folder) -> bool:
    return not folder.chosen and bool(folder.get("ratings.csv") or (folder.get("train.csv") and folder.get("test.csv")))


def read_export(folder: Folder, options: Options) -> Raw:
    test = folder.get("train.csv") and folder.get("test.csv")
    files = [folder.only(r"(ratings|train)\.csv"), test] if test else [folder.files["ratings.csv"]]
    ratings, *held_out = (read_ratings(file, options) for file in files)
    return Raw(folder.name, [ratings], files, test=held_out, categories_file=folder.get("categories.csv"))


def is_netflix(folder: Folder) -> bool:
    """Its ratings come in several files. One on its own is known by its first line."""
    return not folder.chosen and bool(folder.matching(NETFLIX))


def read_netflix(folder: Folder, options: Options) -> Raw:
    files = folder.matching(NETFLIX)
    return Raw(folder.name, [read_ratings(file, options) for file in files], files)


def is_table(folder: Folder) -> bool:
    return bool(folder.chosen or folder.matching(TABLES) or folder.matching(OTHER_TABLES))


def read_table_file(folder: Folder, options: Options) -> Raw:
    return read_file(folder.chosen or folder.only(TABLES if folder.matching(TABLES) else OTHER_TABLES), options)


def read_file(file: File, options: Options) -> Raw:
    """A file on its own, of any kind."""
    sheet = ratings_sheet(file, options)
    if isinstance(sheet, ArffSheet):
        return read_arff(file, sheet, options)
    if options.split_file:  # only now is it known not to be ARFF
        options.refuse_unused("a delimited file", OF_TABLES)
    return Raw(file.stem, [ratings_in(sheet, options)], [file])
