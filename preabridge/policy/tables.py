"""Tables of users as text, whose columns can say where a cell came from."""

from typing import Any, TypeAlias

import pandas as pd

from preabridge.errors import InputError
from preabridge.policy import synthetic
from preabridge.tabular.table import TableSource, read_table

DEMO = "demo"

# A column of text, with NaN where a cell is missing. Its index holds the cells' lines.
Cells: TypeAlias = "pd.Series[Any]"


def users_table(source: TableSource, encoding: str | None) -> pd.DataFrame:
    """The table's text, in which `?` is missing too. Its `attrs` let messages name the source and the row."""
    demo = isinstance(source, str) and source == DEMO
    table = read_table(synthetic.synthetic()) if demo else read_table(source, encoding=encoding)
    attributes = table.attrs | ({"source": "The synthetic example"} if demo else {})
    if table.empty:
        raise InputError(f"{attributes['source']} has no users: it needs a header, then a row for each user.")
    table = table.mask(table == "?")
    table.attrs = attributes | {"demo": demo, "unit": "row" if demo or isinstance(source, pd.DataFrame) else "line"}
    return table


def place(cells: Cells, position: int) -> str:
    """As in "users.csv, line 7"."""
    return f"{cells.attrs['source']}, {cells.attrs['unit']} {cells.index[position]}"
