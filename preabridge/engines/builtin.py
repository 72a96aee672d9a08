"""The built-in engine: PREA's numbers from our own Java, in java/preabridge/engine."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from preabridge.engines import jvm
from preabridge.engines.algorithms import ALGORITHMS, BUILTIN_SIMILARITIES, Algorithm
from preabridge.engines.interface import Outcome, Problem, Undefined
from preabridge.engines.java_arrays import Prepared, engine_class, from_java, java_rows
from preabridge.errors import InputError

RATINGS_NEVER_HELD_OUT = 5

_problems: Prepared[Problem] = Prepared()


@dataclass(frozen=True)
class _Run:
    problem: Problem
    parameters: Mapping[str, Any]
    seed: int

    def values(self, *names: str) -> list[Any]:
        return [self.parameters[name] for name in names]

    def constant(self) -> float:
        value = self.parameters["value"]
        return float((self.problem.low + self.problem.high) // 2 if value is None else value)

    def neighbours(self) -> list[Any]:
        return [self.parameters["k"], self.parameters["similarity"] == "pearson"]

    def held_out(self) -> int:
        """The size of nmf's validation set. PREA would look for ever for one that cannot be drawn."""
        train = self.problem.train
        wanted = int(len(train) * self.parameters["validation"])
        spare = int(np.maximum(train.user_counts - RATINGS_NEVER_HELD_OUT, 0).sum())
        if wanted > spare:
            raise Undefined(
                f"nmf holds out {wanted:,} training ratings for validation, but only {spare:,} can be drawn, "
                f"as each user keeps {RATINGS_NEVER_HELD_OUT}. Lower its share, as in nmf:validation=0."
            )
        return wanted


# The Java class or factory that fits each algorithm, and its arguments after the problem and the stop flag.
_MODELS: dict[str, tuple[str, Callable[[_Run], list[Any]]]] = {
    "const": ("Baseline.constant", lambda run: [run.constant()]),
    "avg": ("Baseline.average", lambda run: []),
    "useravg": ("Baseline.userAverage", lambda run: []),
    "itemavg": ("Baseline.itemAverage", lambda run: []),
    "random": ("Baseline.random", lambda run: [run.seed]),
    "userbased": ("Neighbours.ofUsers", _Run.neighbours),
    "itembased": ("Neighbours.ofItems", _Run.neighbours),
    "slopeone": ("SlopeOne", lambda run: []),
    "regsvd": (
        "RegularisedSvd",
        lambda run: [run.seed, *run.values("factors", "rate", "regulariser", "rounds")],
    ),
    "nmf": ("Nmf", lambda run: [run.seed, *run.values("factors", "regulariser", "rounds"), run.held_out()]),
    "pmf": (
        "Pmf",
        lambda run: [run.seed, *run.values("factors", "rate", "regulariser", "momentum", "rounds")],
    ),
}


@dataclass(frozen=True)
class BuiltinEngine:
    @property
    def name(self) -> str:
        return "builtin"

    def identity(self) -> dict[str, str]:
        """Nothing to add: this engine's version is the package's."""
        return {}

    def check(self, algorithm: Algorithm) -> list[str]:
        if algorithm.in_builtin:
            return []
        if ALGORITHMS[algorithm.name].builtin:
            has = f"only {' and '.join(BUILTIN_SIMILARITIES)} similarity, without default voting"
        else:
            has = ", ".join(_MODELS)
        raise InputError(
            f"The built-in engine cannot run {algorithm.label}: it has {has}. "
            "Use the original PREA, with --engine prea."
        )

    def run(self, problem: Problem, algorithm: Algorithm, seed: int, stop: threading.Event | None = None) -> Outcome:
        self.check(algorithm)
        maker, arguments_of = _MODELS[algorithm.name]
        arguments = arguments_of(_Run(problem, algorithm.parameters, seed))
        class_name, _, factory = maker.partition(".")

        def fit_and_predict(flag: Any) -> Outcome:
            started = time.perf_counter()
            fit = getattr(engine_class(class_name), factory) if factory else engine_class(class_name)
            model = fit(_java_problem(problem), flag, *arguments)
            fit_seconds = time.perf_counter() - started
            predictions = from_java(model.predict())
            return Outcome(
                predictions,
                fallbacks=int(model.fallbacks()),
                rounds=int(model.rounds()) or None,
                fit_seconds=fit_seconds,
            )

        return jvm.call(fit_and_predict, stop)


def _java_problem(problem: Problem) -> Any:
    def make() -> Any:
        parts = java_rows(problem.train), java_rows(problem.test)
        return engine_class("Problem")(*parts, problem.low, problem.high)

    return _problems.get(problem, make)
