"""Scoring recommenders side by side, on one split or over folds and repeats."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from preabridge.data.dataset import Dataset, Split
from preabridge.data.splitters import USUAL_SPLITTER
from preabridge.engines import jvm
from preabridge.engines.algorithms import ALGORITHMS
from preabridge.engines.choice import open_engine
from preabridge.engines.rules import Rules, rules_for
from preabridge.errors import InputError, MissingFileError, unknown_name
from preabridge.evaluation.design import Design, Trial
from preabridge.evaluation.protocol import EvaluationProtocol, MetricNames
from preabridge.evaluation.scoring import Score, score
from preabridge.evaluation.serving import SERVER
from preabridge.evaluation.summary import Tally, summarise
from preabridge.models.choice import recommenders
from preabridge.models.interface import Recommender, warn_of_cautions
from preabridge.support.files import written_whole
from preabridge.support.paths import expanded
from preabridge.support.progress import progress_bar
from preabridge.tabular.spreadsheet import csv_text

DEFAULT_ALGORITHMS = ("avg", "useravg", "itemavg", "userbased", "itembased", "slopeone", "regsvd", "nmf", "pmf")


def evaluate(
    split: Split | Dataset,
    algorithm: object,
    *,
    metrics: MetricNames = None,
    relevant_from: float | None = None,
    serve: str = SERVER,
    seed: int = 0,
    as_prea: bool = False,
    engine: str = "builtin",
    prea: str | os.PathLike[str] | None = None,
) -> Score:
    """Score one algorithm on one split.

    Args:
        split: A split, or a data set, which is split as `data.split(seed=seed)` does.
        algorithm: One of PREA's codes, such as "userbased:k=20", or your own model: a class or an object with
            `fit(train)` and `predict(users, items)`, or its name as "module:Class".
        metrics: Their names, such as "rmse" and "ndcg@10". By default PREA's eight, and "ndcg@10" too where an
            algorithm only ranks.
        relevant_from: The least test rating that is relevant to a list. By default the top quarter of the scale is.
        serve: Who makes the lists: the "server", from what a user published, or the user's device ("local"), which
            applies the model to their real ratings. Predictions, and so RMSE, are always the server's.
        seed: The same seed gives the same numbers.
        as_prea: Whether to give PREA's own numbers, bugs included, from its algorithms and its metrics. The engine
            "prea" implies it.
        engine: "builtin", or "prea" for the original.
        prea: Where the original PREA is. By default PREA_HOME says.

    Returns:
        The score. Each metric is an attribute, such as `rmse`; `predictions` is a DataFrame; and `status` is
        "undefined", with a `reason`, where the algorithm has no result on these ratings.

    Raises:
        InputError: If a name or a value cannot be used, or the engine lacks the algorithm.
        EngineError: If the JVM, PREA or your model fails.

    Example:
        >>> import preabridge as pb
        >>> split = pb.load("demo").split(0.8, seed=1)
        >>> pb.evaluate(split, "userbased:k=20").rmse < pb.evaluate(split, "avg").rmse
        True
    """
    design, rules = Design.of(split, None, None, None, USUAL_SPLITTER, seed), rules_for(as_prea, engine)
    chosen = recommenders(algorithm, rules=rules)
    if len(design) > 1 or len(chosen) > 1:
        raise InputError("evaluate scores one algorithm on one split. For several of either, use compare.")
    opened = open_engine(engine, prea)
    protocol = EvaluationProtocol.of(metrics, relevant_from, chosen, serve, rules)
    warn_of_cautions(opened, chosen)
    (trial,) = design
    jvm.start()
    return score(trial.split, chosen[0], opened, trial.seed, protocol=protocol)


def compare(
    data: Split | Iterable[Split] | Dataset,
    algorithms: object = DEFAULT_ALGORITHMS,
    *,
    folds: int | None = None,
    repeats: int | None = None,
    train_ratio: float | None = None,
    split_by: str = USUAL_SPLITTER,
    metrics: MetricNames = None,
    relevant_from: float | None = None,
    serve: str = SERVER,
    baseline: object = None,
    seed: int = 0,
    as_prea: bool = False,
    engine: str = "builtin",
    prea: str | os.PathLike[str] | None = None,
    predictions: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Score algorithms side by side, on the same splits. Kendall and Spearman are distances: 0 is best.

    Args:
        data: A data set, a split, or several splits of the same users. With neither `folds` nor `train_ratio`, a
            data set is split as `data.split` does.
        algorithms: PREA's codes and your own models, as `evaluate` takes them, in a list or in a dict by label.
        folds: Cross-validate over this many folds.
        repeats: Run this many times, each with another seed. By default once.
        train_ratio: The share of the ratings to train on.
        split_by: How to choose them, as `by` in `Dataset.split`.
        metrics: Their names, such as "rmse" and "ndcg@10". By default PREA's eight, and "ndcg@10" too where an
            algorithm only ranks.
        relevant_from: The least test rating that is relevant to a list. By default the top quarter of the scale is.
        serve: Who makes the lists: the "server", from what a user published, or the user's device ("local"), which
            applies the model to their real ratings. Predictions, and so RMSE, are always the server's.
        baseline: An algorithm, or a label, against which each of the others gets a paired t-test by user.
        seed: The same seed gives the same numbers.
        as_prea: Whether to give PREA's own numbers, bugs included, from its algorithms and its metrics. The engine
            "prea" implies it.
        engine: "builtin", or "prea" for the original.
        prea: Where the original PREA is. By default PREA_HOME says.
        predictions: A CSV file to write every prediction to.
        progress: Whether to show progress on standard error.

    Returns:
        A row for each algorithm, which `format_comparison` can print. Over several splits the metrics are means,
        and columns that end in `_low` and `_high` hold their intervals. A baseline adds columns that end in
        `_difference`, `_p` and `_p_holm`.

    Raises:
        InputError: If a name or a value cannot be used, or the engine lacks an algorithm.
        EngineError: If the JVM, PREA or your model fails.
        OSError: If writing the predictions fails. The comparison is finished first, and is the error's `table`.

    Example:
        >>> import preabridge as pb
        >>> table = pb.compare(pb.load("demo"), ["avg", "slopeone"], folds=3, baseline="avg")
        >>> table.sort_values("rmse")["algorithm"].tolist()
        ['slopeone', 'avg']
    """
    design, rules = Design.of(data, folds, repeats, train_ratio, split_by, seed), rules_for(as_prea, engine)
    chosen, baseline_label = _with_baseline(recommenders(algorithms, rules=rules), baseline, rules)
    opened = open_engine(engine, prea)
    protocol = EvaluationProtocol.of(metrics, relevant_from, chosen, serve, rules)
    warn_of_cautions(opened, chosen)
    tallies = {one.label: Tally(one, opened, len(design.data.user_ids)) for one in chosen}
    if predictions is not None and not any(one.predicts_ratings for one in chosen):
        raise InputError("These algorithms only rank, so there are no predictions to write.")
    bar = progress_bar("fits", len(design) * len(chosen), shown=progress)
    with ExitStack() as writing, bar as advance:
        record = writing.enter_context(_predictions_file(predictions))
        jvm.start()  # now, so that its start-up is not in the first algorithm's seconds
        for trial in design:
            by_user = {}
            for recommender in chosen:
                result = score(trial.split, recommender, opened, trial.seed, protocol=protocol)
                tallies[result.algorithm].add(result)
                if recommender.predicts_ratings:
                    record(trial, result)
                by_user[result.algorithm] = result.by_user
                advance()
            if baseline_label is not None:
                for label, values in by_user.items():
                    tallies[label].add_gaps(values, by_user[baseline_label])
        table = summarise(list(tallies.values()), design, tallies.get(baseline_label or ""), protocol)
        try:
            writing.close()
        except OSError as error:
            vars(error)["table"] = table
            raise
    return table


