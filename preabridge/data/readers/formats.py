"""The table of formats, and how a path is matched to one."""

from collections.abc import Callable
from itertools import product
from pathlib import Path, PurePath
from typing import NamedTuple

from preabridge.data.readers import movielens, yahoo
from preabridge.data.readers.folder import Folder, folders_at
from preabridge.data.readers.raw import OF_TABLES, Options, Raw
from preabridge.data.readers.tables import read_any, read_ratings
from preabridge.errors import InputError
from preabridge.tabular.columns import first_few
from preabridge.tabular.file import File

GENRE_FILES = "genre.csv", "genero.csv"
TEXTS = r"(?!readme|licen[cs]e).+\.(csv|tsv|tab|txt|dat|data)"
OTHER_TABLES = rf"(?!~\$).+\.(parquet|pq|xlsx|xlsm|jsonl|ndjson|mtx)|({TEXTS}|.+\.(jsonl?|ndjson|mtx|arff))\.gz"
FILE, FOLDER = "file", "folder"


class Format(NamedTuple):
    name: str
    read: Callable[[list[File], Folder, Options], Raw]  # is given the files of ratings
    ratings: str  # a pattern for their names
    beside: tuple[str, ...] = ()  # one of these files must be there too
    takes: tuple[str, ...] = OF_TABLES  # of the options that only some formats take
    only_as: str | None = None  # FILE or FOLDER, if it matters which the user names

    def is_in(self, folder: Folder) -> bool:
        is_named_so = self.only_as in (None, FILE if folder.chosen else FOLDER)
        has_others = not self.beside or folder.get(*self.beside)
        return bool(is_named_so and has_others and folder.matching(self.ratings))


def read_table(files: list[File], folder: Folder, options: Options) -> Raw:
    file = _only(files, folder)
    if file.name.lower().endswith(".arff") and not (folder.chosen or options.split_file) and options.test is None:
        options = options._replace(split_file=folder.get(f"{file.stem}_split.txt"))
    return read_any(file, options)


def read_merged(files: list[File], folder: Folder, options: Options) -> Raw:
    return Raw(folder.name, [read_ratings(file, options) for file in files], files)


def read_thesis(files: list[File], folder: Folder, options: Options) -> Raw:
    return Raw(folder.name, [read_ratings(files[0], options)], files, categories_file=folder.get(*GENRE_FILES))


def read_export(files: list[File], folder: Folder, options: Options) -> Raw:
    test = folder.get("train.csv") and folder.get("test.csv")
    files = [_only(folder.matching(r"(ratings|train)\.csv"), folder), test] if test else files
    ratings, *held_out = (read_ratings(file, options) for file in files)
    return Raw(folder.name, [ratings], files, test=held_out, categories_file=folder.get("categories.csv"))


def read_recbole(files: list[File], folder: Folder, options: Options) -> Raw:
    file = _only(files, folder)
    stems = file.stem, file.stem.rpartition(".")[0]  # NAME.train.inter goes with NAME.item
    items = folder.get(*(f"{stem}.item" for stem in stems))
    users = folder.get(*(f"{stem}.user" for stem in stems))
    bounds = movielens.WHOLE_STARS if file.stem in ("ml-100k", "ml-1m") else None
    return Raw(file.stem, [read_ratings(file, options)], files, bounds, items, users)


def _only(files: list[File], folder: Folder) -> File:
    first, *others = files
    if others:
        names = first_few([file.name for file in files])
        likely = next((file for file in others if "rating" in file.name.lower()), first)
        raise InputError(f"{folder.name} holds several files of ratings: {names}. Name the one to read, as in {likely}")
    return first


# The first that is in a folder reads it.
LAYOUTS = (
    Format("MovieLens 100K", movielens.read_100k, r"u\.data"),
    Format("MovieLens 100K", movielens.read_100k, r"u[1-5ab]\.(base|test)", ("u.item",), only_as=FILE),
    Format("MovieLens 1M or 10M", movielens.read_dat, r"ratings\.dat", ("movies.dat",)),
    Format("MovieLens as CSV", movielens.read_csv, r"ratings\.csv", ("movies.csv",)),
    Format("Yahoo! Music R2", yahoo.read_yahoo, yahoo.PART, (yahoo.SONGS,), takes=("genres",)),
    Format("the thesis's pair of files", read_thesis, r"ratings\.csv", GENRE_FILES),
    Format("RecBole's files", read_recbole, r".+\.inter"),
    Format("a folder of CSV files", read_export, r"ratings\.csv", only_as=FOLDER),
    Format("a folder of CSV files", read_export, r"train\.csv", ("test.csv",), only_as=FOLDER),
    Format("the Netflix Prize's files", read_merged, r"(combined_data_\d+|mv_\d+)\.txt(\.gz)?", only_as=FOLDER),
    Format("an ARFF file", read_table, r".+\.arff", takes=(*OF_TABLES, "split_file")),
)
# Any stray text file passes for a table, so these are tried only when no folder has a layout.
TABLES = tuple(
    Format("a delimited file", read_table, names, takes=(*OF_TABLES, "split_file"), only_as=named)
    for names, named in ((".+", FILE), (TEXTS, FOLDER), (OTHER_TABLES, FOLDER))
)


def recognise(path: Path, encoding: str | None) -> tuple[Format, Folder]:
    """Goes by the names of the files, and reads none of them."""
    for formats, folders in product((LAYOUTS, TABLES), folders_at(path, encoding)):
        found = [folder for folder in folders if any(kind.is_in(folder) for kind in formats)]
        if len(found) > 1:
            names = first_few([folder.name for folder in found])
            any_file = next(iter(found[0].files.values()))
            example = PurePath(str(any_file)).parent
            raise InputError(f"{path} holds several data sets: {names}. Name the folder of one, as in {example}")
        if found:
            return next(kind for kind in formats if kind.is_in(found[0])), found[0]
    raise InputError(
        f"Found no ratings in {path}. Looked for u.data, ratings.dat, ratings.csv, train.csv with test.csv, "
        "Yahoo's train_0.txt, a .inter file, a .arff file, or one table in a file."
    )
