"""`preabridge tune`: a grid of an algorithm's parameters."""

from typing import Annotated, Any

import typer

from preabridge.cli.algorithms import ALGORITHM_HELP
from preabridge.cli.console import note, print_result, print_table
from preabridge.cli.options import (
    FITTING,
    READING,
    RelevantFrom,
    Source,
    SplitBy,
    among,
    option,
    passed_to,
)
from preabridge.cli.perturbing import varied
from preabridge.data.load import load
from preabridge.errors import unknown_name
from preabridge.evaluation import tuning
from preabridge.tabular.spreadsheet import csv_text

app = typer.Typer()

FORMATS = ("table", "csv")
TUNING = {
    "metric": option(str | None, "--metric", "What to choose by. Default: rmse, or ndcg@10 where it only ranks."),
    "relevant_from": RelevantFrom,
    "validation": option(float, "--validation", "The share of the training ratings to score on."),
    "train_ratio": option(float | None, "--train-ratio", "As for evaluate. The other ratings are never looked at."),
    "split_by": SplitBy,
    "jobs": option(int | None, "--jobs", "Settings at once. Default: all cores."),
    **FITTING,
}


@app.command("tune")
@passed_to(load, READING)
@passed_to(tuning.tune, TUNING)
def tune(
    source: Source,
    algorithm: Annotated[str, typer.Option("--algorithm", help=ALGORITHM_HELP)],
    texts: Annotated[list[str], typer.Option("--vary", metavar="KEY=1,2,4", help="May repeat: values are crossed.")],
    form: Annotated[str, typer.Option("--format", metavar="|".join(FORMATS))] = "table",
    **given: Any,
) -> None:
    """Choose an algorithm's parameters on a validation part of the training ratings.

    SOURCE is split as evaluate splits it with the same options and seed, so its test ratings stay unseen.
    """
    if form not in FORMATS:
        raise unknown_name("format", form, FORMATS)
    grid = varied(texts)
    tuned = tuning.tune(load(source, **among(given, READING)), algorithm, grid, **among(given, TUNING))
    verdict = f"Best by {tuned.metric} on the validation ratings: {tuned.best}"
    if form == "csv":
        print_result(csv_text(tuned.table))
        note(verdict)
        return
    figures = tuned.table[tuned.metric].map("{:.4f}".format).replace("nan", "undefined")
    shown = tuned.table.assign(**{tuned.metric: figures}, seconds=tuned.table["seconds"].map("{:.2f}".format))
    mending = ["mended"] if shown["mended"].notna().any() else []
    print_table(shown[list(dict.fromkeys(["engine", *mending, *grid, tuned.metric, "seconds"]))])
    for label, reason in tuned.table.loc[tuned.table["reason"] != "", ["algorithm", "reason"]].to_numpy():
        note(f"{label}: {reason}")
    print(f"\n{verdict}")
