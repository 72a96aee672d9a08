"""Any text, spelt so that pdflatex, XeLaTeX and LuaLaTeX all set it, with no further package."""

import re
import unicodedata

SPECIALS = (
    {character: f"\\{character}" for character in "#$%&_{}"}
    # Braced, since a row that starts with [ or * would be read as part of the \\ before it.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "†": r"\dag{}",
    }
)
GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega"
)
GREEK_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
SYMBOLS = "pm geq leq neq approx infty rightarrow leftarrow uparrow downarrow in surd sum"
MATHS = {
    character: rf"$\{name}$"
    for characters, names in (
        ("αβγδεζηθικλμνξπρστυφχψω", GREEK),
        ("ΓΔΘΛΞΠΣΥΦΨΩ", GREEK_CAPITALS),
        ("±≥≤≠≈∞→←↑↓∈√∑", SYMBOLS),
    )
    for character, name in zip(characters, names.split(), strict=True)
} | {"\N{MINUS SIGN}": "$-$"}
# What pdflatex's default fonts have, beyond ASCII.
LETTERS = "àáâãäåçèéêëìíîïñòóôõöùúûüýÿæøßœłćčďěğńňőřśşšťůűźżž"
SET_AS_THEY_ARE = LETTERS + LETTERS.upper() + "¡¿§°²³µ·×€–—‘’“”…"  # noqa: RUF001


def latex_text(text: str) -> str:
    spelt = "".join(map(_spelt, unicodedata.normalize("NFC", text)))
    return re.sub("-(?=-)", "-{}", spelt)  # -- would be set as a dash


def _spelt(character: str) -> str:
    if command := SPECIALS.get(character) or MATHS.get(character):
        return command
    if character.isascii() or character in SET_AS_THEY_ARE:
        return character
    # Only the engines that take Unicode have this primitive. pdflatex would stop, so it sets the character's number.
    return rf"{{\ifdefined\Umathchar {character}\else[U+{ord(character):04X}]\fi}}"
