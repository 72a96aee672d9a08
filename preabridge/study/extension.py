"""An extension grows in a store of its own, which replaces the study's only when it is complete.

Until then the study stays whole, whatever stops the run, and the extension keeps the cells that it has finished.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from preabridge.errors import EngineError
from preabridge.study.contents import StoreContents
from preabridge.study.differences import Facts, StoredStudy
from preabridge.study.store import Store
from preabridge.support.wording import counted

DRAFT_NAME = "study.sqlite.extension-{}"


@contextmanager
def store_to_fill(stored: StoredStudy, facts: Facts) -> Iterator[tuple[Store, list[StoredStudy]]]:
    """The store that is to hold the wanted study, and those that have parts of it."""
    folder = stored.contents.path.parent
    if not stored.differences:
        with _reopened(stored, [stored]) as store:
            yield store, [stored]
        return
    drafts = [path for path in sorted(folder.glob(DRAFT_NAME.format("*"))) if path.name.rpartition("-")[2].isdigit()]
    sources = [stored, *filter(None, (_usable(path, stored) for path in drafts))]
    draft = next((one for one in sources if not one.differences), None) or _begin(stored, facts)
    with _reopened(draft, sources) as store:
        yield store, sources
        _require_no_loss(stored, store)
    draft.contents.path.replace(stored.contents.path)
    for path in drafts:
        path.unlink(missing_ok=True)


def _usable(path: Path, study: StoredStudy) -> StoredStudy | None:
    contents = StoreContents.of(path)
    draft = None if contents.is_damaged else StoredStudy(contents, study.wanted)
    if draft and draft.can_grow and draft.outdated.items() <= study.outdated.items():
        return draft
    why = "is damaged" if contents.is_damaged else "has results that are no part of this one"
    warnings.warn(f"The unfinished extension in {path} {why}, so it is not used.", stacklevel=2)
    return None


def _begin(stored: StoredStudy, facts: Facts) -> StoredStudy:
    folder = stored.contents.path.parent
    name = next(name for name in map(DRAFT_NAME.format, count(1)) if not (folder / name).exists())
    history = {name: fact for name, fact in stored.contents.facts.items() if name in ("versions", "verification")}
    Store.create(folder, {**facts, **history}, name=name)
    return StoredStudy(StoreContents.of(folder / name), facts)


@contextmanager
def _reopened(stored: StoredStudy, sources: list[StoredStudy]) -> Iterator[Store]:
    """It takes the present format, and comes to name every module and revision that the sources' cells used."""
    contents, identity = stored.contents, dict(stored.wanted["identity"])
    if modules := {name: module for source in sources for name, module in source.identity.get("modules", {}).items()}:
        identity["modules"] = modules
    identity["revisions"] = identity["revisions"] | {name: old for one in sources for name, old in one.outdated.items()}
    with Store.open(contents.path.parent, contents.path.name) as store:
        if contents.is_migrated:
            store.migrate(
                contents.facts | {"identity": identity}, {row: key for (_, key), row in contents.rows.items()}
            )
        elif identity != stored.identity:
            store.set_facts({"identity": identity})
        if "columns" not in contents.facts:
            store.set_facts({"columns": stored.wanted["columns"]})
        yield store


def _require_no_loss(stored: StoredStudy, store: Store) -> None:
    """A new attack or metric that fails would take with it the results that a cell had."""
    grown = store.cells()
    scores = [grown[place].scores[label] for place, cell in stored.contents.cells.items() for label in cell.results]
    if reasons := [score["reason"] for score in scores if score["status"] == "failed"]:
        raise EngineError(
            f"The extension failed in {counted(len(reasons), 'row')} that had results, so the study stays as it was. "
            f"The same command tries them again. The first: {reasons[0]}"
        )
