"""`preabridge perturb`: one perturbed copy of a data set."""

import math
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from preabridge.cli import options, perturbing
from preabridge.cli.console import note, print_table
from preabridge.data.export import export
from preabridge.data.load import load
from preabridge.errors import InputError
from preabridge.privacy import perturb as privacy
from preabridge.privacy.options import OPTIONS
from preabridge.privacy.setting import Setting
from preabridge.tabular.spreadsheet import write_csv

app = typer.Typer()


@app.command("perturb")
@options.reads_data("user_attributes")
def perturb(
    context: typer.Context,
    source: options.Source,
    mechanism: Annotated[str, perturbing.option("--mechanism", perturbing.MECHANISM_HELP)],
    out: Annotated[Path, typer.Option("--out", help="The folder to write.")],
    rho: Annotated[float, perturbing.option("--rho", "The forgery rate, from 0 to 1.")] = 0.0,
    sigma: Annotated[float, perturbing.option("--sigma", "The suppression rate, from 0 to 1.")] = 0.0,
    suppress_by: Annotated[str, perturbing.option("--suppress-by", perturbing.SELECTOR_HELP)] = "random",
    forge_by: Annotated[str, perturbing.option("--forge-by", "The same selectors.")] = "random",
    forged_values: Annotated[str, perturbing.option("--forged-values", perturbing.VALUES_HELP)] = "uniform",
    percentage: Annotated[float, perturbing.option("--percentage", "The fraction of users who perturb.")] = 1.0,
    rank_on: perturbing.RankOn = "all",
    target: perturbing.Target = "population",
    train_ratio: perturbing.TrainRatio = None,
    seed: options.Seed = 0,
    *,
    reading: options.Reading,
) -> None:
    """Write one perturbed copy: CSV, and ARFF with a split file."""
    choices = options.typed(context, [option.name for option in OPTIONS])
    if not Setting.parse(mechanism, **choices).strengths():  # a wrong name or rate is refused before the data is read
        note("Warning: neither --rho nor --sigma is above 0, so this copy is not perturbed.")
    data = load(source, **reading)
    if train_ratio is not None and data.given_test is not None:
        raise InputError(f"{data.name} comes with its own test set, so --train-ratio cannot apply.")
    hidden = privacy.perturb(data.split(train_ratio, seed), mechanism, **choices, seed=seed)

    written = export(hidden.split, out, "csv")
    try:
        written += export(hidden.split, out, "arff")
    except InputError as refusal:
        note(f"No ARFF was written. {refusal}")
    write_csv(hidden.users, out / "risks.csv")
    shown = [
        (name, "undefined" if math.isnan(value) else f"{value:.10g}" if value % 1 == 0 else f"{value:.4f}")
        for name, value in hidden.summary.items()
    ]
    print_table(pd.DataFrame(shown, columns=["measure", "value"]))
    note(f"Wrote {', '.join(path.name for path in written)} and risks.csv in {out}.")
