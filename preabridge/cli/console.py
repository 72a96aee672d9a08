"""Printing. Results go to standard output, progress and notes to standard error; users' text stays text."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def note(text: str) -> None:
    print(text, file=sys.stderr)


def print_table(cells: pd.DataFrame, text_columns: int = 1) -> None:
    """Print formatted cells: the first `text_columns` to the left, the rest to the right. Nothing is cut."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(cells.columns):
        table.add_column(Text(str(name)), justify="left" if position < text_columns else "right")
    for row in cells.itertuples(index=False):
        table.add_row(*(Text(str(cell)) for cell in row))
    Console(width=10_000).print(table)


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keep what models print out of the results. Compiled code bypasses Python's stream, hence the descriptor."""
    sys.stdout.flush()
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(results, 1)
        os.close(results)
