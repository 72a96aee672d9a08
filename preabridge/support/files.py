"""Writing files whole or not at all, and never over an input."""

import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from preabridge.errors import InputError, PreabridgeError
from preabridge.support.paths import expanded

_DRAFT = re.compile(r"\.(?P<name>.+)\.[0-9a-f]+\.partial(?=$|-)", re.S)
_placing = threading.Lock()  # so that files written together by one thread are not mixed with another's


@contextmanager
def written_whole(*paths: Path) -> Iterator[list[Path]]:
    """Gives a draft beside each of `paths`. The drafts take their places, in order, once the block has ended well.

    Of several writers to one path, the last to end wins. An OSError in the block keeps its type, and comes to name
    the paths.
    """
    try:
        with ExitStack() as stack:
            drafts = [stack.enter_context(_draft_of(path)) for path in paths]
            yield drafts
            with _placing:
                for draft, path in zip(drafts, paths, strict=True):
                    draft.replace(path)
    except PreabridgeError:
        raise
    except OSError as error:
        cause = "a file stands where its folder should be" if isinstance(error, FileExistsError) else error.strerror
        text = f"Cannot write {' and '.join(map(str, paths))}: {cause or error}. Any earlier copy is unchanged."
        raise (OSError(error.errno, text) if error.errno else OSError(text)) from error


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A name beside `path` that is this block's alone, and is cleared after it.

    A locked file next to the draft shows that it is alive. The system drops that lock when its holder dies.
    """
    if path.exists() and not path.is_file():
        other = "folder" if path.is_dir() else "device or pipe"
        raise InputError(f"Cannot write {path}: a {other} has that name. Name a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    clear_dead_drafts(path)
    while True:
        draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.partial")
        with ExitStack() as stack:
            stack.callback(_remove, draft, _lock_of(draft))
            held = stack.enter_context(_lock_of(draft).open("xb"))
            with suppress(OSError):  # where the file system has no locks, nobody can take the draft for dead either
                _lock(held, wait=True)
            if _lock_of(draft).exists():  # unless another writer cleared it in the moment before it was locked
                yield draft
                return


def drafted_name(name: str) -> str | None:
    """The name that the draft called `name`, or a file that goes with it, stands for. None if it is no draft."""
    return found["name"] if (found := _DRAFT.match(name)) else None


def clear_dead_drafts(path: Path) -> int:
    """Remove what killed writers of `path` left, with any files named after their drafts. Says how many still write."""
    try:
        names = [child.name for child in path.parent.iterdir()]
    except OSError:
        return 0
    alive = 0
    for draft in {found[0] for found in map(_DRAFT.match, names) if found and found["name"] == path.name}:
        try:
            with suppress(FileNotFoundError):
                _remove_unless_held(_lock_of(path.with_name(draft)))
        except OSError as error:
            alive += isinstance(error, PermissionError if sys.platform == "win32" else BlockingIOError)
        else:
            _remove(*(path.with_name(name) for name in names if name.startswith(draft)))
    return alive


def _lock_of(draft: Path) -> Path:
    return draft.with_name(f"{draft.name}-lock")


def _lock(file: IO[bytes], wait: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _remove_unless_held(lock: Path) -> None:
    if sys.platform == "win32":  # which removes no file that is open
        lock.unlink()
        return
    with lock.open("r+b") as file:
        _lock(file, wait=False)
        lock.unlink()


def _remove(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):  # it must not hide why the writing failed
            path.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with written_whole(path) as (draft,):
        draft.write_bytes(content)


def spare_inputs(writer: str, output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that is one of the inputs, under any name. `writer` starts the message, as "--out" does."""
    if output is not None and (target := expanded(output)).exists():
        for given in (expanded(path) for path in inputs if path is not None):
            if given.exists() and given.samefile(target):
                raise InputError(f"{writer} would overwrite {given}, which is an input. Choose another place.")
