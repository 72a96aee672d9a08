"""Yahoo! Music R2. As in the thesis, its training and test files are merged, and only the first users kept."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from preabridge.data.readers.categories import joined
from preabridge.data.readers.delimited import ratings_in
from preabridge.data.readers.folder import Folder
from preabridge.data.readers.ids import checked_ids
from preabridge.data.readers.raw import ItemCategories, Options, Ratings, Raw
from preabridge.errors import InputError
from preabridge.tabular.columns import Column, shown
from preabridge.tabular.dialect import Dialect
from preabridge.tabular.file import File
from preabridge.tabular.sheet import TextSheet

THESIS_USERS = 356
GENRES = "given", "top"
PART = r"(train|test)[_-](\d+)\.txt"
SONGS, HIERARCHY = "song-attributes.txt", "genre-hierarchy.txt"
TABS = Dialect("\t", quoted=False)


def is_yahoo(folder: Folder) -> bool:
    return bool(folder.matching(PART) and folder.get(SONGS))


def read_yahoo(folder: Folder, options: Options) -> Raw:
    wanted = options.first_users or THESIS_USERS
    parts = {file: found for file in folder.files.values() if (found := re.fullmatch(PART, file.name, re.I))}
    if folder.chosen:
        number = parts[folder.chosen][2]
        parts = {
            file: found
            for file, found in parts.items()
            if file == folder.chosen or (found[2] == number and not options.has_test)
        }
    ratings: list[Ratings] = []
    for kind in ("train", "test"):
        left = wanted
        files = [file for file, found in parts.items() if found[1].lower() == kind]
        for file in sorted(files, key=lambda file: int(parts[file][2])):
            if left > 0:
                lines = partial(_lines_of_first_users, file.usually("latin-1"), left)
                sheet = TextSheet(file, dialect=TABS, lines=lines)
                if sheet.top:
                    ratings.append(ratings_in(sheet, Options(has_scale=True)))
                    left -= len(ratings[-1].users.texts)
    songs, hierarchy = folder.files[SONGS], folder.get(HIERARCHY)
    if options.genres == "top" and not hierarchy:
        raise InputError(f"--genres top needs {HIERARCHY} beside {songs}.")
    return Raw(
        "Yahoo! Music R2",
        ratings,
        bounds=(1.0, 5.0),
        categories=lambda _: _genres(songs, hierarchy, options.genres == "top"),
        first_users=wanted,
        files=[*parts, songs, hierarchy],
    )


def _lines_of_first_users(file: File, users: int) -> Iterator[str]:
    """Stops at the first line of the user after them."""
    current = -1
    for number, line in enumerate(file.lines(), 1):
        cell = line.partition("\t")[0].strip()
        if cell.isdecimal() and len(cell) < 20 and int(cell) != current:
            if int(cell) < current:
                raise InputError(f"{file}, line {number}: user {cell} follows user {current}. Sort it by user.")
            current, users = int(cell), users - 1
            if users < 0:
                return
        yield line


def _genres(songs: File, hierarchy: File | None, top: bool) -> ItemCategories:
    ids, _, _, genres = _four_columns(songs, "song, album, artist and genre")
    names = _genre_names(hierarchy, top) if hierarchy else {genre: f"genre {genre}" for genre in genres.texts}
    if (row := genres.first([genre not in names for genre in genres.texts])) is not None:
        raise genres.places.error(row, f"genre {shown(genres[row])} is not in {HIERARCHY}.")
    named = Column([names[genre] for genre in genres.texts], genres.codes, genres.places)
    return joined(checked_ids(ids, "song"), [named], "\t")


def _genre_names(hierarchy: File, top: bool) -> dict[str, str]:
    """For each genre's id, its name or that of its top genre. Genres that share a name stay apart."""
    ids, parents, _, names = (column.cells() for column in _four_columns(hierarchy, "genre, parent, level and name"))
    parent_of = dict(zip(ids, parents, strict=True))
    shown_as = {genre: _top_genre(hierarchy, genre, parent_of) if top else genre for genre in ids}
    name_of = dict(zip(ids, names, strict=True))
    uses = Counter(name_of[genre] for genre in set(shown_as.values()))
    return {
        genre: name_of[other] if name_of[other] and uses[name_of[other]] == 1 else f"{name_of[other]} ({other})"
        for genre, other in shown_as.items()
    }


def _top_genre(hierarchy: File, genre: str, parent_of: dict[str, str]) -> str:
    seen = set()
    while genre in parent_of and genre not in seen:
        if parent_of[genre] == genre:
            return genre
        seen.add(genre)
        genre = parent_of[genre]
    raise InputError(f"{hierarchy}: genre {shown(genre)} leads to no top genre, which is its own parent.")


def _four_columns(file: File, fields: str) -> list[Column]:
    sheet = TextSheet(file.usually("latin-1"), dialect=TABS)
    if len(sheet.top) != 4:
        raise InputError(f"{file} should hold {fields}, separated by tabs.")
    return sheet.columns(range(4), header=not sheet.top[0].isdecimal())
