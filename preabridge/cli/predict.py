"""`preabridge predict`: a saved model's predictions for a file of pairs."""

from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from preabridge.cli.console import print_result
from preabridge.cli.options import passed_to
from preabridge.cli.querying import OPENING, Clamp, ModelFile
from preabridge.data.readers.pairs import read_pairs
from preabridge.models.fitting import load_model
from preabridge.tabular.spreadsheet import csv_text

app = typer.Typer()


@app.command("predict")
@passed_to(load_model, OPENING)
def predict(
    model: ModelFile,
    pairs: Annotated[Path, typer.Argument(metavar="PAIRS", help="A file with a user and an item on each line.")],
    clamp: Clamp = False,
    fallback: Annotated[bool, typer.Option("--fallback", help="Answer from the mean where an id is unknown.")] = False,
    encoding: Annotated[str | None, typer.Option("--encoding", help="Of PAIRS, if not UTF-8.")] = None,
    **given: Any,
) -> None:
    """Predict ratings with a saved model. The CSV goes to standard output, in the order of PAIRS."""
    users, items = read_pairs(pairs, encoding)
    values = load_model(model, **given).predict(users, items, clamp=clamp, fallback=fallback)
    print_result(csv_text(pd.DataFrame({"user": users, "item": items, "prediction": values})))
