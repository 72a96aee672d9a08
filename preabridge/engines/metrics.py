"""PREA's eight metrics, on any rating scale. docs/metrics.md defines them."""

import math
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.engines import jvm
from preabridge.engines.java_arrays import Prepared, engine_class, from_java, java_rows, to_java
from preabridge.errors import InputError

HLU_ITEMS = 10

_test_sets: Prepared[Matrix] = Prepared()


@dataclass(frozen=True)
class _ByUser:
    """The arrays of Java's `Metrics`."""

    absolute_errors: Floats
    squared_errors: Floats
    losses: Floats
    utilities: Floats
    ideal_utilities: Floats
    ndcg: Floats
    kendall: Floats
    spearman: Floats
    precision: Floats


def measure(test: Matrix, predictions: Floats, scale: Scale, stop: threading.Event | None = None) -> dict[str, float]:
    """The eight metrics of finite predictions, given in the order of `test`."""
    parts = _measure(test, predictions, scale, stop)
    users = test.shape[0]
    weights = np.minimum(test.user_counts, HLU_ITEMS)
    ideal = float((parts.ideal_utilities * weights).sum())
    with_relevant = int(np.count_nonzero(~np.isnan(parts.precision)))
    return {
        "mae": float(parts.absolute_errors.sum()) / len(test),
        "rmse": math.sqrt(parts.squared_errors.sum() / len(test)),
        "asymm": float(parts.losses.sum()) / len(test),
        "hlu": float((parts.utilities * weights).sum()) / ideal if ideal else math.nan,
        # As in PREA, a user who has no value counts as 0 in these three.
        "ndcg": float(np.nansum(parts.ndcg)) / users,
        "kendall": float(np.nansum(parts.kendall)) / users,
        "spearman": float(np.nansum(parts.spearman)) / users,
        "avgp": float(np.nansum(parts.precision)) / max(with_relevant, 1),
    }


def measure_by_user(test: Matrix, predictions: Floats, scale: Scale) -> dict[str, Floats]:
    """Each metric for each user, by index: NaN where that user has none."""
    parts = _measure(test, predictions, scale, None)
    with np.errstate(invalid="ignore"):
        return {
            "mae": parts.absolute_errors / test.user_counts,
            "rmse": np.sqrt(parts.squared_errors / test.user_counts),
            "asymm": parts.losses / test.user_counts,
            "hlu": parts.utilities / parts.ideal_utilities,
            "ndcg": parts.ndcg,
            "kendall": parts.kendall,
            "spearman": parts.spearman,
            "avgp": parts.precision,
        }


def _measure(test: Matrix, predictions: Floats, scale: Scale, stop: threading.Event | None) -> _ByUser:
    if not len(test):
        raise InputError("There are no test ratings, so nothing can be scored.")
    if np.shape(predictions) != (len(test),) or not np.isfinite(predictions).all():
        raise InputError(f"Scoring needs one finite prediction for each of the {len(test):,} test ratings.")

    def job(flag: Any) -> _ByUser:
        test_set = _test_sets.get(test, lambda: _test_set(test, scale, flag), scale)
        found = engine_class("Metrics")(test_set, to_java(predictions), flag)
        sums = found.absoluteErrors, found.squaredErrors, found.losses, found.utilities, found.idealUtilities
        return _ByUser(*map(from_java, (*sums, found.ndcg, found.kendall, found.spearman, found.precision)))

    return jvm.call(job, stop)


def _test_set(test: Matrix, scale: Scale, flag: Any) -> Any:
    low, high = float(scale.minimum), float(scale.maximum)
    step = 1.0 if scale.is_positive_whole else float(scale.step)
    loss = engine_class("AsymmetricLoss")(low, high, step, _highest_bad_rating(scale))
    return engine_class("TestSet")(java_rows(test), low, high, loss, flag)


def _highest_bad_rating(scale: Scale) -> float:
    """Asymm calls an item good above this: PREA's half of the maximum, rounded up, where that makes sense."""
    zero = min(scale.minimum, 0)
    half = zero + math.ceil((scale.maximum - zero) / 2)
    if scale.is_positive_whole or scale.minimum <= half < scale.maximum:
        return float(half)
    return (scale.minimum + scale.maximum) / 2
