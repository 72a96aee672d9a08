"""Users' text: finding names in it, and showing it."""

import re
from collections.abc import Iterable, Sequence

from preabridge.errors import unknown_name
from preabridge.support.terminal import printable
from preabridge.tabular.spelling import folded

Names = str | Iterable[str] | None


def _folded_name(name: str) -> str:
    return re.sub(r"[ _-]+", " ", folded(name))


def find_name(name: object, known: Sequence[str]) -> str | None:
    """The one of `known` that `name` means. Case does not count, and _ or - is as good as a space."""
    if name in known:
        return str(name)
    wanted = _folded_name(str(name))
    matches = [candidate for candidate in known if _folded_name(candidate) == wanted]
    return matches[0] if len(matches) == 1 else None


def separate_names(given: Names, known: Sequence[str]) -> list[str]:
    """One name or several, with comma lists taken apart unless the whole is a known name."""
    if given is None:
        return []
    texts = map(str, given if isinstance(given, Iterable) and not isinstance(given, str) else [given])
    parts = (part for text in texts for part in ([text] if find_name(text, known) else text.split(",")))
    return [part.strip() for part in parts if part.strip()]


def find_names(kind: str, given: Names, known: Sequence[str]) -> list[str]:
    found = []
    for name in separate_names(given, known):
        if (match := find_name(name, known)) is None:
            raise unknown_name(kind, name, map(printable, known))
        found.append(match)
    return list(dict.fromkeys(found))


def number_text(value: float) -> str:
    return repr(value).removesuffix(".0")
