"""Fitting on the built-in engine."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from os import PathLike
from typing import Any, Self

import numpy as np

from preabridge.arrays import Indices
from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.algorithms import Algorithm
from preabridge.engines.algorithms.entry import InJava
from preabridge.engines.builtin.arrays import engine_class, from_java, java_indices, java_problem, java_rows
from preabridge.engines.interface import BLOCK_CELLS, Block, Factors, Model, Predictions, Problem, Stop
from preabridge.engines.prea.engine import PreaEngine
from preabridge.engines.prea.model import reviewed_pairs
from preabridge.errors import InputError


@dataclass(frozen=True)
class BuiltinEngine:
    prea: str | PathLike[str] | None = field(default=None, compare=False)  # where the original is, if not at PREA_HOME
    name = "builtin"

    def identity(self) -> dict[str, str]:
        """Nothing to add: this engine's version is the package's."""
        return {}

    def original(self) -> PreaEngine:
        return PreaEngine.find(self.prea)

    def check(self, algorithm: Algorithm) -> list[str]:
        way = algorithm.builtin
        if way is None:
            raise InputError(f"The built-in engine lacks {algorithm.name}. Use the original PREA, with --engine prea.")
        if isinstance(way, InJava) and (reason := way.refusal(algorithm.parameters)):
            raise InputError(f"The built-in engine cannot run {algorithm.label}: {reason}.")
        if (library := algorithm.entry.needs) and find_spec(library) is None:
            raise InputError(
                f"{algorithm.name} needs the library {library}. Install it with: pip install {library} "
                f'(or, in a clone of preabridge, pip install ".[{library}]").'
            )
        return list(filter(None, [algorithm.entry.caution(algorithm.parameters)]))

    def fit(self, problem: Problem, algorithm: Algorithm, seed: int, stop: Stop = None) -> Model:
        self.check(algorithm)
        way, values = algorithm.builtin, algorithm.values_for(problem)
        if callable(way):
            return way(problem, values, seed, stop)
        assert way is not None
        if (needed := 8 * way.least_doubles(problem, values)) > jvm.heap_bytes():
            raise jvm.out_of_heap(f"{algorithm.label} needs at least {needed >> 20:,} MB for these ratings.")
        arguments = [seed if name == "seed" else values[name] for name in way.arguments]
        class_name, _, factory = way.maker.partition(".")

        def job(flag: Any) -> _JavaModel:
            started = time.perf_counter()
            make = getattr(engine_class(class_name), factory) if factory else engine_class(class_name)
            fitted = make(java_problem(problem), flag, *arguments)
            seconds = time.perf_counter() - started
            return _JavaModel(fitted, problem.train.shape, int(fitted.rounds()) or None, seconds)

        return jvm.call(job, stop).reviewed(way, problem, stop)


@dataclass(frozen=True)
class _JavaModel(Model):
    fitted: Any
    shape: tuple[int, int]
    rounds: int | None
    fit_seconds: float
    notes: tuple[str, ...] = ()

    def reviewed(self, way: InJava, problem: Problem, stop: Stop) -> Self:
        """With the notes on its fit, from the pairs by which the original's is judged."""
        if way.review is None:
            return self
        findings = jvm.call(lambda _: {name: int(getattr(self.fitted, name)()) for name in way.findings}, stop)
        predictions = self.predict(reviewed_pairs(problem), stop).values
        return replace(self, notes=tuple(way.review(predictions, findings, problem)))

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        found = jvm.call(lambda flag: self.fitted.predict(java_rows(pairs), flag), stop)
        return Predictions(from_java(found.values()), int(found.fallbacks()), self.notes)

    def blocks(self, users: Indices, shape: tuple[int, int], stop: Stop = None) -> Iterator[Block]:
        def next_block(flag: Any) -> Block | None:
            if (found := sweep.next(BLOCK_CELLS, flag)) is None:
                return None
            lines = np.array(found.lines(), np.int32)
            scores = from_java(found.scores()).reshape(len(lines), -1)
            return Block(users, lines, scores.T) if sweep.linesAreItems else Block(lines, items, scores)

        sweep = jvm.call(lambda _: self.fitted.sweep(java_indices(users)), stop)
        items = np.arange(shape[1], dtype=np.int32)
        if sweep is None:
            return super().blocks(users, shape, stop)
        return iter(partial(jvm.call, next_block, stop), None)

    def factors(self) -> Factors | None:
        def job(flag: Any) -> Factors | None:
            if (found := self.fitted.factors()) is None:
                return None
            users, items = from_java(found.users()), from_java(found.items())
            return Factors(users.reshape(self.shape[0], -1), items.reshape(self.shape[1], -1), float(found.offset()))

        return jvm.call(job)

    def for_users(self, ratings: Matrix) -> Model | None:
        fitted = jvm.call(lambda _: self.fitted.forUsers(java_rows(ratings)))
        return None if fitted is None else replace(self, fitted=fitted, shape=ratings.shape)
