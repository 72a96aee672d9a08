"""Printing. Results go to standard output, progress and notes to standard error; users' text stays text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

LOG_STEPS = 10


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
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `advance(done, total)`. Off a terminal, it logs a line at each tenth in place of a bar."""
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn(unit), TimeRemainingColumn(), TextColumn("left"))
    with Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False) as bar:

        def advance(done: int, total: int) -> None:
            if not bar.tasks:
                bar.add_task(unit, total=total, completed=done)
            task = bar.tasks[0]
            crossed = done * LOG_STEPS // max(total, 1) > task.completed * LOG_STEPS // max(total, 1)
            bar.update(task.id, completed=done, total=total)
            if crossed and not console.is_terminal:
                left = f", about {task.time_remaining:.0f} s left" if task.time_remaining else ""
                note(f"{done:,} of {total:,} {unit}{left}")

        yield advance
