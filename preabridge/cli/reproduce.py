"""`preabridge reproduce`: the thesis's experiments, and a scorecard of its claims."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from preabridge import api
from preabridge.cli import options, studies
from preabridge.data.load import load

app = typer.Typer()


@app.command("reproduce")
@options.reads_data("test", "split_file", "user_attributes")
def reproduce(
    data: Annotated[str, typer.Option("--data", metavar="SOURCE", help=options.SOURCE_HELP)],
    out: studies.Out = Path("out"),
    full: Annotated[bool, typer.Option("--full", help="Run the thesis's whole grid.")] = False,
    seed: options.Seed = 0,
    jobs: studies.Jobs = None,
    scheduler: studies.Scheduler = None,
    verify: studies.Verify = 0,
    engine: options.EngineName = "builtin",
    prea: options.Prea = None,
    *,
    reading: options.Reading,
) -> None:
    """Run the thesis's published experiments, and judge its claims."""
    dataset = load(data, **reading)
    with studies.resumable():
        results = api.reproduce(
            dataset, out, full=full, seed=seed, engine=engine, prea=prea, jobs=jobs, scheduler=scheduler, verify=verify
        )
    if results.claims is not None:
        for claim in results.claims.to_dict("records"):
            outcome = "not judged" if pd.isna(claim["holds"]) else "holds" if claim["holds"] else "DIFFERS"
            print(f"{claim['claim']:2} {outcome:10} {claim['thesis']}\n{'':14}ours: {claim['measured']}")
        print()
    studies.print_outcome(results)
