"""CSV that a spreadsheet opens without running any of its text as a formula."""

from pathlib import Path

import pandas as pd

from preabridge.support.files import write_whole

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guarded(text: str) -> str:
    """Text that already looks guarded gains an apostrophe too, so that reading gives it back."""
    return f"'{text}" if text.lstrip("'").startswith(FORMULA_STARTS) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and text.lstrip("'").startswith(FORMULA_STARTS) else text


def _as_text(cell: object) -> object:
    return guarded(cell) if isinstance(cell, str) else cell


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV. Text that starts like a formula gains a leading apostrophe."""
    safe = table.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = pd.Series([_as_text(cell) for cell in safe[name]], safe.index, dtype=object)
    # Python before 3.13 quotes a carriage return only where that is part of the line's end.
    pieces = safe.to_csv(index=False, lineterminator="\r\n").split('"')
    pieces[::2] = [outside_quotes.replace("\r\n", "\n") for outside_quotes in pieces[::2]]
    return '"'.join(pieces)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write the table whole or not at all."""
    write_whole(path, csv_text(table).encode())
