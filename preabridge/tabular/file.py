"""A text file, on disk or inside a zip, read a block of lines at a time."""

import codecs
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Self

from preabridge.errors import InputError, MissingFileError

MOST_BYTES = 4 * 2**30
LONGEST_LINE = 16 * 2**20
BLOCK_CHARACTERS = 8 * 2**20  # below LONGEST_LINE, so only the last line of a block can be too long
# Ratings shrink about fivefold in a zip. Only a bomb is both large and packed this tightly.
MOST_PACKING, PACKING_MATTERS_FROM = 200, 16 * 2**20
NOT_TEXT = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".mat", ".npz", ".pkl"}
PACKED = {".gz", ".tgz", ".bz2", ".xz", ".7z", ".tar", ".rar", ".zip"}

# A byte that cannot be decoded becomes NUL, which no text holds, so that its line can be named.
codecs.register_error("preabridge.nul", lambda error: ("\0", error.end))


@dataclass(frozen=True)
class File:
    path: Path
    member: str | None = None  # its name inside the zip at `path`
    encoding: str | None = None

    @classmethod
    def at(cls, path: object, encoding: str | None = None) -> Self:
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
        return PurePath(self.member or self.path).name

    def blocks(self, usual_encoding: str = "UTF-8") -> Iterator[str]:
        """The text, in blocks of whole lines, each ended by a plain newline. The user's encoding beats the usual."""
        encoding, line = self.encoding or usual_encoding, 1
        try:
            with self._open() as content, io.TextIOWrapper(content, encoding, "preabridge.nul") as text:
                while block := (text.read(BLOCK_CHARACTERS) + text.readline(LONGEST_LINE)):
                    if "\0" in block:
                        line += block.count("\n", 0, block.index("\0"))
                        raise UnicodeError
                    if line == 1:  # a byte-order mark, as Unicode and as Latin-1 show it
                        block = block.removeprefix("\ufeff").removeprefix("ï»¿")
                    block += "" if block.endswith("\n") else "\n"
                    line += block.count("\n")
                    if len(block) - block.rfind("\n", 0, -1) > LONGEST_LINE:
                        raise InputError(f"{self}, line {line - 1}: past the limit of {LONGEST_LINE:,} characters.")
                    yield block
        except UnicodeError:
            raise InputError(
                f"{self}, line {line}: this is not {encoding} text. Save the file as UTF-8, or name "
                "its encoding: --encoding utf-16 for a spreadsheet's 'Unicode text', --encoding cp1252 for "
                "Western Windows."
            ) from None
        except LookupError:
            raise InputError(f"Unknown encoding {self.encoding!r}. Try utf-8, utf-16 or cp1252.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
            raise InputError(f"Cannot read {self}: {error}.") from None

    def _open(self) -> IO[bytes]:
        if (suffix := PurePath(self.name).suffix.lower()) in NOT_TEXT | PACKED:
            mend = "Unpack it" if suffix in PACKED else "Save it as CSV"
            raise InputError(f"{self} is a {suffix} file, not delimited text. {mend} first.")
        if self.member is None:
            self._check_size(self.path.stat().st_size)
            return self.path.open("rb")
        with zipfile.ZipFile(self.path) as archive:  # it stays open until the member is closed
            entry = archive.getinfo(self.member)
            self._check_size(entry.file_size, entry.compress_size)
            return archive.open(entry)

    def _check_size(self, size: int, packed: int = MOST_BYTES) -> None:
        if size > MOST_BYTES:
            raise InputError(f"{self} holds {size:,} bytes; the limit is {MOST_BYTES:,}.")
        if size > max(PACKING_MATTERS_FROM, packed * MOST_PACKING):
            raise InputError(f"{self} unpacks from {packed:,} bytes to {size:,}; the limit is {MOST_PACKING} times.")


def lines_in(blocks: Iterable[str]) -> Iterator[str]:
    """Each line with its newline, cut only when it is asked for."""
    return (found[0] for block in blocks for found in re.finditer(".*\n", block))
