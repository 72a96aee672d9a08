"""One writer at a time in a study's folder."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, SoftFileLock, Timeout

from preabridge.errors import InputError

LOCK_NAME, MARKER_NAME = ".lock", ".running"


def has_locks(folder: Path) -> bool:
    """Some network file systems have none. Nobody else can hold a nameless file, so a refusal here is theirs."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError), tempfile.TemporaryFile(dir=folder) as file:
            try:
                for lock in (fcntl.flock, fcntl.lockf):  # the folder's kind, and SQLite's
                    lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    lock(file, fcntl.LOCK_UN)
            except OSError:
                return False
    return True


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """The system drops a lock when its holder dies. Where it has none, a file's presence stands for the lock."""
    lock = FileLock(folder / LOCK_NAME) if has_locks(folder) else SoftFileLock(folder / MARKER_NAME)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        stale = f" If that run was killed, delete {lock.lock_file}." if (folder / MARKER_NAME).exists() else ""
        raise InputError(
            f"Another run is writing to {folder}. Wait for it to end, or use another folder.{stale}"
        ) from None
    with held:
        yield
