"""One writer at a time in a study's folder, wherever the file system can see to that."""

import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from preabridge.errors import InputError

LOCK_NAME = ".lock"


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
    """The system drops the lock when its holder dies, so `kill -9` leaves nothing to clean up."""
    if not has_locks(folder):
        warnings.warn(
            f"The file system of {folder} has no locks, so nothing stops two runs from damaging this study. "
            "Use the folder for one command at a time.",
            stacklevel=2,
        )
        yield
        return
    try:
        lock = FileLock(folder / LOCK_NAME).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it to end, or use another folder.") from None
    with lock:
        yield
