"""Running a study: computing the cells that its store lacks, and storing each at once."""

import platform
import re
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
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
from preabridge.privacy.attacks.interface import Attack
from preabridge.progress import progress_bar
from preabridge.study.cells import Cell, CellRunner
from preabridge.study.definition import Definition
from preabridge.study.extension import store_to_fill
from preabridge.study.folder import claim
from preabridge.study.results import Results
from preabridge.study.reuse import in_order, take_over
from preabridge.study.store import CellRecord, Store
from preabridge.study.verify import Verification
from preabridge.user_code.modules import UsedModules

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
    extend: bool,
) -> Iterator[None]:
    """The block runs once every cell is stored and the tables are written, while the folder is still locked."""
    if scheduler is not None and jobs is not None:
        raise InputError("--jobs is for this machine's cores. On a cluster, each worker's --nthreads decides.")
    cells, threads, versions = definition.plan.cells(), job_count(jobs), _versions()
    bar = partial(progress_bar, shown=progress)
    with ExitStack() as stack:
        compute = partial(in_threads, runner.compute, jobs=threads)
        if scheduler is not None:
            from preabridge.study import cluster

            compute = partial(cluster.on_cluster, stack.enter_context(cluster.connected(scheduler)), runner)
        facts = {**definition.facts(runner), "versions": [versions]}
        held = stack.enter_context(claim(folder, facts, extend))
        with store_to_fill(held, facts) as (store, donors):
            if waiting := take_over(store, donors, cells, definition.attacks):
                _record_versions(store, versions)
                store.set_facts({"command": COMMAND.get()})
                keep = partial(_keep, store, {(cell.repeat, cell.key): cell for cell in waiting}, definition.attacks)
                _consume(compute(waiting), keep, bar("cells", len(cells), len(cells) - len(waiting)))
        if verification is not None:
            _verify(verification, folder, threads, bar("runs of the original", len(verification.tasks)))
        Results(folder).write_tables()
        if definition.keep_files:
            written = in_threads(lambda cell, _: _write_files(runner, cell, folder), cells, threads)
            _consume(written, lambda _: None, bar("cells' files", len(cells)))
        yield


def _keep(store: Store, asked: Mapping[tuple[int, str], Cell], attacks: Sequence[Attack], record: CellRecord) -> None:
    if not asked[record.repeat, record.key].kept.agrees_with(record.measures):
        warnings.warn(
            "A mechanism did not publish the ratings that it did before, so each such cell is computed again whole. "
            "One of your own must draw only from view.random.",
            stacklevel=1,
        )
    if record.modules:
        _record_modules(store, record.modules)
    store.add(in_order(record, attacks))


def _record_modules(store: Store, used: UsedModules) -> None:
    identity = store.fact("identity")
    known = identity.get("modules", {})
    for name, module in used.items():
        if known.get(name, module)["digest"] != module["digest"]:
            raise InputError(
                f"Your module {name} ({module['file']}) is not the one that this study's earlier cells used. "
                "Restore it, on every worker of a cluster too, or choose another --out."
            )
    if used.keys() - known.keys():
        store.set_facts({"identity": identity | {"modules": used | known}})


def _verify(verification: Verification, folder: Path, threads: int, bar: Bar) -> None:
    rows: list[dict[str, Any]] = []
    with Store.open(folder) as store:
        compared = in_threads(partial(verification.compare, store.cells()), verification.tasks, threads)
        _consume(compared, rows.extend, bar)
        rows.sort(key=lambda row: (row["repeat"], row["cell"], row["algorithm"]))
        store.set_facts({"verification": rows})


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
