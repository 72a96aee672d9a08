"""A text file, on disk or inside a zip, read a few lines at a time."""

from __future__ import annotations

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO

from preabridge.errors import InputError, MissingFileError

MOST_BYTES = 4 * 2**30
LONGEST_LINE = 16 * 2**20
# Ratings shrink about fivefold in a zip. Only a bomb is both large and packed this tightly.
MOST_PACKING, PACKING_MATTERS_FROM = 200, 16 * 2**20
LINES_AT_ONCE = 500
NOT_TEXT = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".mat", ".npz", ".pkl"}
PACKED = {".gz", ".tgz", ".bz2", ".xz", ".7z", ".tar", ".rar", ".zip"}


@dataclass(frozen=True)
class File:
    path: Path
    member: str | None = None  # its name inside the zip at `path`
    encoding: str | None = None

    @classmethod
    def at(cls, path: object, encoding: str | None = None) -> File:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"Expected a file's path or a DataFrame, not a {type(path).__name__}.")
        found = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on an unknown ~name)
        if not found.exists():
            raise MissingFileError(f"There is no file {found}.")
        if not found.is_file():
            raise InputError(f"{found} is a folder or a pipe. Name a file.")
        return cls(found, encoding=encoding)

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def usually(self, encoding: str) -> File:
        """This file in its layout's encoding, unless the user named one."""
        return File(self.path, self.member, self.encoding or encoding)

    def lines(self) -> Iterator[str]:
        """Each line, ended by a plain newline."""
        return chain.from_iterable(self._batches())

    def _batches(self) -> Iterator[list[str]]:
        done = 0
        batch: list[str] = []
        try:
            with ExitStack() as stack:
                content = stack.enter_context(self._open(stack))
                text = stack.enter_context(io.TextIOWrapper(content, self.encoding or "utf-8"))
                lines = iter(partial(text.readline, LONGEST_LINE), "")
                while True:
                    batch.extend(islice(lines, LINES_AT_ONCE if done else 1))
                    if not batch:
                        return
                    self._check(batch, done)
                    # A byte-order mark, as Unicode and as Latin-1 show it.
                    yield batch if done else [batch[0].removeprefix("\ufeff").removeprefix("ï»¿")]
                    done, batch = done + len(batch), []
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise self._not_text(done + len(batch) + before.count(b"\n") + 1) from None
        except LookupError:
            raise InputError(f"Unknown encoding {self.encoding!r}. Try utf-8, utf-16 or cp1252.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
            raise InputError(f"Cannot read {self}: {error}.") from None

    def _open(self, stack: ExitStack) -> IO[bytes]:
        if self.suffix in NOT_TEXT | PACKED:
            mend = "Unpack it" if self.suffix in PACKED else "Save it as CSV"
            raise InputError(f"{self} is a {self.suffix} file, not delimited text. {mend} first.")
        if self.member is None:
            size = packed = self.path.stat().st_size
        else:
            archive = stack.enter_context(zipfile.ZipFile(self.path))
            entry = archive.getinfo(self.member)
            size, packed = entry.file_size, entry.compress_size
        if size > MOST_BYTES:
            raise InputError(f"{self} holds {size:,} bytes; the limit is {MOST_BYTES:,}.")
        if size > max(PACKING_MATTERS_FROM, packed * MOST_PACKING):
            raise InputError(f"{self} unpacks from {packed:,} bytes to {size:,}; the limit is {MOST_PACKING} times.")
        return self.path.open("rb") if self.member is None else archive.open(self.member)

    def _check(self, batch: list[str], done: int) -> None:
        text = "".join(batch)
        if "\0" in text:
            raise self._not_text(done + text.count("\n", 0, text.index("\0")) + 1)
        if len(text) >= LONGEST_LINE:
            for number, line in enumerate(batch, done + 1):
                if len(line) >= LONGEST_LINE:
                    raise InputError(f"{self}, line {number}: past the limit of {LONGEST_LINE:,} characters.")

    def _not_text(self, line: int) -> InputError:
        return InputError(
            f"{self}, line {line}: this is not {self.encoding or 'UTF-8'} text. Save the file as UTF-8, or name "
            "its encoding: --encoding utf-16 for a spreadsheet's 'Unicode text', --encoding cp1252 for "
            "Western Windows."
        )
