"""`preabridge doctor`."""

import typer

from preabridge.cli import options
from preabridge.diagnosis import diagnose

app = typer.Typer()


@app.command("doctor")
def doctor(prea: options.Prea = None) -> None:
    """Say which JVM, PREA and data sets were found, and how to mend what is missing."""
    findings, healthy = diagnose(prea)
    print(findings)
    if not healthy:
        raise typer.Exit(2)
