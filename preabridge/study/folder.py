"""Claiming a study's folder, which holds one study, and mending its store if that is damaged."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from preabridge.engines.rules import FORMAT_1, MENDED
from preabridge.errors import InputError
from preabridge.study.contents import StoreContents
from preabridge.study.differences import Facts, StoredStudy, is_of, pairs_in
from preabridge.study.locks import writing
from preabridge.study.store import FACTS, STORE_NAME, Store
from preabridge.support.files import written_whole
from preabridge.support.wording import counted

TABLES = ("results.csv", "summary.csv", "columns.csv", "overview.csv", "claims.csv", "verification.csv")
OUTPUTS = (*TABLES, "report.html", "figures", "cells")


@contextmanager
def claim(folder: Path, facts: Facts, extend: bool) -> Iterator[StoredStudy]:
    """A sound store of the study that `facts` describe or, with `extend`, of one that can grow into it.

    A refused folder is left untouched.
    """
    path = folder / STORE_NAME
    stamp, stored = _stamp(path), _admitted(folder, facts, extend)
    folder.mkdir(parents=True, exist_ok=True)
    with writing(folder):
        if _stamp(path) != stamp:  # another run has come and gone meanwhile
            stored = _admitted(folder, facts, extend)
        if stored is None:
            Store.create(folder, facts)
        elif stored.contents.is_damaged:
            _mend(stored)
        yield stored if stored and not stored.contents.is_damaged else StoredStudy(StoreContents.of(path), facts)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def _admitted(folder: Path, facts: Facts, extend: bool) -> StoredStudy | None:
    """None for a folder that is free."""
    path = folder / STORE_NAME
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. A study needs a folder: choose another --out.")
    if not path.exists():
        if taken := [name for name in OUTPUTS if (folder / name).exists()]:
            raise InputError(f"{folder} has a {taken[0]} that is not from a study. Choose another --out.")
        return None
    contents = StoreContents.of(path)
    if "identity" not in contents.facts:
        raise InputError(
            f"{path} is not a study's store, or is so damaged that it no longer says which study it holds. "
            "Restore it from a backup, or run the study in another --out. The folder's other files are untouched."
        )
    if contents.facts["identity"].get("unknown_code"):
        raise InputError(
            f"{folder} knows your code only by a digest that is no longer computed, so nothing shows that the code is "
            "unchanged. Its results still open. To compute more, choose another --out."
        )
    stored = StoredStudy(contents, facts)
    if stored.differences and (contents.is_damaged or not (extend and stored.can_grow)):
        raise InputError(
            f"{folder} holds another study, which differs in: {', '.join(stored.differences)}. {_way(stored)}"
        )
    for mechanism, revision in stored.outdated.items():
        if any(is_of(key, [mechanism]) for key in stored.lacking):
            raise InputError(
                f"{folder} has results of revision {revision} of the mechanism {mechanism.partition('@')[0]}, and this "
                f"release would compute the rest with revision {facts['identity']['revisions'][mechanism]}, which "
                "gives other numbers. A study never mixes the two. Its results still open. Finish it with the "
                "release that began it, or choose another --out."
            )
    return stored


def _way(stored: StoredStudy) -> str:
    if (rules := stored.identity["rules"]) != stored.wanted["identity"]["rules"]:
        flag = "without" if rules == MENDED.value else "with"
        return f"A study keeps its rules: run it {flag} --as-prea, or choose another --out."
    names = {facts.get("info", {}).get("data", {}).get("name") for facts in (stored.contents.facts, stored.wanted)}
    if rules == FORMAT_1.value and "data" in stored.differences and names == {"synthetic demo data"}:
        return "The demo's ratings are not those of the release that began it. Choose another --out."
    if stored.contents.is_damaged:
        return f"Its {STORE_NAME} is damaged too. Mend that with the study's own command, or choose another --out."
    if stored.can_grow:
        return "Add --extend (in Python, extend=True) to compute only what it lacks, or choose another --out."
    return "--extend can only add to a study: it needs all that the study has, unchanged. Or choose another --out."


def _mend(stored: StoredStudy) -> None:
    """The sound cells go into a new store, and the damaged one is kept beside it."""
    contents, wanted = stored.contents, stored.wanted
    copy = contents.path.with_name(f"{STORE_NAME}.damaged")
    with written_whole(copy) as (draft,):
        shutil.copyfile(contents.path, draft)
    keys, repeats = {key for key, _ in pairs_in(wanted["points"])}, range(1, wanted["identity"]["repeats"] + 1)
    sound = [(repeat, key) for repeat, key in contents.cells if key in keys and repeat in repeats]
    facts = {**wanted, **{name: fact for name, fact in contents.facts.items() if name in (*FACTS, "verification")}}
    Store.create(contents.path.parent, facts, contents.whole_cells(sound))
    warnings.warn(
        f"{contents.path} was damaged. It keeps {counted(len(sound), 'sound cell')}, and the rest are computed again. "
        f"The damaged file is now {copy.name}, which you may delete.",
        stacklevel=2,
    )
