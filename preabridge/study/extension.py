"""An extension grows in a store of its own, which replaces the study's only when it is complete.

Until then the study stays whole, whatever stops the run, and the extension keeps the cells that it has finished.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from preabridge.errors import EngineError
from preabridge.study.differences import Facts, Held
from preabridge.study.store import Store
from preabridge.study.survey import Survey
from preabridge.support.wording import counted

DRAFT_NAME = "study.sqlite.extension-{}"


@contextmanager
def store_to_fill(held: Held, facts: Facts) -> Iterator[tuple[Store, list[Held]]]:
    """The store that is to hold the wanted study, and those that have parts of it."""
    folder = held.survey.path.parent
    if not held.differences:
        with _reopened(held, [held]) as store:
            yield store, [held]
        return
    drafts = [path for path in sorted(folder.glob(DRAFT_NAME.format("*"))) if path.name.rpartition("-")[2].isdigit()]
    donors = [held, *filter(None, (_usable(path, held) for path in drafts))]
    draft = next((one for one in donors if not one.differences), None) or _begin(held, facts)
    with _reopened(draft, donors) as store:
        yield store, donors
        _require_no_loss(held, store)
    draft.survey.path.replace(held.survey.path)
    for path in drafts:
        path.unlink(missing_ok=True)


def _usable(path: Path, study: Held) -> Held | None:
    survey = Survey.of(path)
    draft = None if survey.is_damaged else Held(survey, study.wanted)
    if draft and draft.can_grow and draft.outdated.items() <= study.outdated.items():
        return draft
    why = "is damaged" if survey.is_damaged else "has results that are no part of this one"
    warnings.warn(f"The unfinished extension in {path} {why}, so it is not used.", stacklevel=2)
    return None


def _begin(held: Held, facts: Facts) -> Held:
    folder = held.survey.path.parent
    name = next(name for name in map(DRAFT_NAME.format, count(1)) if not (folder / name).exists())
    history = {name: fact for name, fact in held.survey.facts.items() if name in ("versions", "verification")}
    Store.create(folder, {**facts, **history}, name=name)
    return Held(Survey.of(folder / name), facts)


@contextmanager
def _reopened(held: Held, donors: list[Held]) -> Iterator[Store]:
    """It takes the present format, and comes to name every module and revision that the donors' cells used."""
    survey, identity = held.survey, dict(held.wanted["identity"])
    if modules := {name: module for donor in donors for name, module in donor.identity.get("modules", {}).items()}:
        identity["modules"] = modules
    identity["revisions"] = identity["revisions"] | {name: old for one in donors for name, old in one.outdated.items()}
    with Store.open(survey.path.parent, survey.path.name) as store:
        if survey.is_migrated:
            store.migrate(survey.facts | {"identity": identity}, {row: key for (_, key), row in survey.rows.items()})
        elif identity != held.identity:
            store.set_facts({"identity": identity})
        yield store


def _require_no_loss(held: Held, store: Store) -> None:
    """A new attack or metric that fails would take with it the results that a cell had."""
    grown = store.cells()
    scores = [grown[place].scores[label] for place, cell in held.survey.cells.items() for label in cell.results]
    if reasons := [score["reason"] for score in scores if score["status"] == "failed"]:
        raise EngineError(
            f"The extension failed in {counted(len(reasons), 'row')} that had results, so the study stays as it was. "
            f"The same command tries them again. The first: {reasons[0]}"
        )
