"""The options that `run` and `perturb` share. `run` takes several values where `perturb` takes one."""

from typing import Any

from preabridge.cli.options import option
from preabridge.errors import InputError
from preabridge.evaluation.serving import SERVING
from preabridge.privacy.mechanisms import MECHANISMS
from preabridge.privacy.options import OPTIONS
from preabridge.privacy.selectors import SELECTORS
from preabridge.privacy.values import FORGED_VALUES
from preabridge.support.parameters import described, typed

MECHANISM_HELP = f"{described(MECHANISMS, OPTIONS)}; or your own, as module:name."
CHOICE_HELP = {
    "suppress_by": f"{', '.join(SELECTORS)}.",
    "forge_by": "The same selectors.",
    "forged_values": f"{', '.join(FORGED_VALUES)}.",
}
FIXED_HELP = {
    "rank_on": "The ratings to rank items on: train, or all as the thesis does. Default: train.",
    "target": "The profile to hide in: population or uniform.",
}
TRAIN_RATIO_HELP = "The share of the ratings to train on. Default: 0.5."
PANEL = "Perturbing"
Blind = option(bool, "--blind", "Keep the test set from the mechanism, which may then forge its pairs.", panel=PANEL)

Serve = option(str, "--serve", "Who makes the lists: the server, or each user's device.", "|".join(SERVING))
Vary = option(
    list[str] | None,
    "--vary",
    "May repeat: values for whichever mechanisms or algorithms have this parameter.",
    "KEY=1,2,4",
    PANEL,
)


def varied(texts: list[str]) -> dict[str, list[Any]]:
    """The argument `vary`, from what follows each --vary."""
    values: dict[str, list[Any]] = {}
    for text in texts:
        key, equals, listed = text.partition("=")
        if not equals or "=" in listed:
            raise InputError(f"Each --vary takes one parameter and its values, as in epsilon=0.5,1,2, not {text!r}.")
        values.setdefault(key.strip(), []).extend(map(typed, filter(None, map(str.strip, listed.split(",")))))
    return values


def perturbing(kind: Any, texts: dict[str, str], lead: str = "") -> dict[str, Any]:
    """An option of this kind for each text of help."""
    return {name: option(kind, f"--{name.replace('_', '-')}", lead + text, panel=PANEL) for name, text in texts.items()}
