"""Finding a compiled copy of PREA, and reading its classes."""

from __future__ import annotations

import fnmatch
import hashlib
import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from preabridge.errors import EngineError
from preabridge.support.paths import expanded

HOME_SETTING = "PREA_HOME"
METRICS_CLASS = "prea.util.EvaluationMetrics"
ADDED_GETTER = "getAveragePrecision"  # by 2.0. PREA states its version nowhere in its classes
UJMP_CLASS = "org.ujmp.core.MatrixFactory"
GLOBAL_LLORMA_CLASS = "prea.recommender.llorma.SingletonGlobalLLORMA"
SEARCH_DEPTH = 3
BUILD_FOLDERS = ("classes", "build", "target", "bin", "dist")
NEEDED = (
    "Compiled classes of PREA 1.2 or 2.0 are needed: a jar, a folder of classes, or a folder that holds either. "
    f"Name it with --prea PATH or {HOME_SETTING}. The built-in engine (--engine builtin) needs no copy."
)


@dataclass(frozen=True)
class Installation:
    """Where a copy is and what it holds. `classes` and `ujmp` are each a jar or the root of a folder of classes."""

    classes: Path
    ujmp: Path | None
    version: str
    digest: str
    edited: tuple[str, ...] = ()  # classes that are known to give wrong numbers

    @classmethod
    def find(cls, given: str | os.PathLike[str] | None) -> Installation:
        named = os.environ.get(HOME_SETTING) if given is None else given
        if not named:
            raise EngineError(f"The original PREA was not found. {NEEDED}")
        path = expanded(named).resolve()
        if not path.exists():
            source = f" ({HOME_SETTING})" if given is None else ""
            raise EngineError(f"{path}{source} does not exist. {NEEDED}")
        places = _places_with(METRICS_CLASS, path)
        if not places:
            found = "only PREA's sources" if _has_sources(path) else "no copy of PREA"
            raise EngineError(f"{path} holds {found}. {NEEDED}")
        files = [read_classes(place, "prea/") for place in places]
        if any(other != files[0] for other in files):
            named = ", ".join(map(str, places))
            raise EngineError(f"{path} holds different copies of PREA. Name one of them: {named}.")
        return cls(
            classes=places[0],
            ujmp=_find_ujmp(places[0]),
            version="2.0" if ADDED_GETTER.encode() in files[0][METRICS_CLASS] else "1.2",
            digest=digest_of(files[0]),
            # One public copy reads its similarities from a study of drugs, and takes -1 for each when it cannot.
            edited=(GLOBAL_LLORMA_CLASS,) if b"drugSim" in files[0].get(GLOBAL_LLORMA_CLASS, b"") else (),
        )

    def read(self) -> dict[str, bytes]:
        """The class files by class name. This may be another machine than the one that found them."""
        for place in (self.classes, self.ujmp):
            if place is not None and not place.exists():
                raise EngineError(f"{place} is missing. Every worker needs the same copy of PREA at the same path.")
        files = read_classes(self.classes, "prea/")
        if digest_of(files) != self.digest:
            raise EngineError(
                f"PREA's classes in {self.classes} differ from those that this run began with (hash "
                f"{digest_of(files)}, not {self.digest}). Every worker needs the same copy of PREA at the same path."
            )
        return files | (read_classes(self.ujmp, "org/ujmp/") if self.ujmp else {})


def read_classes(place: Path, folder: str) -> dict[str, bytes]:
    """Those under `folder`, which is empty or ends in a slash, by class name."""
    if place.is_dir():
        files = {path.relative_to(place).as_posix(): path.read_bytes() for path in (place / folder).rglob("*.class")}
    else:
        try:
            with zipfile.ZipFile(place) as jar:
                files = {name: jar.read(name) for name in fnmatch.filter(jar.namelist(), f"{folder}*.class")}
        except zipfile.BadZipFile as error:
            raise EngineError(f"{place} is damaged: {error}.") from error
    return {name.removesuffix(".class").replace("/", "."): content for name, content in files.items()}


def digest_of(files: dict[str, bytes]) -> str:
    """The same for a folder of classes and for a jar made from it."""
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(f"{name} {len(files[name])}\n".encode() + files[name])
    return digest.hexdigest()[:16]


def _entries(jar: Path) -> list[str]:
    try:
        with zipfile.ZipFile(jar) as archive:
            return archive.namelist()
    except (zipfile.BadZipFile, OSError):
        return []


def _holds(place: Path, class_name: str) -> bool:
    file = f"{class_name.replace('.', '/')}.class"
    return (place / file).is_file() if place.is_dir() else file in _entries(place)


def _places_with(class_name: str, path: Path) -> list[Path]:
    """`path` if it holds the class, or else the folders and jars below it that do."""
    if _holds(path, class_name):
        return [path]
    file = f"{class_name.replace('.', '/')}.class"
    folders = [found.parents[class_name.count(".")] for found in _below(path, file)]
    return folders + [jar for jar in _below(path, "*.jar") if _holds(jar, class_name)]


def _below(folder: Path, pattern: str) -> Iterator[Path]:
    for depth in range(SEARCH_DEPTH + 1):
        yield from sorted(folder.glob("*/" * depth + pattern))


def _has_sources(path: Path) -> bool:
    file = f"{METRICS_CLASS.replace('.', '/')}.java"
    if path.is_dir():
        return any(_below(path, file)) or any(_below(path, f"main/java/{file}"))
    return any(name.endswith(file) for name in _entries(path))


def _find_ujmp(classes: Path) -> Path | None:
    """Among the classes, or in a jar beside them, up to the project's folder, or in its lib folder."""
    if _holds(classes, UJMP_CLASS):
        return classes
    folders = [classes if classes.is_dir() else classes.parent]
    while folders[-1].name in BUILD_FOLDERS:
        folders.append(folders[-1].parent)
    jars = (jar for folder in folders for pattern in ("*.jar", "lib*/*.jar") for jar in sorted(folder.glob(pattern)))
    return next((jar for jar in jars if "ujmp" in jar.name.lower() and _holds(jar, UJMP_CLASS)), None)
