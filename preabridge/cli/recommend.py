"""`preabridge recommend`: a saved model's lists."""

from typing import Annotated, Any

import typer

from preabridge.cli.console import print_result
from preabridge.cli.options import passed_to
from preabridge.cli.querying import OPENING, Clamp, ModelFile
from preabridge.models.fitting import load_model
from preabridge.tabular.spreadsheet import csv_text

app = typer.Typer()


@app.command("recommend")
@passed_to(load_model, OPENING)
def recommend(
    model: ModelFile,
    users: Annotated[list[str] | None, typer.Option("--user", help="May repeat. Default: everybody.")] = None,
    length: Annotated[int, typer.Option("-n", help="The length of each list.")] = 10,
    clamp: Clamp = False,
    fallback: Annotated[bool, typer.Option("--fallback", help="Give an unknown user the most rated items.")] = False,
    **given: Any,
) -> None:
    """List each user's best items with a saved model. The CSV goes to standard output."""
    lists = load_model(model, **given).recommend(users or None, length, clamp=clamp, fallback=fallback)
    print_result(csv_text(lists))
