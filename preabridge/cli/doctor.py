"""`preabridge doctor`."""

import typer

from preabridge import diagnosis
from preabridge.cli import options

app = typer.Typer()


@app.command("doctor")
def doctor(prea: options.Prea = None) -> None:
    """Say which JVM, PREA and data sets were found, and how to mend what is missing."""
    if not diagnosis.doctor(prea):
        raise typer.Exit(2)
