"""Running a study: computing the cells that its store lacks, and storing each at once."""

import platform
import re
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from preabridge.data.export import export
from preabridge.engines import jvm
from preabridge.errors import InputError
from preabridge.invocation import COMMAND
from preabridge.parallel import in_threads, job_count
from preabridge.progress import progress_bar
from preabridge.study.cells import Cell, CellRunner
from preabridge.study.definition import Definition
from preabridge.study.folder import claim
from preabridge.study.store import Store
from preabridge.study.verify import Verification

Bar = AbstractContextManager[Callable[[], None]]
Item = TypeVar("Item")

PACKAGES = ("preabridge", "numpy", "scikit-learn", "jpype1")


@contextmanager
def finished_study(
    definition: Definition,
    runner: CellRunner,
    folder: Path,
    jobs: int | None,
    scheduler: Any,
    verification: Verification | None,
    progress: bool,
) -> Iterator[None]:
    """The block runs once every cell is stored, while the folder is still locked."""
    if scheduler is not None and jobs is not None:
        raise InputError("--jobs is for this machine's cores. On a cluster, each worker's --nthreads decides.")
    cells, threads, versions = definition.plan.cells(), job_count(jobs), _versions()
    bar = partial(progress_bar, shown=progress)
    with ExitStack() as stack:
        compute = partial(in_threads, runner.compute, jobs=threads)
        if scheduler is not None:
            from preabridge.study import cluster

            compute = partial(cluster.on_cluster, stack.enter_context(cluster.connected(scheduler)), runner)
        store = stack.enter_context(claim(folder, {**definition.facts(runner), "versions": [versions]}))
        finished = store.finished()
        if waiting := [cell for cell in cells if (cell.repeat, cell.key) not in finished]:
            _record_versions(store, versions)
            store.set_facts({"command": COMMAND.get()})
            _consume(compute(waiting), store.add, bar("cells", len(cells), len(cells) - len(waiting)))
        if definition.keep_files:
            written = in_threads(lambda cell, _: _write_files(runner, cell, folder), cells, threads)
            _consume(written, lambda _: None, bar("cells' files", len(cells)))
        if verification is not None:
            rows: list[dict[str, Any]] = []
            compared = in_threads(partial(verification.compare, store.cells()), verification.tasks, threads)
            _consume(compared, rows.extend, bar("runs of the original", len(verification.tasks)))
            rows.sort(key=lambda row: (row["repeat"], row["cell"], row["algorithm"]))
            store.set_facts({"verification": rows})
        yield


def _consume(items: Generator[Item, None, None], take: Callable[[Item], object], bar: Bar) -> None:
    with bar as advance, closing(items):
        for item in items:
            take(item)
            advance()


def _versions() -> dict[str, str]:
    """Asking Java also starts it, so a missing JVM is refused before the folder is made."""
    return {name: version(name) for name in PACKAGES} | {
        "python": platform.python_version(),
        "java": jvm.java_version(),
    }


def _record_versions(store: Store, versions: dict[str, str]) -> None:
    known = store.fact("versions")
    if versions not in known:
        changed = ", ".join(name for name in versions if versions[name] != known[-1].get(name))
        warnings.warn(f"This study began with other versions of {changed}. Its store records both sets.", stacklevel=2)
        store.set_facts({"versions": [*known, versions]})


def _write_files(runner: CellRunner, cell: Cell, folder: Path) -> None:
    """A cell is a pure function of its key, so perturbing again gives the very ratings that were scored."""
    name = re.sub(r"[^\w.=-]+", "_", cell.key)
    split = runner.perturb(cell).split
    form = "csv" if (split.train_matrix.values % 1).any() else "arff"  # PREA's files hold whole ratings alone
    export(split, folder / "cells" / f"repeat-{cell.repeat}" / name, form)
