"""The table of metrics, which tables, columns, figures and the help all follow. docs/metrics.md defines them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.engines.builtin.measures import UserParts, user_parts
from preabridge.engines.interface import Stop
from preabridge.errors import InputError

HLU_ITEMS = 10


@dataclass(frozen=True)
class Answers:
    """The test ratings beside a model's predictions of them: what a metric judges."""

    test: Matrix
    predictions: Floats
    scale: Scale
    parts: UserParts


@dataclass(frozen=True)
class Metric:
    heading: str
    measure: Callable[[Answers], tuple[Floats, float]]  # each user's value, NaN where they have none; and the summary
    higher_is_better: bool = False
    is_distance: bool = False  # easily taken for a correlation, so tables say that 0 is best
    has_loss: bool = False  # whether a study reports how much worse it is than at rate 0
    sees_ties: bool = False  # whether the last bit of a prediction can move it, by reordering tied items
    undefined_when: str = "its sum is not finite"
    getter: str = ""  # of the original PREA, if that has this metric


def _per_rating(sums: Floats, test: Matrix) -> tuple[Floats, float]:
    return sums / test.user_counts, float(sums.sum()) / len(test)


def _over_all_users(values: Floats) -> tuple[Floats, float]:
    """As in PREA, a user who has no value counts as 0."""
    return values, float(np.nansum(values)) / len(values)


def _rmse(answers: Answers) -> tuple[Floats, float]:
    by_user, overall = _per_rating(answers.parts.squared_errors, answers.test)
    return np.sqrt(by_user), math.sqrt(overall)


def _hlu(answers: Answers) -> tuple[Floats, float]:
    found, ideal = answers.parts.utilities, answers.parts.ideal_utilities
    weights = np.minimum(answers.test.user_counts, HLU_ITEMS)
    return found / ideal, float((found * weights).sum() / (ideal * weights).sum())


def _avgp(answers: Answers) -> tuple[Floats, float]:
    precision = answers.parts.precision
    return precision, float(np.nansum(precision)) / max(int(np.count_nonzero(~np.isnan(precision))), 1)


METRICS: dict[str, Metric] = {
    "mae": Metric("MAE", lambda of: _per_rating(of.parts.absolute_errors, of.test), has_loss=True, getter="getMAE"),
    "rmse": Metric("RMSE", _rmse, has_loss=True, getter="getRMSE"),
    "asymm": Metric("Asymm", lambda of: _per_rating(of.parts.losses, of.test), getter="getAsymmetricLoss"),
    "hlu": Metric(
        "HLU",
        _hlu,
        higher_is_better=True,
        sees_ties=True,
        undefined_when="no test rating is above the middle of the scale",
        getter="getHLU",
    ),
    "ndcg": Metric(
        "NDCG", lambda of: _over_all_users(of.parts.ndcg), higher_is_better=True, sees_ties=True, getter="getNDCG"
    ),
    "kendall": Metric("Kendall", lambda of: _over_all_users(of.parts.kendall), is_distance=True, getter="getKendall"),
    "spearman": Metric(
        "Spearman", lambda of: _over_all_users(of.parts.spearman), is_distance=True, getter="getSpearman"
    ),
    "avgp": Metric("AvgP", _avgp, higher_is_better=True, sees_ties=True, getter="getAveragePrecision"),
}


def measure(test: Matrix, predictions: Floats, scale: Scale, stop: Stop = None) -> tuple[dict[str, float], Floats]:
    """Every metric of finite predictions in the order of `test`; and metrics x users, NaN where a user has none."""
    if not len(test):
        raise InputError("There are no test ratings, so nothing can be scored.")
    if np.shape(predictions) != (len(test),) or not np.isfinite(predictions).all():
        raise InputError(f"Scoring needs one finite prediction for each of the {len(test):,} test ratings.")
    answers = Answers(test, predictions, scale, user_parts(test, predictions, scale, stop))
    with np.errstate(invalid="ignore"):
        by_user, summaries = zip(*(metric.measure(answers) for metric in METRICS.values()), strict=True)
    return dict(zip(METRICS, summaries, strict=True)), np.array(by_user)
