"""The files of a known layout that have neither names nor quotes: each field is known by its position."""

from collections.abc import Container

from preabridge.tabular.columns import Column, is_number
from preabridge.tabular.dialect import NO_QUOTE, Dialect
from preabridge.tabular.file import File
from preabridge.tabular.text_sheet import TextSheet

LATIN_1 = "latin-1"


def read_fields(file: File, separator: str, counts: Container[int], fields: str) -> list[Column]:
    """The first is an id. `counts` says how many there may be, and `fields` names them for a message."""
    sheet = TextSheet(file.places(), file.blocks(), Dialect(separator, NO_QUOTE))
    if len(sheet.top) not in counts:
        raise sheet.refusal(f"should hold {fields}, separated by {separator!r}. Rename a file of another layout.")
    has_header = not (sheet.top[0][-1:].isdigit() or any(map(is_number, sheet.top)))
    return sheet.columns(range(len(sheet.top)), has_header)
