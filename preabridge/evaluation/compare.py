"""Scoring recommenders side by side, on one split or over folds and repeats."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from preabridge.data.dataset import Dataset, Split
from preabridge.engines import jvm
from preabridge.engines.algorithms import ALGORITHMS, Algorithm
from preabridge.engines.choice import open_engine
from preabridge.engines.interface import Engine
from preabridge.errors import InputError, MissingFileError, unknown_name
from preabridge.evaluation.design import Design, Trial
from preabridge.evaluation.scoring import Recommender, Score, score
from preabridge.evaluation.summary import Tally, by_user, summarise
from preabridge.models.choice import recommenders
from preabridge.models.own import OwnModel
from preabridge.progress import no_progress, progress_bar
from preabridge.tabular.spreadsheet import csv_text

DEFAULT_ALGORITHMS = ("avg", "useravg", "itemavg", "userbased", "itembased", "slopeone", "regsvd", "nmf", "pmf")


def evaluate(
    split: Split | Dataset,
    algorithm: object,
    *,
    seed: int = 0,
    engine: str = "builtin",
    prea: str | os.PathLike[str] | None = None,
) -> Score:
    """Score one algorithm on one split: a PREA code such as "userbased:k=20", or your own model.

    A data set is split as `data.split(seed=seed)` does.
    """
    design, chosen = Design.of(split, None, None, None, seed), recommenders(algorithm)
    if len(design) > 1 or len(chosen) > 1:
        raise InputError("evaluate scores one algorithm on one split. For several of either, use compare.")
    opened = open_engine(engine, prea)
    _check(opened, chosen)
    (trial,) = design
    jvm.start()
    return score(trial.split, chosen[0], opened, trial.seed)


def compare(
    data: Split | Iterable[Split] | Dataset,
    algorithms: object = DEFAULT_ALGORITHMS,
    *,
    folds: int | None = None,
    repeats: int | None = None,
    train_ratio: float | None = None,
    baseline: object = None,
    seed: int = 0,
    engine: str = "builtin",
    prea: str | os.PathLike[str] | None = None,
    predictions: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Score algorithms on the same splits, and give one row for each. Kendall and Spearman are distances.

    `algorithms` are PREA codes and your own models, in a list or in a dict by label. A data set is split into
    `folds`, or by `train_ratio`, or else as `data.split` does. Over several splits or `repeats` the metrics are
    means, with `_low` and `_high` columns. A `baseline` adds a paired test by user: `_difference`, `_p` and
    `_p_holm`. `predictions` names a CSV file to write them all to.
    """
    design = Design.of(data, folds, repeats, train_ratio, seed)
    chosen, baseline_label = _with_baseline(recommenders(algorithms), baseline)
    opened = open_engine(engine, prea)
    cautions = _check(opened, chosen)
    tallies = {one.label: Tally(one.label, len(design.data.user_ids), cautions[one.label]) for one in chosen}
    with _predictions_file(predictions) as record, (progress_bar if progress else no_progress)("fits") as advance:
        advance(0, len(design) * len(chosen))
        jvm.start()  # now, so that its start-up is not in the first algorithm's seconds
        for number, trial in enumerate(design):
            user_values = {}
            for position, recommender in enumerate(chosen, 1):
                result = score(trial.split, recommender, opened, trial.seed)
                tallies[result.algorithm].add(result)
                record(trial, result)
                if baseline_label is not None:
                    user_values[result.algorithm] = by_user(result)
                advance(number * len(chosen) + position, len(design) * len(chosen))
            if baseline_label is not None:
                for label, values in user_values.items():
                    tallies[label].add_gaps(values, user_values[baseline_label])
    details = {opened.name: ", ".join(f"{key} {value}" for key, value in opened.identity().items())}
    return summarise(list(tallies.values()), design, tallies.get(baseline_label or ""), details)


def _check(engine: Engine, chosen: list[Recommender]) -> dict[str, list[str]]:
    cautions = {one.label: engine.check(one) if isinstance(one, Algorithm) else [] for one in chosen}
    for caution in dict.fromkeys(text for texts in cautions.values() for text in texts):
        warnings.warn(caution, stacklevel=3)
    return cautions


def _with_baseline(chosen: list[Recommender], baseline: object) -> tuple[list[Recommender], str | None]:
    """The baseline's label. A baseline that is not among the algorithms joins them, first."""
    if baseline is None:
        return chosen, None
    labels = [one.label for one in chosen]
    if isinstance(baseline, str) and baseline in labels:
        label = baseline
    else:
        if isinstance(baseline, str) and ":" not in baseline and baseline.strip().lower() not in ALGORITHMS:
            raise unknown_name("baseline", baseline, [*labels, *ALGORITHMS])
        wanted, *others = recommenders(baseline)
        if others:
            raise InputError("Give one baseline, not several.")
        match = next((one for one in chosen if _is_same(one, wanted)), None)
        if match is None:
            if isinstance(wanted, OwnModel) and wanted.label in labels:
                wanted = wanted.labelled(f"{wanted.label} (baseline)")
            chosen = recommenders([wanted, *chosen])
        label = (match or wanted).label
    if len(chosen) < 2:
        raise InputError(f"There is nothing to test against the baseline {label}. Add another algorithm.")
    return chosen, label


def _is_same(one: Recommender, other: Recommender) -> bool:
    if isinstance(one, Algorithm) and isinstance(other, Algorithm):
        return (one.name, one.parameters) == (other.name, other.parameters)
    return isinstance(one, OwnModel) and isinstance(other, OwnModel) and one.identity() == other.identity()


@contextmanager
def _predictions_file(given: str | os.PathLike[str] | None) -> Iterator[Callable[[Trial, Score], None]]:
    """Yields a function that appends a score's predictions. The file appears whole, or not at all."""
    if given is None:
        yield lambda trial, result: None
        return
    path = Path(given).expanduser().resolve()
    if not path.parent.is_dir():
        raise MissingFileError(f"The predictions cannot be written: there is no folder {Path(given).parent}.")
    if path.exists() and not path.is_file():
        raise InputError(f"The predictions need a file's name, such as predictions.csv; {given} is not a file.")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:

            def record(trial: Trial, result: Score) -> None:
                rows = result.predictions.assign(
                    algorithm=result.algorithm, engine=result.engine, repeat=trial.repeat, fold=trial.fold
                )
                text = csv_text(rows)
                file.write(text.partition("\n")[2] if file.tell() else text)

            yield record
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
