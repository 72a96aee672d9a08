"""`preabridge evaluate`: algorithms side by side."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from preabridge.cli import options
from preabridge.data.load import load
from preabridge.data.splitters import USUAL_SPLITTER
from preabridge.engines.choice import open_engine
from preabridge.errors import InputError
from preabridge.evaluation.compare import DEFAULT_ALGORITHMS, compare
from preabridge.evaluation.metrics import METRICS
from preabridge.evaluation.tables import FORMATS, check_format, format_comparison
from preabridge.files import spare_inputs
from preabridge.models.choice import recommenders

app = typer.Typer()


@app.command("evaluate", epilog=f"Metrics: {', '.join(METRICS)}.")
@options.reads_data()
def evaluate(
    source: options.Source,
    algorithms: options.Algorithms = None,
    train_ratio: Annotated[
        float | None, typer.Option("--train-ratio", help="The share of each user's ratings to train on.")
    ] = None,
    split_by: options.SplitBy = USUAL_SPLITTER,
    folds: Annotated[int | None, typer.Option("--folds", help="Cross-validate over this many folds.")] = None,
    repeats: Annotated[int, typer.Option("--repeats", help="Run again with other seeds, and average.")] = 1,
    baseline: Annotated[
        str | None, typer.Option("--baseline", help="Test every other algorithm against this one, by user.")
    ] = None,
    output_format: Annotated[
        str | None, typer.Option("--format", metavar="|".join(FORMATS), help="Default: table.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Short for --format json.")] = False,
    predictions: Annotated[
        Path | None, typer.Option("--predictions", help="Write every prediction to this CSV file.")
    ] = None,
    seed: options.Seed = 0,
    engine: options.EngineName = "builtin",
    prea: options.Prea = None,
    *,
    reading: options.Reading,
) -> None:
    """Score algorithms side by side: PREA's, and your own.

    Give at most one of --test, --split-file, --train-ratio and --folds. With none, the data's own split is used, or
    else half of each user's ratings. With no --algorithm, PREA's usual baselines run.
    """
    test, split_file = reading.get("test"), reading.get("split_file")
    splitting = {"--test": test, "--split-file": split_file, "--train-ratio": train_ratio, "--folds": folds}
    if len(given := [flag for flag, value in splitting.items() if value is not None]) > 1:
        raise InputError(f"Give only one of {' and '.join(given)}: each says how to split the data.")
    chosen_format = check_format(output_format or ("json" if as_json else "table"))
    if as_json and chosen_format != "json":
        raise InputError(f"Give --json or --format {chosen_format}, not both.")
    spare_inputs("--predictions", predictions, [source, *(file for file in reading.values() if isinstance(file, Path))])

    with _printing_to_stderr():
        # Before the data, which may take a while to load.
        chosen = recommenders(algorithms or DEFAULT_ALGORITHMS)
        open_engine(engine, prea)
        data = load(source, **reading)
        table = compare(
            data,
            chosen,
            folds=folds,
            repeats=repeats,
            train_ratio=train_ratio,
            split_by=split_by,
            baseline=baseline,
            seed=seed,
            engine=engine,
            prea=prea,
            predictions=predictions,
            progress=sys.stderr.isatty() or folds is not None or repeats > 1,
        )
    print(format_comparison(table, chosen_format), end="")


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keep what models print out of the results. Compiled code bypasses Python's stream, hence the descriptor."""
    sys.stdout.flush()
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(results, 1)
        os.close(results)
