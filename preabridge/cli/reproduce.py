"""`preabridge reproduce`: the thesis's experiments, and a scorecard of its claims."""

from typing import Annotated, Any

import pandas as pd
import typer

from preabridge import api
from preabridge.cli import studies
from preabridge.cli.options import ENGINE, READING, SOURCE_HELP, among, passed_to
from preabridge.data.load import load

app = typer.Typer()


@app.command("reproduce")
@passed_to(load, READING, "test", "split_file", "user_attributes")
@passed_to(api.reproduce, ENGINE)
@passed_to(api.Study.run, studies.RUNNING)
def reproduce(
    data: Annotated[str, typer.Option("--data", metavar="SOURCE", help=SOURCE_HELP)],
    full: Annotated[bool, typer.Option("--full", help="Run the thesis's whole grid.")] = False,
    **given: Any,
) -> None:
    """Run the thesis's published experiments, and judge its claims."""
    dataset = load(data, **among(given, READING))
    with studies.resumable():
        results = api.reproduce(dataset, full=full, **among(given, ENGINE | studies.RUNNING))
    if results.claims is not None:
        for claim in results.claims.to_dict("records"):
            outcome = "not judged" if pd.isna(claim["holds"]) else "holds" if claim["holds"] else "DIFFERS"
            print(f"{claim['claim']:2} {outcome:10} {claim['thesis']}\n{'':14}ours: {claim['measured']}")
        print()
    studies.print_outcome(results)
