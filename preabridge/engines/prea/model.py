"""A model of the original PREA. Its classes and ratings stay in Java for as long as this object lives."""

import threading
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import jpype
import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.algorithms.base import Algorithm, PreaAlgorithm
from preabridge.engines.interface import Factors, Model, Predictions, Problem, Stop, Undefined
from preabridge.errors import EngineError
from preabridge.support.arrays import Floats

ZERO_PREDICTION = "PREA takes a prediction of exactly 0 for a missing one, and leaves that user out of every metric"

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class BridgedModel(Model):
    """A `FittedModel` of the bridge, which is asked for the held-out pairs together, and only once."""

    fitted: Any
    problem: Problem
    printed: list[str]  # while fitting
    rounds: int | None
    fit_seconds: float
    _kept: dict[str, Any] = field(default_factory=dict, init=False)
    _keeping: threading.RLock = field(default_factory=threading.RLock, init=False)

    @abstractmethod
    def _predict_held_out(self, stop: Stop) -> Predictions: ...

    @abstractmethod
    def _predict_others(self, pairs: Matrix, stop: Stop) -> Floats: ...

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        if pairs is self.problem.held_out:
            found = self._held_out(stop)
            return replace(found, values=found.values.copy())
        held_out = self.problem.held_out.pairs()
        values, known = np.empty(len(pairs)), np.isin(pairs.pairs(), held_out)
        if known.any():
            values[known] = self._held_out(stop).values[np.searchsorted(held_out, pairs.pairs()[known])]
        if not known.all():
            values[~known] = self._predict_others(pairs.where(~known), stop)
        return Predictions(values)

    def _held_out(self, stop: Stop) -> Predictions:
        if len(self.problem.held_out) == 0:
            return Predictions(np.empty(0))
        return self._once("held out", lambda: self._predict_held_out(stop))

    def _once(self, name: str, make: Callable[[], Kept]) -> Kept:
        with self._keeping:
            if name not in self._kept:
                self._kept[name] = make()
            return cast(Kept, self._kept[name])


@dataclass(frozen=True)
class PreaModel(BridgedModel):
    """One of PREA's own algorithms."""

    algorithm: PreaAlgorithm

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        if pairs is not self.problem.held_out and self.algorithm.other_pairs == "together":
            found = Predictions(self._predict_others(pairs, stop))
        else:
            found = super().predict(pairs, stop)
        if len(self.problem.held_out) == 0:
            return replace(found, notes=self._once("notes", lambda: self._review_on_training_ratings(stop)))
        return found

    def factors(self) -> Factors | None:
        return self._once("factors", self._fetch_factors)

    def _fetch_factors(self) -> Factors | None:
        result = jvm.call(self.fitted.factors)
        printed_lines(result, self.algorithm)
        if (found := result.factors) is None:
            return None
        users, items = self.problem.train.shape
        return Factors(_rows(found.users(), users), _rows(found.items(), items), float(found.offset()))

    def _predict_held_out(self, stop: Stop) -> Predictions:
        result = jvm.call(self.fitted.predictHeldOut, stop)
        values = self._values(result)
        notes = self._notes(values, self.printed + printed_lines(result, self.algorithm))
        by_getter = {str(getter): float(value) for getter, value in result.metrics.items()}
        return Predictions(values, notes=notes, by_getter=by_getter)

    def _predict_others(self, pairs: Matrix, stop: Stop) -> Floats:
        if (how := self.algorithm.other_pairs) == "never":
            raise only_held_out(self.algorithm)
        result = ask(self.fitted.predictSingly if how == "singly" else self.fitted.predict, pairs, stop)
        if self.factors() is None:
            return self._values(result)
        printed_lines(result, self.algorithm)
        return np.array(result.predictions, np.float64)  # a product of factors is never missing, but may be 0

    def _review_on_training_ratings(self, stop: Stop) -> tuple[str, ...]:
        """With nothing held out, a failed fit must still not pass for a result."""
        if type(self.algorithm).review is PreaAlgorithm.review:
            return quoted("PREA", self.printed)
        return self._notes(self._predict_others(self.problem.reviewed_pairs(), stop), self.printed)

    def _notes(self, values: Floats, printed: list[str]) -> tuple[str, ...]:
        unexplained, table, unweighted = list(dict.fromkeys(printed)), self.algorithm.weights_field, 0
        if table:
            unweighted = jvm.call(lambda _: int(self.fitted.zerosIn(table, java_ratings(self.problem.train))))
        notes = self.algorithm.review(values, unexplained, unweighted, self.problem)
        return (*notes, *quoted("PREA", unexplained))

    def _values(self, result: Any) -> Floats:
        printed_lines(result, self.algorithm)
        values = np.array(result.predictions, np.float64)
        if missing := np.count_nonzero(values == 0):
            raise Undefined(f"{missing:,} of {len(values):,} predictions are 0 or missing. {ZERO_PREDICTION}.")
        if result.predictionCount != len(values):
            raise Undefined(f"PREA made {result.predictionCount:,} predictions for {len(values):,} test ratings.")
        return values


def only_held_out(algorithm: Algorithm) -> Undefined:
    return Undefined(
        f"PREA's {algorithm.name} predicts only the pairs held out when it was fitted. "
        "Fit it on a split whose test ratings are the pairs that you want, or use another algorithm."
    )


def bridge_class(name: str) -> Any:
    return jvm.java_class(f"preabridge.bridge.{name}")


def java_ratings(ratings: Matrix) -> Any:
    users, items = jpype.JInt[:](ratings.users + 1), jpype.JInt[:](ratings.items + 1)
    return bridge_class("Ratings")(users, items, jpype.JDouble[:](ratings.values))


def ask(method: Any, pairs: Matrix, stop: Stop) -> Any:
    """PREA predicts only by evaluating, so each pair is given a dummy rating."""
    return jvm.call(lambda flag: method(java_ratings(pairs.with_values(np.ones(len(pairs)))), flag), stop)


def printed_lines(result: Any, algorithm: Algorithm) -> list[str]:
    return checked_output(result, "PREA", f"in {algorithm.label}")


def checked_output(result: Any, who: str, when: str) -> list[str]:
    """What was printed during a call. If the call failed, this raises."""
    printed = [str(line) for line in result.printed]
    if result.failure is not None:
        raise EngineError(" ".join([f"{who} failed {when}: {result.failure}.", *quoted(who, printed)]))
    return printed


def quoted(who: str, printed: list[str]) -> tuple[str, ...]:
    return (f"{who} printed: {' / '.join(printed)}",) if printed else ()


def _rows(values: Any, count: int) -> Floats:
    rows = np.array(values, np.float64).reshape(count, -1)
    rows.flags.writeable = False  # every caller is handed the same array
    return rows
