"""`preabridge doctor`."""

from typing import Any

import typer

from preabridge import diagnosis
from preabridge.cli import options

app = typer.Typer()


@app.command("doctor")
@options.passed_to(diagnosis.doctor, options.ENGINE, "seed", "engine")
def doctor(**given: Any) -> None:
    """Say which JVM, PREA and data sets were found, and how to mend what is missing."""
    if not diagnosis.doctor(**given):
        raise typer.Exit(2)
