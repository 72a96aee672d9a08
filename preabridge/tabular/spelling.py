"""When two spellings mean the same."""

import re
import unicodedata

_ZERO_DECIMALS = re.compile(r"^(-?\d+)\.0+$")


def folded(text: str, *, label: bool = False) -> str:
    """What the spellings of one thing share. Case, spacing and the way an accent is encoded never count.

    A value may be a number, so 3.0 is 3. In a `label`, such as an id or a category's name, those two differ,
    but a final full stop does not count, nor do variants such as ligatures and full-width letters.
    """
    if text.isdigit() and text.isascii():  # most ids, and there may be millions
        return text
    plain = " ".join(unicodedata.normalize("NFKC" if label else "NFC", text).casefold().split())
    return plain.removesuffix(".") if label else _ZERO_DECIMALS.sub(r"\1", plain)
