"""Users' text, made safe to show."""

import unicodedata


def printable(text: str) -> str:
    """Control characters are spelt out, so that none can steer a terminal or break an SVG file."""
    if text.isprintable():
        return text
    return "".join(
        repr(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs", "Cn") else letter for letter in text
    )
