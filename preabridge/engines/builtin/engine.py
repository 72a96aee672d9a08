"""Fitting on the built-in engine."""

import time
from dataclasses import dataclass
from typing import Any

from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.algorithms import Algorithm, built_in
from preabridge.engines.algorithms.entry import InJava
from preabridge.engines.builtin.arrays import engine_class, from_java, java_problem, java_rows
from preabridge.engines.interface import Model, Predictions, Problem, Stop
from preabridge.errors import InputError


@dataclass(frozen=True)
class BuiltinEngine:
    name = "builtin"

    def identity(self) -> dict[str, str]:
        """Nothing to add: this engine's version is the package's."""
        return {}

    def check(self, algorithm: Algorithm) -> list[str]:
        way = algorithm.entry.builtin
        limit = way.limit(algorithm.parameters) if isinstance(way, InJava) else None
        if way is None or limit:
            raise InputError(
                f"The built-in engine cannot run {algorithm.label}: it has {limit or ', '.join(built_in())}. "
                "Use the original PREA, with --engine prea."
            )
        return list(filter(None, [algorithm.entry.caution(algorithm.parameters)]))

    def fit(self, problem: Problem, algorithm: Algorithm, seed: int, stop: Stop = None) -> Model:
        self.check(algorithm)
        way, values = algorithm.entry.builtin, algorithm.values_for(problem)
        if callable(way):
            return way(problem, values, seed)
        assert way is not None
        arguments = [seed if name == "seed" else values[name] for name in way.arguments]
        class_name, _, factory = way.maker.partition(".")

        def job(flag: Any) -> Model:
            started = time.perf_counter()
            make = getattr(engine_class(class_name), factory) if factory else engine_class(class_name)
            fitted = make(java_problem(problem), flag, *arguments)
            return _JavaModel(fitted, int(fitted.rounds()) or None, time.perf_counter() - started)

        return jvm.call(job, stop)


@dataclass(frozen=True)
class _JavaModel(Model):
    fitted: Any
    rounds: int | None
    fit_seconds: float

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        found = jvm.call(lambda flag: self.fitted.predict(java_rows(pairs), flag), stop)
        return Predictions(from_java(found.values()), int(found.fallbacks()))
