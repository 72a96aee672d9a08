"""Scoring one recommender on one split: the one place that judges whether a result stands."""

import math
import time
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pandas as pd

from preabridge.arrays import Floats
from preabridge.data.dataset import Split
from preabridge.engines.choice import Engine
from preabridge.engines.interface import Stop, Undefined
from preabridge.evaluation.metrics import METRICS, measure
from preabridge.models.interface import Recommender
from preabridge.seeds import derive


@dataclass(frozen=True, eq=False)
class Score:
    """One recommender's result on one split, as `evaluate` gives it.

    Each metric is an attribute, such as `score.rmse`. Kendall and Spearman are distances: 0 is best.

    Attributes:
        algorithm: The recommender's label.
        engine: "builtin", "prea", or "python" for your own model.
        metrics: Every metric by name. All are NaN where `status` is "undefined".
        seconds: The time that it took to fit, predict and measure.
        status: "ok", or "undefined" where the algorithm has no result on these ratings.
        reason: Why the result is undefined.
        fallbacks: How many predictions had no evidence behind them, or None where the engine cannot tell.
        rounds: The rounds of training, or None for an algorithm that has none.
        notes: Whatever else a reader of these numbers should know.
    """

    algorithm: str
    engine: str
    split: Split = field(repr=False)
    predicted: Floats = field(repr=False)
    by_user: Floats = field(repr=False)  # metrics x users
    metrics: dict[str, float] = field(repr=False)
    seconds: float = 0.0
    fit_seconds: float = 0.0
    status: str = "ok"
    reason: str = ""
    fallbacks: int | None = None
    rounds: int | None = None
    notes: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> float:
        if name not in METRICS:
            raise AttributeError(f"'Score' object has no attribute {name!r}")
        return self.metrics[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.metrics]

    def __repr__(self) -> str:
        algorithm, engine, *details = (one.name for one in fields(self) if one.repr)
        shown = (f"{name}={getattr(self, name)!r}" for name in (algorithm, engine, *self.metrics, *details))
        return f"Score({', '.join(shown)})"

    @property
    def predictions(self) -> pd.DataFrame:
        """The test ratings, each with its prediction."""
        return self.split.test.assign(prediction=self.predicted)

    @property
    def cold_predictions(self) -> int:
        """How many predictions were for users who have no training rating."""
        return int(self.split.test_matrix.user_counts[self.split.train_matrix.user_counts == 0].sum())

    @property
    def tested_users(self) -> int:
        """How many users have a test rating."""
        return int(np.count_nonzero(self.split.test_matrix.user_counts))


def score(split: Split, recommender: Recommender, engine: Engine, seed: int, stop: Stop = None) -> Score:
    """Fit, predict and measure. An undefined result is returned as such; a failure raises."""
    started, test = time.perf_counter(), split.test_matrix
    subject = recommender.label, recommender.engine_name(engine), split
    try:
        with recommender.turn():
            model = recommender.fit(split, engine, derive(seed, "model"), stop)
            found = model.predict(test, stop)
        _require_finite(found.values, split)
    except Undefined as cause:
        nothing = np.full(len(test), np.nan), np.full((len(METRICS), test.shape[0]), np.nan)
        result = Score(*subject, *nothing, dict.fromkeys(METRICS, math.nan), status="undefined", reason=str(cause))
        return replace(result, seconds=time.perf_counter() - started)
    ours, by_user = measure(test, found.values, split.data.scale, stop)
    # The original's own figures stand where it has them, so that verifying checks our metrics too.
    metrics = {name: found.by_getter.get(METRICS[name].getter, value) for name, value in ours.items()}
    result = Score(*subject, found.values, by_user, metrics, time.perf_counter() - started, model.fit_seconds)
    return replace(result, fallbacks=found.fallbacks, rounds=model.rounds, notes=found.notes)


def _require_finite(predictions: Floats, split: Split) -> None:
    # PREA's ranking metrics look plausible even when the predictions are NaN.
    if bad := np.count_nonzero(~np.isfinite(predictions)):
        cause = "the training set is empty" if len(split.train_matrix) == 0 else "training diverged"
        raise Undefined(f"{bad:,} of {len(predictions):,} predictions are not finite: {cause}.")
