"""The table of formats, and how a path is matched to one."""

from collections.abc import Callable
from pathlib import Path, PurePath
from typing import NamedTuple

from preabridge.data.readers import movielens, plain, prea, recbole, yahoo
from preabridge.data.readers.folder import Folder, folders_at
from preabridge.data.readers.raw import OF_TABLES, Options, Raw
from preabridge.errors import InputError
from preabridge.tabular.columns import first_few


class Format(NamedTuple):
    name: str
    recognises: Callable[[Folder], bool]
    read: Callable[[Folder, Options], Raw]
    takes: tuple[str, ...] = OF_TABLES  # of the options that only some formats take


# The first that recognises a path reads it.
FORMATS = (
    Format("MovieLens 100K", movielens.is_100k, movielens.read_100k),
    Format("MovieLens 1M or 10M", movielens.is_dat, movielens.read_dat),
    Format("MovieLens as CSV", movielens.is_csv, movielens.read_csv),
    Format("Yahoo! Music R2", yahoo.is_yahoo, yahoo.read_yahoo, ("genres",)),
    Format("the thesis's pair of files", plain.is_thesis, plain.read_thesis),
    Format("RecBole's files", recbole.is_recbole, recbole.read_recbole),
    Format("a folder of CSV files", plain.is_export, plain.read_export),
    Format("the Netflix Prize's files", plain.is_netflix, plain.read_netflix),
    Format("an ARFF file", prea.is_prea, prea.read_prea, (*OF_TABLES, "split_file")),
    Format("a delimited file", plain.is_table, plain.read_table_file, (*OF_TABLES, "split_file")),
)


def recognise(path: Path, encoding: str | None) -> tuple[Format, Folder]:
    """Goes by the names of the files, and reads none of them."""
    places = folders_at(path, encoding)
    # Any stray text file passes for the last format, so it is tried only when no folder has a layout.
    for formats in (FORMATS[:-1], FORMATS[-1:]):
        for folders in places:
            known = ((next((kind for kind in formats if kind.recognises(at)), None), at) for at in folders)
            found = [(kind, folder) for kind, folder in known if kind]
            if len(found) > 1:
                names = first_few([folder.name for _, folder in found])
                example = PurePath(str(next(iter(found[0][1].files.values())))).parent
                raise InputError(f"{path} holds several data sets: {names}. Name the folder of one, as in {example}")
            if found:
                return found[0]
    raise InputError(
        f"Found no ratings in {path}. Looked for u.data, ratings.dat, ratings.csv, train.csv with test.csv, "
        "Yahoo's train_0.txt, a .inter file, a .arff file, or one table in a file."
    )
