"""Claiming a study's folder: one study a folder, and one writer at a time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from preabridge.errors import InputError
from preabridge.study.results import OUTPUTS
from preabridge.study.store import STORE_NAME, Store

LOCK_NAME = ".lock"


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """The system drops the lock when its holder dies, so `kill -9` leaves nothing to clean up."""
    try:
        lock = FileLock(folder / LOCK_NAME).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it to end, or use another folder.") from None
    with lock:
        yield


@contextmanager
def claim(folder: Path, facts: Mapping[str, Any]) -> Iterator[Store]:
    """The store of the study that `facts` describe, new or to be resumed. A refused folder is left untouched."""
    _require_free_or_same(folder, facts["identity"])
    folder.mkdir(parents=True, exist_ok=True)
    with writing(folder):
        _require_free_or_same(folder, facts["identity"])  # another run may have come and gone meanwhile
        if not (folder / STORE_NAME).exists():
            Store.create(folder, facts)
        with Store.open(folder) as store:
            yield store


def _require_free_or_same(folder: Path, identity: Mapping[str, Any]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. A study needs a folder: choose another --out.")
    if (folder / STORE_NAME).exists():
        with Store.open(folder) as store:
            # A store that does not name the attributes is from before a mechanism could read them.
            stored = {"attributes": identity["attributes"]} | store.fact("identity")
        if differing := [name for name in identity if stored.get(name) != identity[name]]:
            raise InputError(
                f"{folder} holds another study, which differs in: {', '.join(differing)}. Choose another --out."
            )
    elif taken := [name for name in OUTPUTS if (folder / name).exists()]:
        raise InputError(f"{folder} has a {taken[0]} that is not from a study. Choose another --out.")
