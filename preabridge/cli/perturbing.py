"""The options that `run` and `perturb` share."""

from typing import Annotated, Any

import typer

from preabridge.parameters import described
from preabridge.privacy.mechanisms import MECHANISMS
from preabridge.privacy.options import OPTIONS
from preabridge.privacy.selectors import SELECTORS
from preabridge.privacy.values import FORGED_VALUES

MECHANISM_HELP = f"{described(MECHANISMS, OPTIONS)}; or your own, as module:name."
SELECTOR_HELP = f"{', '.join(SELECTORS)}."
VALUES_HELP = f"{', '.join(FORGED_VALUES)}."


def option(flag: str, text: str) -> Any:
    return typer.Option(flag, help=text, rich_help_panel="Perturbing")


RankOn = Annotated[str, option("--rank-on", "Rank items on all ratings, as the thesis does, or on train.")]
Target = Annotated[str, option("--target", "The profile to hide in: population or uniform.")]
TrainRatio = Annotated[
    float | None, typer.Option("--train-ratio", help="The share of each user's ratings to train on. Default: 0.5.")
]
