"""A study's SQLite store. Each cell is one transaction, so a killed run loses only the cells under way."""

from __future__ import annotations

import io
import json
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preabridge.errors import InputError, MissingFileError
from preabridge.study.locks import has_locks
from preabridge.support.files import written_whole
from preabridge.user_code.modules import UsedModules

STORE_NAME = "study.sqlite"
FORMAT_VERSION = 2
SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE cells (
    repeat INTEGER NOT NULL, key TEXT NOT NULL, failed INTEGER NOT NULL,
    measures TEXT NOT NULL, scores TEXT NOT NULL, users BLOB NOT NULL,
    PRIMARY KEY (key, repeat)
);
PRAGMA user_version = {FORMAT_VERSION};
"""
FACTS = ("identity", "info", "points", "user_ids", "versions")  # those that every store has
UNREADABLE = (ValueError, TypeError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
PASSING_FAULTS = {
    getattr(sqlite3, f"SQLITE_{name}")
    for name in ("FULL", "IOERR", "READONLY", "CANTOPEN", "BUSY", "LOCKED", "PERM", "NOLFS")
}


@dataclass(frozen=True)
class CellRecord:
    repeat: int
    key: str
    measures: dict[str, Any]  # of the perturbation and the attacks on it
    scores: dict[str, dict[str, Any]]  # by algorithm
    users: bytes = b""  # from `pack_users`
    modules: UsedModules = field(default_factory=dict)  # the user's that it used, which go into the study's identity

    @property
    def failed(self) -> bool:
        return len(self.results) < len(self.scores)

    @property
    def results(self) -> dict[str, dict[str, Any]]:
        """The scores that did not fail."""
        return {label: score for label, score in self.scores.items() if score["status"] != "failed"}


StoredCells = dict[tuple[int, str], CellRecord]  # by repeat and key


def pack_users(by_user: Mapping[str, Any]) -> bytes:
    packed = io.BytesIO()
    np.savez_compressed(packed, **by_user)
    return packed.getvalue()


class DamagedStoreError(InputError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(path, str(cause))

    def __str__(self) -> str:
        return (
            f"{self.args[0]} cannot be used as a study's store, as it is damaged ({self.args[1]}). Run the study's own "
            "command again: it keeps the cells that are sound, and computes the others."
        )


def is_damage(error: Exception) -> bool:
    """As against a full disk, say, after which the store is as it was."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF not in PASSING_FAULTS


@contextmanager
def _explained(path: Path, signs_of_damage: tuple[type[Exception], ...] = UNREADABLE) -> Iterator[None]:
    try:
        yield
    except signs_of_damage as error:
        if is_damage(error):
            raise DamagedStoreError(path, error) from error
        raise InputError(
            f"Cannot use {path}: {error}. Its finished cells are kept. Once that is mended, the same command resumes."
        ) from error


@contextmanager
def connected(path: Path, shown: Path | None = None) -> Iterator[sqlite3.Connection]:
    """Errors name the file as `shown`, if that is given."""
    unlocked = f"{path.resolve().as_uri()}?nolock=1"
    target = str(path) if has_locks(path.parent) else unlocked
    with (
        _explained(shown or path, (sqlite3.DatabaseError,)),
        closing(sqlite3.connect(target, timeout=60, uri=target == unlocked)) as connection,
    ):
        yield connection


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path

    @staticmethod
    def create(
        folder: Path, facts: Mapping[str, Any], cells: Iterable[CellRecord] = (), name: str = STORE_NAME
    ) -> None:
        """Made aside and moved into place, so that a store always has its facts."""
        with written_whole(folder / name) as (draft,):
            draft.unlink(missing_ok=True)  # a killed run may have had the same process id
            with connected(draft, folder / name) as connection:
                connection.executescript(SCHEMA)
                Store(connection, draft).set_facts(facts)
                Store(connection, draft).add_all(cells)

    @staticmethod
    @contextmanager
    def open(folder: Path, name: str = STORE_NAME) -> Iterator[Store]:
        path = folder / name
        if not path.is_file():
            raise MissingFileError(f"{folder} holds no study: it has no {name}.")
        with connected(path) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(f"{path} has format {version}, from a later preabridge. Upgrade to open it.")
            yield Store(connection, path)

    def require_sound(self) -> None:
        """SQLite checks its own pages. It cannot see into the values that they hold."""
        if self._connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise DamagedStoreError(self._path, "it fails SQLite's check")

    def fact(self, name: str) -> Any:
        row = self._connection.execute("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
        if row is None and name in FACTS:
            raise DamagedStoreError(self._path, f"it lacks the study's {name}")
        with _explained(self._path):
            return None if row is None else json.loads(row[0])

    def set_facts(self, facts: Mapping[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in facts.items()]
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def migrate(self, facts: Mapping[str, Any], keys: Mapping[int, str]) -> None:
        """Takes this format, with these facts and the cells' keys by row, in one transaction."""
        rows = [{"row": row, "key": key} for row, key in keys.items()]
        with self._connection:
            self._connection.execute("BEGIN")
            self._connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._connection.executemany("UPDATE cells SET key = :key WHERE rowid = :row AND key != :key", rows)
            self.set_facts(facts)

    def add(self, cell: CellRecord) -> None:
        self.add_all([cell])

    def add_all(self, cells: Iterable[CellRecord]) -> None:
        rows = (
            (cell.repeat, cell.key, cell.failed, json.dumps(cell.measures), json.dumps(cell.scores), cell.users)
            for cell in cells
        )
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?)", rows)

    def finished(self) -> set[tuple[int, str]]:
        """Failed cells are left out, so that a run with more memory, say, tries them again."""
        return set(self._connection.execute("SELECT repeat, key FROM cells WHERE NOT failed"))

    def cells(self) -> StoredCells:
        """Every stored cell, without its users."""
        self.require_sound()
        rows = self._connection.execute("SELECT repeat, key, measures, scores FROM cells")
        with _explained(self._path):
            return {(repeat, key): CellRecord(repeat, key, *map(json.loads, texts)) for repeat, key, *texts in rows}

    def users(self, key: str, *names: str) -> dict[int, dict[str, NDArray[Any]]]:
        """Each user's risks and errors in the cells with this key, by repeat. With names, only those are unpacked."""
        query = "SELECT repeat, users FROM cells WHERE key = ? AND length(users) > 0 ORDER BY repeat"
        with _explained(self._path):
            packed = {repeat: np.load(io.BytesIO(users)) for repeat, users in self._connection.execute(query, (key,))}
            return {repeat: {name: users[name] for name in names or users} for repeat, users in packed.items()}
