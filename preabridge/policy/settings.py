"""How a tree is grown."""

from dataclasses import dataclass

from preabridge.errors import InputError, fraction, true_or_false, unknown_name, whole_number

CRITERIA = ("gain-ratio", "gain")
MIN_BRANCH = 5  # users. A rule about fewer says too much about each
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
    return Settings(
        name,
        true_or_false("prune", prune),
        whole_number("The minimum branch size", MIN_BRANCH if min_branch is None else min_branch, 1),
        fraction("The purity", purity),
        None if max_depth is None else whole_number("The maximum depth", max_depth, 1),
    )


def is_cautious(cautious: bool | None, order: list[str]) -> bool:
    """Unless the user chooses, suggestions are cautious wherever the order of the policies is known."""
    if cautious is None:
        return bool(order)
    if true_or_false("cautious", cautious) and not order:
        raise InputError(
            "--cautious needs to know which policies are the more private, and this model has no order. "
            'Fit it with one, such as --order "only me,friends,public".'
        )
    return cautious
