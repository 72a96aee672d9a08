"""The kinds of file that a library reads whole: Parquet, Excel's workbooks and Matrix Market."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.tabular.columns import as_text, first_few, shown
from preabridge.tabular.dialect import Dialect
from preabridge.tabular.file import File
from preabridge.tabular.places import Places
from preabridge.tabular.sheet import MOST_ROWS, FrameSheet, Sheet, with_named_index
from preabridge.tabular.spreadsheet import guarded
from preabridge.tabular.text_sheet import Expected, TextSheet


def parquet_sheet(file: File) -> Sheet:
    with _reading(file, "Parquet", "parquet"):
        return FrameSheet(with_named_index(pd.read_parquet(file.content())), str(file))


def excel_sheet(file: File, expected: Expected) -> Sheet:
    """The first sheet that holds anything. It goes by way of text, as it may have titles and empty rows like a CSV."""
    with _reading(file, "an Excel workbook", "excel"):
        content = file.content()
        file.check_size(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), len(content.getvalue()))
        sheets = pd.read_excel(content, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    filled = [name for name, frame in sheets.items() if frame.size]
    headers = [sheets[name].iloc[0].tolist() for name in filled]
    if alike := [name for name, header in zip(filled[1:], headers[1:], strict=True) if header == headers[0]]:
        raise InputError(
            f"{file}: the sheets {first_few([filled[0], *alike])} start alike, so the table may go on over them. "
            "Put all its rows on one sheet, or save the sheet that you mean as a file of its own."
        )
    if len(filled) > 1:
        warnings.warn(f"{file}: read the sheet {shown(filled[0])}, and not {first_few(filled[1:])}.", stacklevel=2)
    rows = sheets[filled[0]].to_numpy().tolist() if filled else []
    lines = [",".join(map(_as_csv, row)) for row in rows]
    origin = Places(str(file), unit="row", line_at=lambda row: "\t".join(map(as_text, rows[row - 1])))
    return TextSheet(origin, iter(["\n".join([*lines, ""])]), expected, Dialect(","))


def matrix_market_sheet(file: File) -> Sheet:
    """A row for each entry, with its row and column counted from 1, as in the file."""
    from scipy import io as scipy_io
    from scipy.sparse import coo_array

    content = file.content().getvalue().removeprefix(b"\xef\xbb\xbf")
    with _reading(file, "Matrix Market"):
        _, _, entries, _, _, _ = scipy_io.mminfo(io.BytesIO(content))
        if entries > min(MOST_ROWS, 2 * len(content)):
            raise InputError(f"{file} declares {entries:,} entries: more than it holds, or the limit of {MOST_ROWS:,}.")
        matrix = coo_array(scipy_io.mmread(io.BytesIO(content)))
    cells = {"row": matrix.row.astype(np.int64) + 1, "column": matrix.col.astype(np.int64) + 1, "value": matrix.data}
    sheet = FrameSheet(pd.DataFrame(cells, pd.RangeIndex(1, matrix.nnz + 1)), str(file))
    sheet.has_header = False
    return sheet


@contextmanager
def _reading(file: File, kind: str, extra: str | None = None) -> Iterator[None]:
    """These libraries answer a damaged file with errors of every type."""
    try:
        yield
    except InputError:
        raise
    except ImportError:
        raise InputError(f"{file} is {kind}. To read it, run: pip install 'preabridge[{extra}]'") from None
    except Exception as error:
        raise InputError(f"Cannot read {file} as {kind}: {str(error).rstrip('.') or type(error).__name__}.") from error


def _as_csv(cell: object) -> str:
    if isinstance(cell, int) and abs(cell) >= 10**15:
        return f"{cell:.14E}"  # a workbook keeps no more digits, so a longer id was rounded
    text = guarded(as_text(cell)).replace("\r", "\n") if isinstance(cell, str) else as_text(cell)
    return '"{}"'.format(text.replace('"', '""')) if any(mark in text for mark in ',"\n') else text
