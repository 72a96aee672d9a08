"""Choosing an algorithm's parameters on a validation part of the training ratings."""

from __future__ import annotations

import itertools
import math
import os
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from preabridge.data.dataset import Dataset, Split
from preabridge.data.splitters import USUAL_SPLITTER
from preabridge.engines.algorithms import ALGORITHMS, algorithm_named
from preabridge.engines.choice import open_engine
from preabridge.engines.rules import Rules, rules_for
from preabridge.errors import InputError, fraction
from preabridge.evaluation.design import Design
from preabridge.evaluation.protocol import FOR_RANKERS, EvaluationProtocol
from preabridge.evaluation.scoring import score
from preabridge.models.interface import warn_of_cautions
from preabridge.models.named import NamedRecommender
from preabridge.support.parallel import in_threads, job_count
from preabridge.support.parameters import split_text
from preabridge.support.progress import progress_bar
from preabridge.support.seeds import derive

MOST_SETTINGS = 10_000
FOR_PREDICTORS = "rmse"
DETAILS = ("algorithm", "engine", "seconds", "status", "reason", "mended")


@dataclass(frozen=True, eq=False)
class Tuning:
    """What `tune` found.

    Attributes:
        best: The best setting as an algorithm's text, which `fit`, `evaluate` and `compare` take.
        metric: The name of the metric that chose it.
        table: A row for each setting, in the grid's order, with a column for each parameter that was varied. Its
            figures are on the validation ratings, and flatter the best: report those of the test set.
    """

    best: str
    metric: str
    table: pd.DataFrame = field(repr=False)


