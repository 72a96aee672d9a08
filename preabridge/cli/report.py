"""`preabridge report`: draw a study's report again, or name its best setting."""

from pathlib import Path
from typing import Annotated

import typer

from preabridge.api import write_report
from preabridge.cli.console import note, print_table
from preabridge.report import wording
from preabridge.report.best import settings_table, verdict_for_all
from preabridge.study.results import Results
from preabridge.wording import joined_by_and

app = typer.Typer()


@app.command("report")
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A study's folder.", show_default=False)],
    max_loss: Annotated[
        float | None,
        typer.Option(
            "--max-loss",
            metavar="PERCENT",
            help="Draw nothing, and name the most private setting within this loss of RMSE: 1 is 1%.",
        ),
    ] = None,
) -> None:
    """Write a study's tables, figures and report.html again, from its stored results."""
    results = Results(folder)
    if results.missing_cells:
        note(
            f"Warning: the run is unfinished: {results.missing_cells:,} of {results.info['cells']:,} cells are missing."
        )
    if max_loss is not None:
        _print_best(results, max_loss)
    else:
        print(f"Report: {write_report(results)}")


def _print_best(results: Results, percent: float) -> None:
    best = results.best(percent / 100)
    if len(best):
        print(f"The best settings within a {percent:g}% loss of RMSE (engine: {wording.engines(best)}):")
        print_table(settings_table(best), text_columns=2)
        left_out = [name for name in results.summary["algorithm"].unique() if name not in set(best["algorithm"])]
        if left_out:
            print(f"No setting qualifies for {joined_by_and(left_out)}.")
    print(*verdict_for_all(results, percent / 100), sep="\n")
