"""Each user's part of PREA's metrics, on any rating scale. It is worked out in Java."""

import math
from typing import Any, NamedTuple

from preabridge.data.matrix import Matrix
from preabridge.data.scale import Scale
from preabridge.engines import jvm
from preabridge.engines.builtin.arrays import engine_class, from_java, java_rows, to_java
from preabridge.engines.interface import Stop
from preabridge.support.arrays import Floats
from preabridge.support.cache import kept_with_first_argument


class UserParts(NamedTuple):
    """The arrays of Java's `Metrics`. The first five are sums; the others are NaN for a user who has no value."""

    absolute_errors: Floats
    squared_errors: Floats
    losses: Floats
    utilities: Floats
    ideal_utilities: Floats
    ndcg: Floats
    kendall: Floats
    spearman: Floats
    precision: Floats


def user_parts(test: Matrix, predictions: Floats, scale: Scale, as_prea: bool, stop: Stop) -> UserParts:
    def job(flag: Any) -> UserParts:
        found = engine_class("Metrics")(_test_set(test, scale, flag=flag), to_java(predictions), as_prea, flag)
        sums = found.absoluteErrors, found.squaredErrors, found.losses, found.utilities, found.idealUtilities
        return UserParts(*map(from_java, (*sums, found.ndcg, found.kendall, found.spearman, found.precision)))

    return jvm.call(job, stop)


@kept_with_first_argument
def _test_set(test: Matrix, scale: Scale, *, flag: Any) -> Any:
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