def tune(
    split: Split | Dataset,
    algorithm: str,
    grid: Mapping[str, Any],
    *,
    metric: str | None = None,
    relevant_from: float | None = None,
    validation: float = 0.2,
    train_ratio: float | None = None,
    split_by: str = USUAL_SPLITTER,
    seed: int = 0,
    as_prea: bool = False,
    engine: str = "builtin",
    prea: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> Tuning:
    """Try every combination of some parameters' values. The test ratings are never looked at.

    Args:
        split: A split, whose training ratings alone are used; or a data set, which is first split as `compare`
            splits it.
        algorithm: A name, with any parameters that stay fixed, as in "regsvd:rounds=100".
        grid: The values to try, by parameter.
        metric: What to choose by. By default "rmse", or "ndcg@10" for an algorithm that only ranks.
        relevant_from: The least rating that is relevant to a list. By default the top quarter of the scale is.
        validation: The share of the training ratings to score on. The rest are fitted.
        train_ratio: For a data set, the share of its ratings that are for training.
        split_by: How to choose the validation ratings, and a data set's test ratings, as `by` in `Dataset.split`.
        seed: The same seed gives the same numbers.
        as_prea: Whether to give PREA's own numbers, bugs included, from its algorithms and its metrics. The engine
            "prea" implies it.
        engine: "builtin", or "prea" for the original.
        prea: Where the original PREA is. By default PREA_HOME says.
        jobs: How many settings to fit at once. By default one for each core.
        progress: Whether to show progress on standard error.

    Returns:
        The result, whose `best` is an algorithm's text and whose `table` has every setting. Of equals, the first wins.

    Raises:
        InputError: If a name or a value cannot be used, or no setting has a result.
        EngineError: If the JVM or PREA fails.

    Example:
        >>> import preabridge as pb
        >>> tuned = pb.tune(pb.load("demo").split(0.8), "userbased", {"k": [1, 40]}, progress=False)
        >>> tuned.best, tuned.table["k"].tolist()
        ('userbased:k=40', [1, 40])
    """
    candidates = _candidates(algorithm, grid, rules_for(as_prea, engine))
    opened, threads = open_engine(engine, prea), job_count(jobs)
    name, protocol = _protocol(metric, relevant_from, candidates[0])
    warn_of_cautions(opened, candidates)
    inner = _validation_split(split, train_ratio, split_by, validation, seed)

    def row(candidate: NamedRecommender, stop: threading.Event) -> dict[str, Any]:
        result = score(inner, candidate, opened, seed, stop, protocol)
        details = {key: getattr(result, key) for key in DETAILS}
        return {key: candidate.algorithm.values[key] for key in grid} | result.metrics | details

    rows = {}
    bar = progress_bar("settings", len(candidates), shown=progress)
    with bar as advance, closing(in_threads(row, candidates, threads)) as finished:
        for found in finished:
            rows[found["algorithm"]] = found
            advance()
    table = pd.DataFrame([rows[one.label] for one in candidates])
    if table[name].isna().all():
        why = table["reason"].iloc[0] or f"{name} is undefined: {protocol.metrics[name].undefined_when}."
        raise InputError(f"No setting has a result on the validation ratings. {why}")
    best = table[name].argmax() if protocol.metrics[name].column.higher_is_better else table[name].argmin()
    return Tuning(candidates[best].algorithm.default_label(), name, table)


def _candidates(algorithm: object, grid: object, rules: Rules) -> list[NamedRecommender]:
    if not isinstance(algorithm, str) or ("=" not in algorithm and ":" in algorithm.strip(": ")):
        raise InputError(
            f"tune takes an algorithm by name: {', '.join(ALGORITHMS)}. "
            "For your own model, give compare one of each setting, on split.training_data()."
        )
    if not isinstance(grid, Mapping) or not grid:
        raise InputError('Give the values to try by parameter, as in {"factors": [5, 10]}, or --vary factors=5,10.')
    name, fixed = split_text(algorithm)
    axes = [list(one) if isinstance(one, Iterable) and not isinstance(one, str) else [one] for one in grid.values()]
    for key, values in zip(grid, axes, strict=True):
        if key in fixed:
            raise InputError(f"{key} is both fixed in {algorithm!r} and varied.")
        if not values:
            raise InputError(f"Give at least one value of {key}.")
    if (size := math.prod(map(len, axes))) > MOST_SETTINGS:
        raise InputError(f"This grid has {size:,} settings, and the limit is {MOST_SETTINGS:,}.")
    varied = (dict(zip(grid, values, strict=True)) for values in itertools.product(*axes))
    # None stands for a parameter's default, which for default_vote has no other spelling.
    settings = (
        algorithm_named(name, fixed | {key: value for key, value in one.items() if value is not None}, rules)
        for one in varied
    )
    return list({one.label: NamedRecommender(one, one.label) for one in settings}.values())


def _protocol(
    metric: str | None, relevant_from: float | None, candidate: NamedRecommender
) -> tuple[str, EvaluationProtocol]:
    usual = FOR_PREDICTORS if candidate.predicts_ratings else FOR_RANKERS
    protocol = EvaluationProtocol.of(
        usual if metric is None else metric, relevant_from, [candidate], rules=candidate.algorithm.rules
    )
    if len(protocol.names) > 1:
        raise InputError("tune chooses by one metric.")
    if protocol.needs_predictions and not candidate.predicts_ratings:
        raise InputError(f"{candidate.algorithm.name} predicts no ratings. Use a metric of lists, such as {usual}.")
    return protocol.names[0], protocol


def _validation_split(given: object, train_ratio: float | None, split_by: str, share: float, seed: int) -> Split:
    if fraction("validation", share) in (0, 1):
        raise InputError(f"validation must be between 0 and 1, such as 0.2, not {share:g}.")
    has_test = not isinstance(given, Dataset) or (given.given_test is not None and train_ratio is None)
    outer, *others = Design.of(given, None, None, train_ratio, USUAL_SPLITTER if has_test else split_by, seed)
    if others:
        raise InputError("tune takes one split, since the training ratings of one are the test ratings of another.")
    # By its name alone, as a date that cut off the test set would leave nothing to validate on.
    return outer.split.training_data().split(1 - share, derive(seed, "validation"), by=split_text(split_by)[0])
