"""`preabridge run`: a sweep, from flags or a study file."""

from pathlib import Path
from typing import Annotated

import typer

from preabridge.api import ARGUMENTS, Study
from preabridge.cli import options, perturbing, studies
from preabridge.cli.perturbing import option
from preabridge.data.splitters import USUAL_SPLITTER
from preabridge.errors import InputError
from preabridge.privacy.attacks import ATTACKS
from preabridge.study.study_file import study_arguments

app = typer.Typer()

RATES = "rho", "sigma", "percentage"
ATTACK_HELP = ", or ".join(attack.usage for attack in ATTACKS.values())


@app.command("run")
@options.reads_data()
def run(
    context: typer.Context,
    study_file: Annotated[Path | None, typer.Argument(metavar="STUDY.toml", help="Flags override its keys.")] = None,
    data: Annotated[str | None, typer.Option("--data", metavar="SOURCE", help=options.SOURCE_HELP)] = None,
    out: studies.Out = Path("out"),
    algorithms: options.Algorithms = None,
    mechanisms: Annotated[list[str] | None, option("--mechanism", f"May repeat. {perturbing.MECHANISM_HELP}")] = None,
    suppress_by: Annotated[list[str] | None, option("--suppress-by", f"May repeat. {perturbing.SELECTOR_HELP}")] = None,
    forge_by: Annotated[list[str] | None, option("--forge-by", "May repeat. The same selectors.")] = None,
    forged_values: Annotated[
        list[str] | None, option("--forged-values", f"May repeat. {perturbing.VALUES_HELP}")
    ] = None,
    rho: Annotated[list[str] | None, option("--rho", "Forgery rates, as in 0.1,0.3. Default: 0, 0.1 ... 1.")] = None,
    sigma: Annotated[list[str] | None, option("--sigma", "Suppression rates, likewise. 0 is always run.")] = None,
    percentage: Annotated[
        list[str] | None, option("--percentage", "Fractions of users who perturb. Default: 1.")
    ] = None,
    rank_on: perturbing.RankOn = "all",
    target: perturbing.Target = "population",
    attacks: Annotated[list[str] | None, option("--attack", f"May repeat: {ATTACK_HELP}.")] = None,
    train_ratio: perturbing.TrainRatio = None,
    split_by: options.SplitBy = USUAL_SPLITTER,
    repeats: Annotated[int, typer.Option("--repeats", help="Each has a new split.")] = 3,
    seed: options.Seed = 0,
    keep_files: Annotated[bool, typer.Option("--keep-files", help="Write each cell's ARFF and split file.")] = False,
    jobs: studies.Jobs = None,
    scheduler: studies.Scheduler = None,
    verify: studies.Verify = 0,
    engine: options.EngineName = "builtin",
    prea: options.Prea = None,
    *,
    reading: options.Reading,
) -> None:
    """Sweep mechanisms and rates, and report what privacy costs."""
    flags = options.typed(context, ARGUMENTS)
    flags |= {name: _rates(name, flags[name]) for name in RATES if name in flags}
    study = Study(**study_arguments(study_file, flags | reading, ARGUMENTS))
    with studies.resumable():
        results = study.run(out, jobs=jobs, scheduler=scheduler, verify=verify)
    studies.print_outcome(results)


def _rates(name: str, lists: list[str]) -> list[float]:
    text = ",".join(lists)
    try:
        return [float(rate) for rate in text.split(",") if rate.strip()]
    except ValueError:
        raise InputError(
            f"--{name} takes fractions from 0 to 1 with commas between, as in 0.1,0.3, not {text!r}."
        ) from None
