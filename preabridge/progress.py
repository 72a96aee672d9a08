"""Progress on standard error: a bar with the time left on a terminal, and a few plain lines in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

Advance = Callable[[int, int], None]

LOG_STEPS = 10


def no_progress(unit: str) -> AbstractContextManager[Advance]:
    return nullcontext(lambda done, total: None)


@contextmanager
def progress_bar(unit: str) -> Iterator[Advance]:
    """Yields `advance(done, total)`."""
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn(unit), TimeRemainingColumn(), TextColumn("left"))
    # The estimate looks far back, because cells differ much in cost.
    bar = Progress(
        *columns, console=console, disable=not console.is_terminal, redirect_stdout=False, speed_estimate_period=600
    )

    def advance(done: int, total: int) -> None:
        if not bar.tasks:
            bar.add_task(unit, total=total, completed=done)
        task = bar.tasks[0]
        crossed = done * LOG_STEPS // max(total, 1) > task.completed * LOG_STEPS // max(total, 1)
        bar.update(task.id, completed=done, total=total)
        if crossed and not console.is_terminal:
            left = f", about {task.time_remaining:.0f} s left" if task.time_remaining else ""
            print(f"{done:,} of {total:,} {unit}{left}", file=sys.stderr)

    with bar if console.is_terminal else nullcontext():
        yield advance
