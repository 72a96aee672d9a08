"""`preabridge report`: draw a study's report again, or name its best setting."""

from pathlib import Path
from typing import Annotated

import typer

from preabridge.api import write_report
from preabridge.cli.console import note, print_table
from preabridge.cli.studies import print_overview
from preabridge.errors import InputError
from preabridge.report import wording
from preabridge.report.best import best_rows, none_qualifies, settings_table, verdict_for_all
from preabridge.study.criterion import FACE_VALUE, Criterion
from preabridge.study.results import Results, required_criterion, verdicts_of

app = typer.Typer()


@app.command("report")
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A study's folder.", show_default=False)],
    max_loss: Annotated[
        float | None,
        typer.Option(
            "--max-loss",
            metavar="PERCENT",
            help="Draw nothing, and name the most private setting within this loss: 1 is 1%.",
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option("--by", metavar="COLUMN", help="With --max-loss: what counts as privacy. A column, or attack."),
    ] = None,
    metric: Annotated[
        str | None, typer.Option("--metric", help="With --max-loss: the metric, such as ndcg@10. Default: rmse.")
    ] = None,
    overview: Annotated[
        bool, typer.Option("--overview", help="Draw nothing, and print each setting's privacy and cost.")
    ] = False,
) -> None:
    """Write a study's tables, figures and report.html again, from its stored results."""
    results = Results(folder)
    if results.missing_cells:
        note(
            f"Warning: the run is unfinished: {results.missing_cells:,} of {results.info['cells']:,} cells are missing."
        )
    if max_loss is None and (by or metric):
        raise InputError("--by and --metric say how to choose the best setting. Add --max-loss PERCENT.")
    if overview:
        print_overview(results)
    if max_loss is not None:
        _print_best(results, required_criterion(results, by, metric), max_loss)
    elif not overview:
        print(f"Report: {write_report(results)}")


def _print_best(results: Results, criterion: Criterion, percent: float) -> None:
    best = best_rows(results, criterion, percent / 100)
    if len(best):
        limit = f"{percent:g}% loss of {criterion.metric_name}"
        print(f"The best settings within a {limit} (engine: {wording.engines(best)}):")
        print_table(settings_table(results, best, criterion), text_columns=2)
        for sentence in none_qualifies(results, criterion, best):
            print(sentence)
    print(*verdict_for_all(results, criterion, percent / 100), sep="\n")
    if criterion.gauge == FACE_VALUE and verdicts_of(results):
        note("This takes the ratings at face value. Add --by attack to rank by what survives the study's attack.")
