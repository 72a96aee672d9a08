"""How a tree is grown."""

from dataclasses import dataclass

from preabridge.errors import InputError, fraction, unknown_name, whole_number

CRITERIA = ("gain-ratio", "gain")
PURITY = 0.99
DEPTH_LIMIT = 100


@dataclass(frozen=True)
class Settings:
    criterion: str
    prune: bool
    min_branch: int
    purity: float
    max_depth: int | None


def checked_settings(
    criterion: str, prune: bool, min_branch: int | None, purity: float, max_depth: int | None
) -> Settings:
    name = str(criterion).strip().lower().replace("_", "-").replace(" ", "-")
    if name not in CRITERIA:
        raise unknown_name("criterion", criterion, CRITERIA)
    if not isinstance(prune, bool):
        raise InputError(f"prune must be True or False, not {prune!r}.")
    if min_branch is None:
        min_branch = 1 if name == "gain" and not prune else 2  # unpruned plain gain is ID3, with no guard
    return Settings(
        name,
        prune,
        whole_number("The least branch size", min_branch, 1),
        fraction("The purity", purity),
        None if max_depth is None else whole_number("The greatest depth", max_depth, 1),
    )
