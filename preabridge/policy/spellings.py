"""Policies that are one but for their spelling. As a further policy, a typo would split its users' votes."""

import difflib
import re
from itertools import combinations

from preabridge.errors import InputError
from preabridge.policy.coding import NO_NUMBER, CodedColumn
from preabridge.tabular.columns import shown
from preabridge.tabular.spelling import folded

ALIKE = 0.75  # difflib's ratio. "freind" and "friends" have 0.77, "close friends" and "friends" 0.74
RARE = 5  # times as rare as the policy that it resembles
_QUOTES = "'\"`\u2018\u2019\u201c\u201d"
_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u2060\ufeff]")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[ _\u2010-\u2015-]+(?=[^\W\d_])")
_LONE_LETTER = re.compile(r"(?<![^\W_])[^\W_](?![^\W_])")
_MARKUP = re.compile(r"</\w+>|&\w+;|[\x00-\x1f]")
_SAY_SO = "name every policy with --order, the most private first."


def plain_spelling(text: str) -> str:
    """What `only me`, `"Only me."`, `only_me` and `OnlyMe` share. Signs such as + and < mean something, and stay."""
    bare = _INVISIBLE.sub("", folded(text)).lstrip(f" {_QUOTES}").rstrip(f" .,;:!{_QUOTES}")
    return _BETWEEN_WORDS.sub("", bare) or text


def refuse_typos(column: CodedColumn) -> None:
    """For policies that no order vouches for."""
    users = dict(zip(map(str, column.values), column.users_by_value().tolist(), strict=True))
    for policy in users:
        if policy in NO_NUMBER and policy != "None":
            raise InputError(
                f"In {shown(column.name)}, {shown(policy)} may mean that a user has no policy. If so, empty those "
                f"cells. If it is a policy, {_SAY_SO}"
            )
    for rarer, commoner in combinations(sorted(users, key=users.__getitem__), 2):
        if _is_typo(rarer, commoner, is_rare=RARE * users[rarer] <= users[commoner]):
            raise InputError(
                f"In {shown(column.name)}, {shown(rarer)} looks like a typo for {shown(commoner)}. If so, correct "
                f"it. If they are two policies, {_SAY_SO}"
            )


def _is_typo(one: str, other: str, is_rare: bool) -> bool:
    first, second = (re.sub(r"[\W_]", "", folded(text)) for text in (one, other))
    if min(len(first), len(second)) < 3 or _are_numbered(folded(one), folded(other)):
        return False
    if second in first and _MARKUP.search(one):
        return True
    # A whole syllable more, as in "invisible", makes another word, unless few use it.
    could_be = is_rare or abs(len(first) - len(second)) <= 1
    return could_be and difflib.SequenceMatcher(None, first, second).ratio() >= ALIKE


def _are_numbered(one: str, other: str) -> bool:
    """As "level 1" and "level 2" are, or "group a" and "group b"."""
    both_have_digits = all(any(map(str.isdigit, text)) for text in (one, other))
    return both_have_digits or _LONE_LETTER.sub("", one) == _LONE_LETTER.sub("", other)
