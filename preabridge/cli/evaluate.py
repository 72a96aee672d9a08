"""`preabridge evaluate`: algorithms side by side."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from preabridge.cli.algorithms import Algorithms
from preabridge.cli.console import print_result, printing_to_stderr
from preabridge.cli.options import (
    FITTING,
    MEASURING,
    READING,
    Classpath,
    Source,
    SplitBy,
    among,
    files_read,
    option,
    passed_to,
)
from preabridge.data.load import load
from preabridge.engines.choice import open_engine
from preabridge.engines.rules import rules_for
from preabridge.errors import InputError
from preabridge.evaluation.compare import DEFAULT_ALGORITHMS, compare
from preabridge.evaluation.metrics import METRIC_NAMES
from preabridge.evaluation.tables import FORMATS, check_format, format_comparison
from preabridge.models.choice import recommender, recommenders
from preabridge.models.java import PREFIX as JAVA_PREFIX
from preabridge.support.files import spare_inputs

app = typer.Typer()

COMPARING = {
    "train_ratio": option(float | None, "--train-ratio", "The share of the ratings to train on."),
    "split_by": SplitBy,
    "folds": option(int | None, "--folds", "Cross-validate over this many folds."),
    "baseline": option(str | None, "--baseline", "Test every other algorithm against this one, by user."),
    "predictions": option(Path | None, "--predictions", "Write every prediction to this CSV file."),
    **MEASURING,
    **FITTING,
}
SPLITTING = ("test", "split_file", "train_ratio", "folds")


@app.command("evaluate", epilog=f"Metrics: {', '.join(METRIC_NAMES)}.")
@passed_to(load, READING)
@passed_to(compare, COMPARING)
def evaluate(
    source: Source,
    algorithms: Algorithms = None,
    repeats: Annotated[int, typer.Option("--repeats", help="Run again with other seeds, and average.")] = 1,
    form: Annotated[str | None, typer.Option("--format", metavar="|".join(FORMATS), help="Default: table.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Short for --format json.")] = False,
    classpath: Classpath = None,
    **given: Any,
) -> None:
    """Score algorithms side by side: PREA's, and your own.

    Give at most one of --test, --split-file, --train-ratio and --folds. With none, the data's own split is used, or
    else half of each user's ratings. With no --algorithm, PREA's usual baselines run.
    """
    if len(flags := [f"--{name.replace('_', '-')}" for name in SPLITTING if given[name] is not None]) > 1:
        raise InputError(f"Give only one of {' and '.join(flags)}: each says how to split the data.")
    chosen_format = check_format(form or ("json" if as_json else "table"))
    if as_json and chosen_format != "json":
        raise InputError(f"Give --json or --format {chosen_format}, not both.")
    reading = among(given, READING)
    spare_inputs("--predictions", given["predictions"], files_read(source, given))

    failure = None
    with printing_to_stderr():
        # Before the data, which may take a while to load.
        chosen = recommenders(algorithms or DEFAULT_ALGORITHMS, classpath, rules_for(given["as_prea"], given["engine"]))
        if (given["baseline"] or "").startswith(JAVA_PREFIX):
            given["baseline"] = recommender(given["baseline"], classpath=classpath)
        open_engine(given["engine"], given["prea"])
        progress = sys.stderr.isatty() or given["folds"] is not None or repeats > 1
        data = load(source, **reading)
        try:
            table = compare(data, chosen, repeats=repeats, progress=progress, **among(given, COMPARING))
        except OSError as error:
            if not hasattr(error, "table"):
                raise
            table, failure = error.table, error  # only the predictions were lost
    print_result(format_comparison(table, chosen_format))
    if failure:
        raise failure
