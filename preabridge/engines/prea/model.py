"""A model of the original PREA. Its classes and ratings stay in Java for as long as this object lives."""

import threading
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import jpype
import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.algorithms import Algorithm
from preabridge.engines.interface import Factors, Model, Predictions, Problem, Stop, Undefined
from preabridge.errors import EngineError

ZERO_PREDICTION = "PREA takes a prediction of exactly 0 for a missing one, and leaves that user out of every metric"


@dataclass(frozen=True)
class PreaModel(Model):
    fitted: Any
    algorithm: Algorithm
    problem: Problem
    printed: list[str]  # while fitting
    rounds: int | None
    fit_seconds: float
    _fetching: threading.Lock = field(default_factory=threading.Lock)

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        if pairs is self.problem.held_out:
            return self._predict_held_out(stop)
        other_pairs, held_out = self.algorithm.in_prea.other_pairs, self.problem.held_out.pairs()
        values, apart = np.empty(len(pairs)), np.isin(pairs.pairs(), held_out) & (other_pairs != "together")
        if apart.any():
            values[apart] = self._predict_held_out(stop).values[np.searchsorted(held_out, pairs.pairs()[apart])]
        if not apart.all():
            if other_pairs == "never":
                raise Undefined(f"PREA's {self.algorithm.name} predicts only the pairs held out when it was fitted.")
            asked = pairs.with_values(np.ones(len(pairs))).where(~apart)
            ask = self.fitted.predictSingly if other_pairs == "singly" else self.fitted.predict
            values[~apart] = self._values(jvm.call(lambda flag: ask(java_ratings(asked), flag), stop))
        return Predictions(values)

    def factors(self) -> Factors | None:
        with self._fetching:
            return self._factors

    @cached_property
    def _factors(self) -> Factors | None:
        result = jvm.call(self.fitted.factors)
        printed_lines(result, self.algorithm)
        if (found := result.factors) is None:
            return None
        users, items = self.problem.train.shape
        return Factors(_rows(found.users(), users), _rows(found.items(), items), float(found.offset()))

    def _predict_held_out(self, stop: Stop) -> Predictions:
        result = jvm.call(self.fitted.predictHeldOut, stop)
        values = self._values(result)
        printed = list(dict.fromkeys(self.printed + printed_lines(result, self.algorithm)))
        notes = self.algorithm.in_prea.review(values, printed, self.problem)
        by_getter = {str(getter): float(value) for getter, value in result.metrics.items()}
        return Predictions(values, notes=(*notes, *filter(None, [_quoted(printed)])), by_getter=by_getter)

    def _values(self, result: Any) -> Floats:
        printed_lines(result, self.algorithm)
        values = np.array(result.predictions, np.float64)
        if missing := np.count_nonzero(values == 0):
            raise Undefined(f"{missing:,} of {len(values):,} predictions are 0 or missing. {ZERO_PREDICTION}.")
        if result.predictionCount != len(values):
            raise Undefined(f"PREA made {result.predictionCount:,} predictions for {len(values):,} test ratings.")
        return values


def bridge_class(name: str) -> Any:
    return jvm.java_class(f"preabridge.bridge.{name}")


def java_ratings(ratings: Matrix) -> Any:
    users, items = jpype.JInt[:](ratings.users + 1), jpype.JInt[:](ratings.items + 1)
    return bridge_class("Ratings")(users, items, jpype.JDouble[:](ratings.values))


def printed_lines(result: Any, algorithm: Algorithm) -> list[str]:
    """What PREA printed during a call. If the call failed, this raises."""
    printed = [str(line) for line in result.printed]
    if result.failure is not None:
        raise EngineError(f"PREA failed in {algorithm.label}: {result.failure}. {_quoted(printed)}".strip())
    return printed


def _rows(values: Any, count: int) -> Floats:
    rows = np.array(values, np.float64).reshape(count, -1)
    rows.flags.writeable = False  # every caller is handed the same array
    return rows


def _quoted(printed: list[str]) -> str:
    return f"PREA printed: {' / '.join(printed)}" if printed else ""
