"""Where a user's own Java classes are, and reading them."""

from __future__ import annotations

import difflib
import os
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from preabridge.engines.prea.location import digest_of, read_classes
from preabridge.errors import EngineError, InputError, MissingFileError
from preabridge.support.paths import expanded

Place = str | os.PathLike[str]
Places = Place | Iterable[Place]


@dataclass(frozen=True)
class ClassPath:
    """Folders of classes and jars. As in Java, the first that has a class gives it."""

    places: tuple[Path, ...]
    digest: str

    @classmethod
    def holding(cls, class_name: str, given: Places | None) -> ClassPath:
        if not (places := _places(given)):
            raise InputError(
                f"Say where {class_name} is, with --classpath or, in Python, classpath=. "
                "It takes the folder of your compiled classes, or a jar."
            )
        files = _read(places)
        if class_name not in files:
            named = ", ".join(map(str, places))
            raise InputError(f"There is no class {class_name} in {named}.{_advice(class_name, places, files)}")
        return cls(places, digest_of(files))

    def read(self, class_name: str) -> dict[str, bytes]:
        """The class files by class name. This may be another machine than the one that found them."""
        workers = "On a cluster, every worker needs the same classes at the same path."
        for place in self.places:
            if not place.exists():
                raise EngineError(f"{place} is missing, and {class_name} needs it. {workers}")
        files = _read(self.places)
        if digest_of(files) != self.digest:
            raise EngineError(
                f"The classes of {class_name} in {', '.join(map(str, self.places))} have changed since it was named "
                f"(hash {digest_of(files)}, not {self.digest}). If you compiled them again, name it again. {workers}"
            )
        return files


def _places(given: Places | None) -> tuple[Path, ...]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given or ""]
    places: list[Path] = []
    for entry in listed:
        if not isinstance(entry, str | os.PathLike):
            raise InputError(f"A class path is made of folders and jars, not {entry!r}.")
        parts = entry.split(os.pathsep) if isinstance(entry, str) else [os.fspath(entry)]
        for part in filter(None, parts):
            path = expanded(part).resolve()
            places += sorted(path.parent.glob("*.jar")) if path.name == "*" else [_checked(path)]
    return tuple(places)


def _checked(place: Path) -> Path:
    if not place.exists():
        raise MissingFileError(f"{place}, on the class path, does not exist.")
    if not place.is_dir() and not zipfile.is_zipfile(place):
        raise InputError(f"{place} is no jar. A class path names jars, and folders that javac -d compiled into.")
    return place


def _read(places: tuple[Path, ...]) -> dict[str, bytes]:
    return {name: content for place in reversed(places) for name, content in read_classes(place, "").items()}


def _advice(class_name: str, places: tuple[Path, ...], files: dict[str, bytes]) -> str:
    package, _, simple = class_name.rpartition(".")
    namesakes = [name for name in files if name.rpartition(".")[2] == simple]
    if package and any(class_name.replace(".", "/").encode() in files[name] for name in namesakes):
        return f" Name the folder that directly holds {class_name.replace('.', '/')}.class, as javac -d writes it."
    sources = (source for place in places if place.is_dir() for source in place.rglob("*.java"))
    if not namesakes and (source := next((one for one in sources if one.stem == simple), None)):
        return f" {source} is not compiled. Compile it with: javac -cp PREA_CLASSES -d FOLDER {source}"
    outer = [name for name in files if "$" not in name or name.replace("$", ".") == class_name]
    nearest = namesakes or difflib.get_close_matches(class_name, outer, n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