def _with_baseline(chosen: list[Recommender], baseline: object, rules: Rules) -> tuple[list[Recommender], str | None]:
    """The baseline's label. A baseline that is not among the algorithms joins them, first."""
    if baseline is None:
        return chosen, None
    labels = [one.label for one in chosen]
    if isinstance(baseline, str) and baseline in labels:
        label = baseline
    else:
        if isinstance(baseline, str) and ":" not in baseline and baseline.strip().lower() not in ALGORITHMS:
            raise unknown_name("baseline", baseline, [*labels, *ALGORITHMS])
        wanted, *others = recommenders(baseline, rules=rules)
        if others:
            raise InputError("Give one baseline, not several.")
        match = next((one for one in chosen if one.identity == wanted.identity), None)
        if match is None:
            if wanted.label in labels:
                wanted = replace(wanted, label=f"{wanted.label} (baseline)")
            chosen = recommenders([wanted, *chosen])
        label = (match or wanted).label
    if len(chosen) < 2:
        raise InputError(f"There is nothing to test against the baseline {label}. Add another algorithm.")
    return chosen, label


@contextmanager
def _predictions_file(given: str | os.PathLike[str] | None) -> Iterator[Callable[[Trial, Score], None]]:
    """Yields a function that appends a score's predictions. The file appears whole, or not at all.

    A write that fails is raised only at the end, so that it costs no results.
    """
    if given is None:
        yield lambda trial, result: None
        return
    path = expanded(given).resolve()
    if not path.parent.is_dir():
        raise MissingFileError(f"The predictions cannot be written: there is no folder {Path(given).parent}.")
    if path.exists() and not path.is_file():
        raise InputError(f"The predictions need a file's name, such as predictions.csv; {given} is not a file.")
    failures: list[OSError] = []
    with written_whole(path) as (draft,), draft.open("w", encoding="utf-8", newline="") as file:

        def record(trial: Trial, result: Score) -> None:
            rows = result.predictions.assign(algorithm=result.algorithm, engine=result.engine)
            text = csv_text(rows.assign(repeat=trial.repeat, fold=trial.fold, mended=result.mended))
            try:
                file.write(text.partition("\n")[2] if file.tell() else text)
            except OSError as error:
                failures.append(error)

        yield record
        if failures:
            raise failures[0]
