"""Printing. Results go to standard output, progress and notes to standard error; users' text stays text."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from preabridge.support.terminal import printable


def note(text: str) -> None:
    print(inert(text), file=sys.stderr)


def print_result(text: str) -> None:
    """Exactly, into a file or a pipe. On a terminal, codes that would steer it are spelt out."""
    print(inert(text) if sys.stdout.isatty() else text, end="")


def inert(text: str) -> str:
    """The text with its lines and tabs, and with any other code that would steer a terminal spelt out."""
    return re.sub(r"[^\n\t]+", lambda run: printable(run[0]), text)


def print_table(cells: pd.DataFrame, text_columns: int = 1) -> None:
    """Print formatted cells: the first `text_columns` to the left, the rest to the right. Nothing is cut."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(cells.columns):
        table.add_column(Text(inert(str(name))), justify="left" if position < text_columns else "right")
    for row in cells.itertuples(index=False):
        table.add_row(*(Text(inert(str(cell))) for cell in row))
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
