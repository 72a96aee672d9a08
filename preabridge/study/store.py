"""A study's SQLite store. Each cell is one transaction, so a killed run loses only the cells under way."""

from __future__ import annotations

import io
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preabridge.errors import InputError, MissingFileError
from preabridge.files import written_whole

STORE_NAME = "study.sqlite"
FORMAT_VERSION = 1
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


@dataclass(frozen=True)
class CellRecord:
    repeat: int
    key: str
    measures: dict[str, Any]  # of the perturbation and the attacks on it
    scores: dict[str, dict[str, Any]]  # by algorithm
    users: bytes = b""  # from `pack_users`

    @property
    def failed(self) -> bool:
        return any(score["status"] == "failed" for score in self.scores.values())


StoredCells = dict[tuple[int, str], CellRecord]  # by repeat and key


def pack_users(by_user: Mapping[str, Any]) -> bytes:
    packed = io.BytesIO()
    np.savez_compressed(packed, **by_user)
    return packed.getvalue()


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @staticmethod
    def create(folder: Path, facts: Mapping[str, Any]) -> None:
        """Made aside and moved into place, so that a store always has its facts."""
        with written_whole(folder / STORE_NAME) as (draft,):
            draft.unlink(missing_ok=True)  # a killed run may have had the same process id
            with closing(sqlite3.connect(draft)) as connection:
                connection.executescript(SCHEMA)
                Store(connection).set_facts(facts)

    @staticmethod
    @contextmanager
    def open(folder: Path) -> Iterator[Store]:
        path = folder / STORE_NAME
        if not path.is_file():
            raise MissingFileError(f"{folder} holds no study: it has no {STORE_NAME}.")
        try:
            with closing(sqlite3.connect(path, timeout=60)) as connection:
                (version,) = connection.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    raise InputError(f"{path} has format {version}, from a later preabridge. Upgrade to open it.")
                yield Store(connection)
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} cannot be used as a study's store: {error}.") from error

    def fact(self, name: str) -> Any:
        row = self._connection.execute("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
        return None if row is None else json.loads(row[0])

    def set_facts(self, facts: Mapping[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in facts.items()]
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def add(self, cell: CellRecord) -> None:
        row = (cell.repeat, cell.key, cell.failed, json.dumps(cell.measures), json.dumps(cell.scores), cell.users)
        with self._connection:
            self._connection.execute("INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?)", row)

    def finished(self) -> set[tuple[int, str]]:
        """Failed cells are left out, so that a run with more memory, say, tries them again."""
        return set(self._connection.execute("SELECT repeat, key FROM cells WHERE NOT failed"))

    def cells(self) -> StoredCells:
        """Every stored cell, without its users."""
        rows = self._connection.execute("SELECT repeat, key, measures, scores FROM cells")
        return {(repeat, key): CellRecord(repeat, key, *map(json.loads, texts)) for repeat, key, *texts in rows}

    def users(self, key: str) -> dict[int, Mapping[str, NDArray[Any]]]:
        """Each user's risks and errors in the cells with this key, by repeat. A column is unpacked when it is read."""
        query = "SELECT repeat, users FROM cells WHERE key = ? AND length(users) > 0 ORDER BY repeat"
        return {repeat: np.load(io.BytesIO(users)) for repeat, users in self._connection.execute(query, (key,))}
