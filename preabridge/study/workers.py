"""Running jobs on this machine's cores. Threads do, since the JVM and the selection loops release the GIL."""

import os
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

from preabridge.errors import whole_number

Task = TypeVar("Task")
Result = TypeVar("Result")


def job_count(jobs: int | None) -> int:
    """By default, the cores that this process may use."""
    if jobs is not None:
        return whole_number("jobs", jobs, 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Task, threading.Event], Result], tasks: Iterable[Task], jobs: int
) -> Generator[Result, None, None]:
    """Results as they finish. Closing the generator, or Ctrl-C, sets the event that `work` is given."""
    stop = threading.Event()
    waiting = iter(tasks)
    pool = ThreadPoolExecutor(jobs, thread_name_prefix="preabridge-cell")
    try:
        # Twice the threads, so that none waits while a result is stored.
        running = {pool.submit(work, task, stop) for task in islice(waiting, 2 * jobs)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(work, task, stop) for task in islice(waiting, len(done))}
            for future in done:
                yield future.result()
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
