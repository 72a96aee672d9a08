"""All that can still be read from a store, row by row, whether it is damaged or not, and in the present format."""

from __future__ import annotations

import io
import json
import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from preabridge.engines.rules import FORMAT_1
from preabridge.study.migration import is_format_1, migrated, redigested
from preabridge.study.store import (
    FACTS,
    UNREADABLE,
    CellRecord,
    DamagedStoreError,
    Store,
    StoredCells,
    connected,
    is_damage,
)

LEAST_ROW_BYTES = 200


@dataclass(frozen=True)
class StoreContents:
    path: Path
    facts: dict[str, Any]
    cells: StoredCells  # the sound ones, without their users
    rows: dict[tuple[int, str], int]  # where those are
    is_damaged: bool
    is_migrated: bool  # so that the file itself is still in format 1

    @classmethod
    def of(cls, path: Path) -> StoreContents:
        facts, cells, places = {}, {}, {}
        is_damaged = not _passes_check(path)
        with _tolerant(path) as connection:
            patience = path.stat().st_size // LEAST_ROW_BYTES if is_damaged else 0
            for _, name, text in _rows(connection, "facts", patience):
                try:
                    facts[name] = json.loads(text)
                except UNREADABLE:
                    is_damaged = True
            for row, repeat, key, _, measures, scores, users in _rows(connection, "cells", patience):
                if cell := _sound_cell(repeat, key, measures, scores, users):
                    key = redigested(key, facts["identity"]) if is_format_1(facts) else key
                    cells[repeat, key], places[repeat, key] = replace(cell, key=key), row
                else:
                    is_damaged = True
        is_damaged |= not facts.keys() >= set(FACTS)
        is_old = is_format_1(facts)
        return cls(path, migrated(facts) if is_old else facts, cells, places, is_damaged, is_old)

    def whole_cells(self, wanted: list[tuple[int, str]]) -> Iterator[CellRecord]:
        """With their users, one at a time."""
        with _tolerant(self.path) as connection:
            for place in wanted:
                (users,) = connection.execute("SELECT users FROM cells WHERE rowid = ?", (self.rows[place],)).fetchone()
                yield replace(self.cells[place], users=users)


def began_in_format_1(path: Path) -> bool:
    """Reads no cell. False where there is no store, or it no longer says."""
    if not path.is_file():
        return False
    with suppress(*UNREADABLE), _tolerant(path) as connection:
        for _, name, text in _rows(connection, "facts", path.stat().st_size // LEAST_ROW_BYTES):
            if name == "identity":
                return bool(json.loads(text).get("rules", FORMAT_1.value) == FORMAT_1.value)
    return False


def _passes_check(path: Path) -> bool:
    with suppress(DamagedStoreError), Store.open(path.parent, path.name) as store:
        store.require_sound()
        return True
    return False


@contextmanager
def _tolerant(path: Path) -> Iterator[sqlite3.Connection]:
    with connected(path) as connection:
        connection.execute("PRAGMA writable_schema = ON")  # or SQLite reads nothing of a file that was cut short
        connection.text_factory = lambda text: text.decode(errors="replace")
        yield connection


def _rows(connection: sqlite3.Connection, table: str, patience: int) -> Iterator[Any]:
    """A scan would end at the first bad page. This steps over up to `patience` unreadable rows on end."""
    after = failures = 0
    while failures <= patience:
        try:
            row = connection.execute(f"SELECT rowid, * FROM {table} WHERE rowid > ? LIMIT 1", (after,)).fetchone()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not is_damage(error):
                raise
            after, failures = after + 1, failures + 1
            continue
        if row is None:
            return
        after, failures = max(after + 1, row[0]), 0
        yield row


def _sound_cell(repeat: Any, key: Any, measures: Any, scores: Any, users: Any) -> CellRecord | None:
    with suppress(*UNREADABLE):
        cell = CellRecord(repeat, key, json.loads(measures), json.loads(scores))
        is_placed = isinstance(repeat, int) and isinstance(key, str)
        if is_placed and (not cell.measures or zipfile.ZipFile(io.BytesIO(users)).testzip() is None):
            return cell
    return None
