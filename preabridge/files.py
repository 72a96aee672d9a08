"""Writing files whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from preabridge.errors import InputError


@contextmanager
def written_whole(*paths: Path) -> Iterator[list[Path]]:
    """Gives a draft beside each of `paths`. The drafts take their places once the block has ended well."""
    for path in paths:
        if path.is_dir():
            raise InputError(f"Cannot write {path}: a folder has that name. Name a file.")
        path.parent.mkdir(parents=True, exist_ok=True)
    drafts = [path.with_name(f".{path.name}.{os.getpid()}.partial") for path in paths]
    try:
        yield drafts
        for draft, path in zip(drafts, paths, strict=True):
            draft.replace(path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with written_whole(path) as (draft,):
        draft.write_bytes(content)


def spare_inputs(writer: str, output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that is one of the inputs, under any name. `writer` starts the message, as "--out" does."""
    if output is not None and (target := output.expanduser()).exists():
        for given in (Path(path).expanduser() for path in inputs if path is not None):
            if given.exists() and given.samefile(target):
                raise InputError(f"{writer} would overwrite {given}, which is an input. Choose another place.")
