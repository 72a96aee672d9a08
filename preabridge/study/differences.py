"""How the study that a folder holds differs from the one that is asked for, and whether it can grow into it."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from preabridge.study.survey import Survey
from preabridge.user_code.modules import edited

Facts = Mapping[str, Any]

# Any other part of a study's identity must be equal.
COMPARED_APART = {"algorithms", "other_engines", "attacks", "metrics", "repeats", "settings", "own_code"}
OF_LISTS = ("relevant_from", "serve")  # which a study has only along with a metric of lists
HASHED = ("data", "times", "engine", "attributes")
SHORT_DIGEST = 12  # as in a cell's key
MOST_LISTED = 6


class Held:
    """A stored study beside the `wanted` one. Where only a docstring was edited, it speaks of the code as it is now."""

    def __init__(self, survey: Survey, wanted: Facts) -> None:
        self.wanted = wanted
        self.renames = _renames(survey.facts["identity"].get("own_code", {}), wanted["identity"]["own_code"])
        self.survey = replace(
            survey,
            facts=json.loads(self._renamed(json.dumps(survey.facts))) if self.renames else survey.facts,
            cells={(repeat, self._renamed(key)): cell for (repeat, key), cell in survey.cells.items()},
            rows={(repeat, self._renamed(key)): row for (repeat, key), row in survey.rows.items()},
        )
        self.identity: dict[str, Any] = self.survey.facts["identity"]

    def _renamed(self, text: str) -> str:
        for old, new in self.renames.items():
            text = text.replace(old, new)
        return text

    @cached_property
    def differences(self) -> list[str]:
        """In words. None means that it is the same study."""
        old, new = self.identity, self.wanted["identity"]
        listed = {
            "algorithms": _changes(_algorithms(old), _algorithms(new)) or self._pairings(),
            "settings": self._settings(),
            "repeats": [f"{old['repeats']} there, {new['repeats']} here"] * (old["repeats"] != new["repeats"]),
            "metrics": _gains(old.get("metrics") or (), new["metrics"] or ()),
            "attacks": _changes(old["attacks"], new["attacks"]),
        }
        return [*self._conflicts, *(f"{name} ({'; '.join(parts)})" for name, parts in listed.items() if parts)]

    @cached_property
    def can_grow(self) -> bool:
        """Whether every result that it has is one of the wanted study's. What only ever failed may go, or change."""
        old, new = self.identity, self.wanted["identity"]
        unchanged = {label for label, _ in _algorithms(old).items() & _algorithms(new).items()}
        asked = {(key, label) for key, label in pairs_in(self.wanted["points"]) if label in unchanged}
        results = [(repeat, key, label) for (repeat, key), cell in self.survey.cells.items() for label in cell.results]
        measures_all = old["attacks"].items() <= new["attacks"].items()
        measures_all &= set(old.get("metrics") or ()) <= set(new["metrics"] or ())
        return not self._conflicts and all(
            measures_all and repeat <= new["repeats"] and (key, label) in asked for repeat, key, label in results
        )

    @cached_property
    def _conflicts(self) -> list[str]:
        old, new = self.identity, self.wanted["identity"]
        free = {*COMPARED_APART, *(() if old.get("metrics") and new["metrics"] else OF_LISTS)}
        if old.get("attributes") is None or new["attributes"] is None:  # no mechanism of one of them reads any
            free.add("attributes")
        found = [
            name if name in HASHED else f"{name} ({_shown(old.get(name))} there, {_shown(new[name])} here)"
            for name in new
            if name not in free and old.get(name) != new[name]
        ]
        return found + [f"your code ({file} was edited)" for file in edited(old.get("modules", {}))]

    def _pairings(self) -> list[str]:
        """Where the same algorithms are run in other sweeps."""
        old, new = pairs_in(self.survey.facts.get("points", ())), pairs_in(self.wanted["points"])
        shared = {key for key, _ in old} & {key for key, _ in new}
        labels = sorted({label for key, label in old ^ new if key in shared})
        return [f"{label} is run at other points" for label in labels]

    def _settings(self) -> list[str]:
        if not {"points", "info"} <= self.survey.facts.keys():  # lost to damage
            return ["not the same"] * (self.identity["settings"] != self.wanted["identity"]["settings"])
        both = self.survey.facts, self.wanted
        old, new = ({_setting(point) for point in facts["points"]} for facts in both)
        if old == new:
            return []
        before, after = (_mechanisms(facts["points"]) for facts in both)
        parts = _changes(before, after)
        shared = [[point for point in facts["points"] if point["mechanism"] in before.keys() & after] for facts in both]
        for name in dict.fromkeys(name for point in shared[1] for name in point if name not in ("cell", "algorithms")):
            values = ([point[name] for point in points if point.get(name, "") != ""] for points in shared)
            parts += [f"{name} {part}" for part in _gains(*values)]
        ranked = [facts["info"]["definition"]["rank_on"] for facts in both]
        parts += [f"rank_on {ranked[0]} there, {ranked[1]} here"] * (ranked[0] != ranked[1])
        return parts or _gains(*(sorted(dict(one)["cell"] for one in settings) for settings in (old, new))) or ["names"]


def pairs_in(points: Iterable[Facts]) -> set[tuple[str, str]]:
    """Each cell's key with each algorithm that scores it."""
    return {(point["cell"], label) for point in points for label in point["algorithms"]}


def _renames(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Both give essences by digest. The whole digests come first, as the short ones are their beginnings."""
    digests = {essence: digest for digest, essence in new.items()}
    whole = {digest: digests[essence] for digest, essence in old.items() if digest not in new and essence in digests}
    return whole | {before[:SHORT_DIGEST]: after[:SHORT_DIGEST] for before, after in whole.items()}


def _algorithms(identity: Facts) -> dict[str, str]:
    engines = identity.get("other_engines") or {}
    return {label: f"{what} {engines.get(label)}" for label, what in identity["algorithms"].items()}


def _mechanisms(points: Iterable[Facts]) -> dict[str, str]:
    """With the digest of a user's own, which its cells' keys have."""
    found: dict[str, str] = {}
    for point in points:
        digest = re.search(rf"@[0-9a-f]{{{SHORT_DIGEST}}}", point["cell"])
        found[point["mechanism"]] = digest[0] if digest else found.get(point["mechanism"], "")
    return found


def _setting(point: Facts) -> frozenset[tuple[str, Any]]:
    return frozenset((name, value) for name, value in point.items() if name != "algorithms")


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    changed = [name for name in new if old.get(name, new[name]) != new[name]]
    return [*_gains(old, new), *(f"{name} has changed" for name in changed)]


def _gains(old: Collection[Any], new: Collection[Any]) -> list[str]:
    sides = {"adds": _beyond(new, set(old)), "leaves out": _beyond(old, set(new))}
    return [f"{verb} {', '.join(names)}" for verb, found in sides.items() if (names := list(found))]


def _beyond(values: Iterable[Any], others: set[Any]) -> Iterator[str]:
    extra = [value for value in dict.fromkeys(values) if value not in others]
    yield from map(str, extra[:MOST_LISTED])
    if len(extra) > MOST_LISTED:
        yield f"and {len(extra) - MOST_LISTED:,} more"


def _shown(value: object) -> str:
    return "the default" if value is None else str(value)
