"""Files that lie side by side, on disk or inside a zip."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from preabridge.errors import InputError
from preabridge.tabular.file import ARCHIVES, File, archive_above, members_of

MOST_MEMBERS = 20_000


class Folder(NamedTuple):
    name: str
    files: dict[str, File]  # by lower-case name
    chosen: File | None = None  # the file that the user named

    def get(self, *names: str) -> File | None:
        return next((self.files[name.lower()] for name in names if name.lower() in self.files), None)

    def matching(self, pattern: str) -> list[File]:
        """The files whose names match. Where the user named a file, no other does."""
        files = [self.chosen] if self.chosen else [self.files[name] for name in sorted(self.files)]
        return [file for file in files if re.fullmatch(pattern, file.name, re.I | re.S)]


def folders_at(path: Path, encoding: str | None) -> list[list[Folder]]:
    """Where to look for a layout, in order: a file's own folder; or a folder, then those inside it."""
    if path.is_dir():
        inner = [child for child in sorted(path.iterdir()) if child.is_dir() and not child.name.startswith(".")]
        return [[_on_disk(path, encoding)], [_on_disk(child, encoding) for child in inner]]
    if path.suffix.lower() in ARCHIVES:
        return [list(_in_archive(path, encoding).values())]
    if archive := archive_above(path):
        return [_inside(archive, path, encoding)]
    return [[_on_disk(path.parent, encoding)._replace(chosen=File.at(path, encoding))]]


def _inside(archive: Path, path: Path, encoding: str | None) -> list[Folder]:
    """For a path that leads into a zip, to a file or to a folder."""
    place, folders = PurePosixPath(path.relative_to(archive).as_posix()), _in_archive(archive, encoding)
    if below := [folder for at, folder in folders.items() if at.is_relative_to(place)]:
        return [folders[place]] if place in folders else below
    chosen = File.at(path, encoding)
    return [folders.get(place.parent, Folder(archive.stem, {}))._replace(chosen=chosen)]


def _on_disk(path: Path, encoding: str | None) -> Folder:
    try:
        found = [child for child in path.iterdir() if child.is_file() and not child.name.startswith(".")]
    except PermissionError:
        found = []
    return Folder(path.resolve().name, {child.name.lower(): File(child, None, encoding) for child in found})


def _in_archive(path: Path, encoding: str | None) -> dict[PurePosixPath, Folder]:
    members = members_of(path)
    if len(members) > MOST_MEMBERS:
        raise InputError(f"{path} holds {len(members):,} files; the limit is {MOST_MEMBERS:,}.")
    folders: dict[PurePosixPath, dict[str, File]] = defaultdict(dict)
    for member in members:
        place = PurePosixPath(member)
        if not place.name.startswith("."):  # such as the twins that macOS adds
            folders[place.parent][place.name.lower()] = File(path, member, encoding)
    return {place: Folder(place.name or path.stem, files) for place, files in folders.items()}
