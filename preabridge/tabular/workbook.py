"""Excel's workbooks. A sheet goes by way of text, as it may have titles and empty rows like a CSV."""

import io
import warnings
import zipfile
from typing import Any, NamedTuple

from preabridge.errors import InputError
from preabridge.tabular.columns import as_text, first_few, shown
from preabridge.tabular.dialect import Dialect
from preabridge.tabular.file import File, blocks_of, most_unpacked
from preabridge.tabular.libraries import reading
from preabridge.tabular.places import Places
from preabridge.tabular.spreadsheet import guarded
from preabridge.tabular.text_sheet import SAMPLE_LINES, HeaderTest, TextSheet

LEAST_ROW_SIZE = 10  # to pass an empty row takes about as long as this many empty cells


class _Row(NamedTuple):
    text: str  # as CSV, up to the last cell that holds something
    width: int


def workbook_sheet(file: File, is_header: HeaderTest | None) -> TextSheet:
    """The first sheet that holds anything."""
    with reading(file, "an Excel workbook", "excel"):
        content = file.content()
        sheets = _filled_sheets(file, content)
    name, *others = sheets or [""]
    rows = sheets.get(name, {})
    if alike := [other for other in others if sheets[other][min(sheets[other])] == rows[min(rows)]]:
        raise InputError(
            f"{file}: the sheets {first_few([name, *alike])} start alike, so the table may go on over them. "
            "Put all its rows on one sheet, or save the sheet that you mean as a file of its own."
        )
    if others:
        warnings.warn(f"{file}: read the sheet {shown(name)}, and not {first_few(others)}.", stacklevel=2)

    # The first rows set the width. A stray cell further down then spoils its own row, and widens no other.
    width = max((row.width for row in list(rows.values())[:SAMPLE_LINES]), default=0)
    _check_span(file, content, len(rows) * width)
    lines = [""] * max(rows, default=0)
    for number, row in rows.items():
        lines[number - 1] = row.text + "," * (width - row.width)
    origin = Places(str(file), unit="row", line_at=lambda number: lines[number - 1])
    return TextSheet(origin, blocks_of(io.StringIO("\n".join(lines))), Dialect(","), is_header)


def _filled_sheets(file: File, content: io.BytesIO) -> dict[str, dict[int, _Row]]:
    """The rows that hold something, by sheet and by number. Of any sheet after the first, one row is enough."""
    import openpyxl  # type: ignore[import-untyped]

    file.check_size(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), content.getbuffer().nbytes)
    sheets: dict[str, dict[int, _Row]] = {}
    span = 0
    for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False).worksheets:
        sheet.reset_dimensions()  # or every row would be as long as the longest
        for number, row in enumerate(sheet.rows, 1):
            padded = ",".join(["" if cell.value is None else _as_csv(cell) for cell in row])
            span += max(len(padded), LEAST_ROW_SIZE)
            _check_span(file, content, span)
            if text := padded.rstrip(","):
                sheets.setdefault(sheet.title, {})[number] = _Row(text, len(row) - len(padded) + len(text))
                if len(sheets) > 1:
                    break
    return sheets


def _check_span(file: File, content: io.BytesIO, span: int) -> None:
    """A workbook stores no empty cell, and a repeated text only once, so it can span far more than it stores."""
    if span > (most := most_unpacked(content.getbuffer().nbytes)):
        raise InputError(
            f"{file} spans more than {most:,} cells and characters, which is the limit for a workbook of its size. "
            "Delete any rows and columns beyond the table, or save it as CSV."
        )


def _as_csv(cell: Any) -> str:
    value = None if cell.data_type == "e" else cell.value  # an error, such as #N/A, is an empty cell
    if isinstance(value, int | float) and abs(value) >= 10**15:
        return f"{value:.14E}"  # a workbook keeps no more digits, so a longer id was rounded
    text = guarded(as_text(value)).replace("\r", "\n") if isinstance(value, str) else as_text(value)
    return '"{}"'.format(text.replace('"', '""')) if any(mark in text for mark in ',"\n') else text
