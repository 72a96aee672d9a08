"""`preabridge prea`: PREA's own flags and table."""

from typing import Any

import typer

from preabridge.cli.options import ENGINE, passed_to
from preabridge.evaluation.prea_table import prea_table

app = typer.Typer()


@app.command(
    "prea",
    options_metavar="[-f NAME] [-s MODE VALUE] [-a ALGORITHM PARAMETER...] [OPTIONS]",
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
@passed_to(prea_table, ENGINE)
def prea_command(context: typer.Context, **given: Any) -> None:
    """Take PREA's own flags and print its table, so that scripts written for it keep working.

    -f NAME reads NAME.arff (default: movieLens_100K).

    -s simple TEST_SHARE, -s pred SPLIT_FILE or -s kcv FOLDS splits it (default: simple 0.2).

    -a takes an algorithm and its parameters in PREA's order, as in -a userbased 50 cosine. Without it, all run.
    """
    for line in prea_table(context.args, **given):
        print(line, flush=True)
