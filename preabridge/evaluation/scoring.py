"""Scoring one recommender on one split: the one place that maps scales and judges whether a result stands."""

import math
import threading
import time
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.data.dataset import Split
from preabridge.data.scale import Scale
from preabridge.engines.algorithms import RATING_PARAMETERS, Algorithm
from preabridge.engines.interface import METRICS, Engine, Outcome, Problem, Undefined
from preabridge.engines.metrics import measure
from preabridge.models.own import OwnModel
from preabridge.seeds import derive

Recommender = Algorithm | OwnModel

OWN_MODEL_ENGINE = "python"
MAPPED_SCALE = Scale(1.0, 5.0)

_problems: WeakKeyDictionary[Split, Problem] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Score:
    """PREA's eight metrics for one recommender. Kendall and Spearman are distances: 0 is best.

    Where `status` is "undefined", every metric is NaN and `reason` says why.
    """

    algorithm: str
    engine: str
    split: Split = field(repr=False)
    predicted: Floats = field(repr=False)
    mae: float = math.nan
    rmse: float = math.nan
    asymm: float = math.nan
    hlu: float = math.nan
    ndcg: float = math.nan
    kendall: float = math.nan
    spearman: float = math.nan
    avgp: float = math.nan
    seconds: float = 0.0
    fit_seconds: float = 0.0
    status: str = "ok"
    reason: str = ""
    fallbacks: int | None = None
    rounds: int | None = None
    notes: tuple[str, ...] = ()

    @property
    def metrics(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in METRICS}

    @property
    def predictions(self) -> pd.DataFrame:
        """The test ratings, each with its prediction."""
        return self.split.test.assign(prediction=self.predicted)

    @property
    def cold_predictions(self) -> int:
        """Predictions for users who have no training rating."""
        return int(self.split.test_matrix.user_counts[self.split.train_matrix.user_counts == 0].sum())

    @property
    def tested_users(self) -> int:
        return int(np.count_nonzero(self.split.test_matrix.user_counts))


def engine_name(recommender: Recommender, engine: Engine) -> str:
    return OWN_MODEL_ENGINE if isinstance(recommender, OwnModel) else engine.name


def score(
    split: Split, recommender: Recommender, engine: Engine, seed: int, stop: threading.Event | None = None
) -> Score:
    """Fit, predict and measure. An undefined result is returned as such; a failure raises."""
    started = time.perf_counter()
    result = Score(recommender.label, engine_name(recommender, engine), split, np.full(len(split.test_matrix), np.nan))
    try:
        if isinstance(recommender, OwnModel):
            outcome = recommender.run(split, derive(seed, "model"))
        else:
            outcome = _run_engine(split, recommender, engine, derive(seed, "model"), stop)
        _require_finite(outcome.predictions, split)
    except Undefined as cause:
        return replace(result, status="undefined", reason=str(cause), seconds=time.perf_counter() - started)
    metrics = outcome.metrics
    if len(metrics) < len(METRICS):
        metrics = measure(split.test_matrix, outcome.predictions, split.data.scale, stop) | metrics
    return replace(
        result,
        **metrics,  # type: ignore[arg-type]
        predicted=outcome.predictions,
        seconds=time.perf_counter() - started,
        fit_seconds=outcome.fit_seconds,
        fallbacks=outcome.fallbacks,
        rounds=outcome.rounds,
        notes=outcome.notes,
    )


def _require_finite(predictions: Floats, split: Split) -> None:
    # PREA's ranking metrics look plausible even when the predictions are NaN.
    if bad := np.count_nonzero(~np.isfinite(predictions)):
        cause = "the training set is empty" if len(split.train_matrix) == 0 else "training diverged"
        raise Undefined(f"{bad:,} of {len(predictions):,} predictions are not finite: {cause}.")


def _rescale(values: Floats, source: Scale, target: Scale) -> Floats:
    share = (values - source.minimum) / (source.maximum - source.minimum)
    return target.minimum + share * (target.maximum - target.minimum)


def _problem(split: Split) -> Problem:
    """Kept while the split lives, so that an engine can reuse what it prepared for it."""
    if split not in _problems:
        scale, train, test = split.data.scale, split.train_matrix, split.test_matrix
        if not scale.is_positive_whole:
            train, test = (part.with_values(_rescale(part.values, scale, MAPPED_SCALE)) for part in (train, test))
            scale = MAPPED_SCALE
        _problems[split] = Problem(train, test, int(scale.minimum), int(scale.maximum))
    return _problems[split]


def _run_engine(split: Split, algorithm: Algorithm, engine: Engine, seed: int, stop: threading.Event | None) -> Outcome:
    scale = split.data.scale
    if scale.is_positive_whole:
        return engine.run(_problem(split), algorithm, seed, stop)
    mapped = {
        name: float(_rescale(np.array(value), scale, MAPPED_SCALE))
        for name, value in algorithm.parameters.items()
        if name in RATING_PARAMETERS and value is not None
    }
    outcome = engine.run(_problem(split), Algorithm(algorithm.name, {**algorithm.parameters, **mapped}), seed, stop)
    note = f"Ratings were mapped from {scale} onto {MAPPED_SCALE}; predictions were mapped back and scored on {scale}."
    return replace(
        outcome,
        predictions=_rescale(outcome.predictions, MAPPED_SCALE, scale),
        metrics={},
        notes=(*outcome.notes, note),
    )
