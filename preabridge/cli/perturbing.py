"""The options that `run` and `perturb` share."""

from typing import Annotated

import typer

from preabridge.privacy.setting import FORGED_VALUES, MECHANISMS, SELECTORS

PANEL = "Perturbing"
MECHANISM_HELP = f"{', '.join(MECHANISMS)}; or your own, as module:name."
SELECTOR_HELP = f"{', '.join(SELECTORS)}."
VALUES_HELP = f"{', '.join(FORGED_VALUES)}."

RankOn = Annotated[
    str,
    typer.Option(
        "--rank-on", help="Rank items on all ratings, as the thesis does, or on train.", rich_help_panel=PANEL
    ),
]
Target = Annotated[
    str, typer.Option("--target", help="The profile to hide in: population or uniform.", rich_help_panel=PANEL)
]
TrainRatio = Annotated[
    float | None, typer.Option("--train-ratio", help="The share of each user's ratings to train on. Default: 0.5.")
]
