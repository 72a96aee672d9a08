"""Writing files whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from preabridge.errors import InputError, PreabridgeError


@contextmanager
def written_whole(*paths: Path) -> Iterator[list[Path]]:
    """Gives a draft beside each of `paths`. The drafts take their places once the block has ended well.

    An OSError in the block keeps its type, and comes to name the paths.
    """
    drafts: list[Path] = []
    try:
        for path in paths:
            if path.exists() and not path.is_file():
                other = "folder" if path.is_dir() else "device or pipe"
                raise InputError(f"Cannot write {path}: a {other} has that name. Name a file.")
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts.append(path.with_name(f".{path.name}.{os.getpid()}.partial"))
        yield drafts
        for draft, path in zip(drafts, paths, strict=True):
            draft.replace(path)
    except PreabridgeError:
        raise
    except OSError as error:
        cause = "a file stands where its folder should be" if isinstance(error, FileExistsError) else error.strerror
        text = f"Cannot write {' and '.join(map(str, paths))}: {cause or error}. Any earlier copy is unchanged."
        raise (OSError(error.errno, text) if error.errno else OSError(text)) from error
    finally:
        for draft in drafts:
            with suppress(OSError):  # it must not hide why the writing failed
                draft.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with written_whole(path) as (draft,):
        draft.write_bytes(content)


def spare_inputs(writer: str, output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that is one of the inputs, under any name. `writer` starts the message, as "--out" does."""
    if output is not None and (target := output.expanduser()).exists():
        for given in (Path(path).expanduser() for path in inputs if path is not None):
            if given.exists() and given.samefile(target):
                raise InputError(f"{writer} would overwrite {given}, which is an input. Choose another place.")
