"""The kinds of file that a library reads whole: Parquet and Matrix Market."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from preabridge.errors import InputError
from preabridge.tabular.file import File
from preabridge.tabular.sheet import MOST_ROWS, FrameSheet, Sheet, check_rows, with_named_index


def parquet_sheet(file: File) -> Sheet:
    with reading(file, "Parquet", "parquet"):
        import pyarrow.parquet  # type: ignore[import-untyped]

        content = file.content()
        stated = pyarrow.parquet.read_metadata(content)
        check_rows(str(file), stated.num_rows)
        file.check_size(stated.num_rows * stated.num_columns, content.getbuffer().nbytes)  # a byte a cell, at the least
        return FrameSheet(with_named_index(pd.read_parquet(content)), str(file))


def matrix_market_sheet(file: File) -> Sheet:
    """A row for each entry, with its row and column counted from 1, as in the file."""
    from scipy import io as scipy_io
    from scipy.sparse import coo_array

    content = file.content().getvalue().removeprefix(b"\xef\xbb\xbf")
    with reading(file, "Matrix Market"):
        _, _, entries, _, _, _ = scipy_io.mminfo(io.BytesIO(content))
        if entries > min(MOST_ROWS, 2 * len(content)):
            raise InputError(f"{file} declares {entries:,} entries: more than it holds, or the limit of {MOST_ROWS:,}.")
        matrix = coo_array(scipy_io.mmread(io.BytesIO(content)))
    cells = {"row": matrix.row.astype(np.int64) + 1, "column": matrix.col.astype(np.int64) + 1, "value": matrix.data}
    sheet = FrameSheet(pd.DataFrame(cells, pd.RangeIndex(1, matrix.nnz + 1)), str(file))
    sheet.has_header = False
    return sheet


@contextmanager
def reading(file: File, kind: str, extra: str | None = None) -> Iterator[None]:
    """These libraries answer a damaged file with errors of every type."""
    try:
        yield
    except InputError:
        raise
    except ImportError:
        raise InputError(f"{file} is {kind}. To read it, run: pip install 'preabridge[{extra}]'") from None
    except Exception as error:
        raise InputError(f"Cannot read {file} as {kind}: {str(error).rstrip('.') or type(error).__name__}.") from error
