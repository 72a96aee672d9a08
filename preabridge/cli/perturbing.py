"""The options that `run` and `perturb` share. `run` takes several values where `perturb` takes one."""

from typing import Any

from preabridge.cli.options import option
from preabridge.parameters import described
from preabridge.privacy.mechanisms import MECHANISMS
from preabridge.privacy.options import OPTIONS
from preabridge.privacy.selectors import SELECTORS
from preabridge.privacy.values import FORGED_VALUES

MECHANISM_HELP = f"{described(MECHANISMS, OPTIONS)}; or your own, as module:name."
CHOICE_HELP = {
    "suppress_by": f"{', '.join(SELECTORS)}.",
    "forge_by": "The same selectors.",
    "forged_values": f"{', '.join(FORGED_VALUES)}.",
}
FIXED_HELP = {
    "rank_on": "Rank items on all ratings, as the thesis does, or on train.",
    "target": "The profile to hide in: population or uniform.",
}
TRAIN_RATIO_HELP = "The share of the ratings to train on. Default: 0.5."
PANEL = "Perturbing"
Blind = option(bool, "--blind", "Keep the test set from the mechanism, which may then forge its pairs.", panel=PANEL)


def perturbing(kind: Any, texts: dict[str, str], lead: str = "") -> dict[str, Any]:
    """An option of this kind for each text of help."""
    return {name: option(kind, f"--{name.replace('_', '-')}", lead + text, panel=PANEL) for name, text in texts.items()}
