"""Yahoo! Music R2. As in the thesis, its training and test files are merged, and only the first users kept."""

import re
from collections import Counter
from collections.abc import Iterator

from preabridge.data.readers.categories import from_names
from preabridge.data.readers.fields import LATIN_1, read_fields
from preabridge.data.readers.folder import Folder
from preabridge.data.readers.ids import checked_ids
from preabridge.data.readers.raw import ItemCategories, Options, Ratings, Raw
from preabridge.data.readers.tables import ratings_in
from preabridge.errors import InputError
from preabridge.tabular.columns import Column, shown
from preabridge.tabular.dialect import NO_QUOTE, Dialect
from preabridge.tabular.file import File, lines_in
from preabridge.tabular.text_sheet import TextSheet

NAME = "Yahoo! Music R2"
THESIS_USERS = 356
NO_GENRE_ID, NO_GENRE_NAME = "0", "Unknown"
GENRES = "given", "top"
PART = r"(train|test)[_-](\d+)\.txt"
SONGS, HIERARCHY = "song-attributes.txt", "genre-hierarchy.txt"
TABS = Dialect("\t", NO_QUOTE)
STARS = 1.0, 5.0


def read_yahoo(files: list[File], folder: Folder, options: Options) -> Raw:
    wanted = options.first_users or THESIS_USERS
    parts = {file: found for file in folder.files.values() if (found := re.fullmatch(PART, file.name, re.I))}
    if folder.chosen and options.test is None:  # a training file goes with its test file
        files = [file for file in parts if parts[file][2] == parts[folder.chosen][2]]
    files = sorted(files, key=lambda file: int(parts[file][2]))
    ratings: list[Ratings] = []
    for kind in ("train", "test"):
        left = wanted
        for file in files:
            if left > 0 and parts[file][1].lower() == kind:
                sheet = TextSheet(file.places(), _first_users(file, left), dialect=TABS)
                if sheet.top:
                    ratings.append(ratings_in(sheet, Options(scale=STARS)))
                    left -= len(ratings[-1].users.texts)
    songs, hierarchy = folder.files[SONGS], folder.get(HIERARCHY)
    if options.genres == "top" and not hierarchy:
        raise InputError(f"--genres top needs {HIERARCHY} beside {songs}.")
    genres = _genres(songs, hierarchy, options.genres == "top") if options.categories is None else None
    return Raw(NAME, ratings, [*files, songs, hierarchy], STARS, categories=genres, first_users=wanted)


def _first_users(file: File, users: int) -> Iterator[str]:
    """The file's blocks, up to the first line of the user after them."""
    current, number = -1, 0
    for block in file.blocks():
        end = 0
        for line in lines_in([block]):
            cell, number = line.partition("\t")[0].strip(), number + 1
            if cell.isdecimal() and len(cell) < 20 and int(cell) != current:
                if int(cell) < current:
                    raise file.places().error_at(number, f"user {cell} follows user {current}. Sort it by user.")
                current, users = int(cell), users - 1
                if users < 0:
                    yield block[:end]
                    return
            end += len(line)
        yield block


def _genres(songs: File, hierarchy: File | None, top: bool) -> ItemCategories:
    ids, _, _, genres = read_fields(songs, "\t", [4], "song, album, artist and genre")
    numbered = {genre: f"genre {genre}" for genre in genres.texts} | {NO_GENRE_ID: ""}
    names = _genre_names(hierarchy, top) if hierarchy else numbered
    genres.refuse(lambda genre: genre not in names, f"genre {{}} is not in {HIERARCHY}.")
    named = Column([names[genre] for genre in genres.texts], genres.codes, genres.places)
    return from_names(checked_ids(ids, "song"), [named], "\t")


def _genre_names(hierarchy: File, top: bool) -> dict[str, str]:
    """For each genre's id, its name or its top genre's, or "" for no genre. Genres that share a name stay apart."""
    columns = read_fields(hierarchy.by_default_in(LATIN_1), "\t", [4], "genre, parent, level and name")
    ids, parents, _, names = (column.cells() for column in columns)
    parent_of = dict(zip(ids, parents, strict=True))
    shown_as = {genre: _top_genre(hierarchy, genre, parent_of) if top else genre for genre in ids}
    name_of = dict(zip(ids, names, strict=True))
    uses = Counter(name_of[genre] for genre in set(shown_as.values()))
    labels = {genre: name if name and uses[name] == 1 else f"{name} ({genre})" for genre, name in name_of.items()}
    return {genre: "" if name_of[other] == NO_GENRE_NAME else labels[other] for genre, other in shown_as.items()}


def _top_genre(hierarchy: File, genre: str, parent_of: dict[str, str]) -> str:
    seen = set()
    while genre in parent_of and genre not in seen:
        if parent_of[genre] == genre:
            return genre
        seen.add(genre)
        genre = parent_of[genre]
    raise InputError(f"{hierarchy}: genre {shown(genre)} leads to no top genre, which is its own parent.")
