"""`preabridge perturb`: one perturbed copy of a data set."""

import math
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from preabridge.cli.console import note, print_table
from preabridge.cli.options import READING, Seed, Source, among, passed_to
from preabridge.cli.perturbing import (
    CHOICE_HELP,
    FIXED_HELP,
    MECHANISM_HELP,
    PANEL,
    TRAIN_RATIO_HELP,
    Blind,
    perturbing,
)
from preabridge.data.dataset import Split
from preabridge.data.export import export
from preabridge.data.load import load
from preabridge.errors import InputError
from preabridge.privacy import perturb as privacy
from preabridge.privacy.setting import Setting
from preabridge.tabular.spreadsheet import write_csv

app = typer.Typer()

RATE_HELP = {
    "rho": "The forgery rate, from 0 to 1.",
    "sigma": "The suppression rate, from 0 to 1.",
    "percentage": "The fraction of users who perturb.",
}
RATIO_HELP = f"{TRAIN_RATIO_HELP} With 1, every rating is perturbed."
SETTING = perturbing(float, RATE_HELP) | perturbing(str, CHOICE_HELP | FIXED_HELP)


@app.command("perturb")
@passed_to(load, READING)
@passed_to(privacy.perturb, SETTING | {"blind": Blind})
def perturb(
    source: Source,
    mechanism: Annotated[str, typer.Option("--mechanism", help=MECHANISM_HELP, rich_help_panel=PANEL)],
    out: Annotated[Path, typer.Option("--out", help="The folder to write.")],
    train_ratio: Annotated[float | None, typer.Option("--train-ratio", help=RATIO_HELP)] = None,
    seed: Seed = 0,
    **given: Any,
) -> None:
    """Write one perturbed copy: CSV, and ARFF with a split file."""
    choices = among(given, SETTING)
    setting = Setting.parse(mechanism, **choices)  # a wrong name or rate is refused before the data is read
    if setting.rests and not setting.strengths() and (setting.uses("rho") or setting.uses("sigma")):
        note("Warning: neither --rho nor --sigma is above 0, so this copy is not perturbed.")
    data = load(source, **among(given, READING))
    if train_ratio is not None and data.given_test is not None:
        raise InputError(f"{data.name} comes with its own test set, so --train-ratio cannot apply.")
    ratings = data if train_ratio == 1 else data.split(train_ratio, seed)
    hidden = privacy.perturb(ratings, mechanism, **choices, blind=given["blind"], seed=seed)

    written = export(hidden.split.training_data(), out) if train_ratio == 1 else _export_split(hidden.split, out)
    write_csv(hidden.users, out / "risks.csv")
    shown = [
        (name, "undefined" if math.isnan(value) else f"{value:.10g}" if value % 1 == 0 else f"{value:.4f}")
        for name, value in hidden.summary.items()
    ]
    print_table(pd.DataFrame(shown, columns=["measure", "value"]))
    note(f"Wrote {', '.join(path.name for path in written)} and risks.csv in {out}.")


def _export_split(split: Split, out: Path) -> list[Path]:
    written = export(split, out, "csv")
    try:
        return written + export(split, out, "arff")
    except InputError as refusal:
        note(f"No ARFF was written. {refusal}")
        return written
