"""From what a user lists as algorithms to labelled recommenders: PREA's, and their own."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from preabridge.engines.algorithms import ALGORITHMS, Algorithm
from preabridge.errors import InputError
from preabridge.models.own import OwnModel
from preabridge.user_code.importing import import_named


@dataclass(frozen=True)
class LabelledAlgorithm(Algorithm):
    """One of PREA's algorithms under the user's own label, which `parse` cannot read back."""

    given_label: str

    @property
    def label(self) -> str:
        return self.given_label


def recommenders(given: object) -> list[Algorithm | OwnModel]:
    """From one or a list of PREA codes, "module:Class" texts, models or classes, or a dict of them by label."""
    if isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable):
        chosen = [_recommender(given)]
    elif isinstance(given, Mapping):
        chosen = [_recommender(one, _checked_label(label)) for label, one in given.items()]
    else:
        listed = list(given)
        chosen = _numbered([_recommender(one) for one in listed], [isinstance(one, str) for one in listed])
    if not chosen:
        raise InputError("Give at least one algorithm.")
    labels = [one.label for one in chosen]
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f"The algorithm {label} is given twice.")
    return chosen


def _recommender(given: object, label: str | None = None) -> Algorithm | OwnModel:
    if isinstance(given, str):
        text = given.strip()
        if _names_a_model(text):
            return OwnModel(_imported(text), label or text)
        given = Algorithm.parse(text)
    if isinstance(given, Algorithm):
        return given if label is None else LabelledAlgorithm(given.name, given.parameters, label)
    if isinstance(given, OwnModel):
        return given if label is None else given.labelled(label)
    return OwnModel(given, label)


def _names_a_model(text: str) -> bool:
    """Whether this is "module:Class", as against one of PREA's codes such as `userbased:k=20`."""
    where, _, attribute = text.rpartition(":")
    if text.endswith(".py") or where.endswith(".py"):
        return True
    if not all(part.isidentifier() for part in f"{where}.{attribute}".split(".")):
        return False
    return where.lower() not in ALGORITHMS or Path(f"{where}.py").is_file()


def _imported(text: str) -> object:
    nearest = difflib.get_close_matches(text.rpartition(":")[0].lower(), ALGORITHMS, n=1)
    advice = f" Did you mean {nearest[0]!r}? Its parameters go by name, as in userbased:k=20." if nearest else ""
    return import_named(text, "model", lambda found: hasattr(found, "predict"), advice)


def _numbered(chosen: list[Algorithm | OwnModel], typed: list[bool]) -> list[Algorithm | OwnModel]:
    """Model objects that share a name become Name, Name (2) and so on."""
    taken = {one.label for one, as_text in zip(chosen, typed, strict=True) if as_text}
    result = []
    for one, as_text in zip(chosen, typed, strict=True):
        if isinstance(one, OwnModel) and not as_text:
            name, number = one.label, 1
            while one.label in taken:
                number += 1
                one = one.labelled(f"{name} ({number})")
        taken.add(one.label)
        result.append(one)
    return result


def _checked_label(label: object) -> str:
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"An algorithm's label must be some text, not {label!r}.")
    return label
