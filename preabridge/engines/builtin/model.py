"""A model that our own Java fitted."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.builtin.arrays import engine_class, from_java, java_indices, java_problem, java_rows
from preabridge.engines.interface import (
    BLOCK_CELLS,
    Block,
    Candidates,
    Factors,
    Model,
    Predictions,
    Problem,
    Request,
    Stop,
)
from preabridge.support.cores import own_cores


def fit_in_java(maker: str, problem: Problem, stop: Stop, *arguments: object) -> "BuiltinModel":
    """`maker` is a class of java/preabridge/engine, or a factory as `Class.method`. Making a model fits it."""
    class_name, _, factory = maker.partition(".")

    def job(flag: Any) -> BuiltinModel:
        started = time.perf_counter()
        make = getattr(engine_class(class_name), factory) if factory else engine_class(class_name)
        fitted = make(java_problem(problem), flag, *arguments)
        return BuiltinModel(fitted, problem.train.shape, int(fitted.rounds()) or None, time.perf_counter() - started)

    return jvm.call(job, stop)


@dataclass(frozen=True)
class BuiltinModel(Model):
    fitted: Any
    shape: tuple[int, int]
    rounds: int | None
    fit_seconds: float
    notes: tuple[str, ...] = ()

    def count(self, method: str) -> int:
        """What a method of the Java model's own gives."""
        return jvm.call(lambda _: int(getattr(self.fitted, method)()))

    def predict(self, pairs: Matrix, stop: Stop = None) -> Predictions:
        found = jvm.call(lambda flag: self.fitted.predict(java_rows(pairs), flag), stop)
        return Predictions(from_java(found.values()), int(found.fallbacks()), self.notes)

    def blocks(self, request: Request, stop: Stop = None) -> Iterator[Block]:
        def block(found: Any) -> Block:
            users, items = np.array(found.users(), np.int32), np.array(found.items(), np.int32)
            return Candidates(users, items, from_java(found.scores()), int(found.weighed()))

        def next_blocks(flag: Any) -> list[Block]:
            return list(map(block, engine_class("Sweep").nextOfEach(sweeps, BLOCK_CELLS, flag)))

        def start(flag: Any) -> Any:
            asked = engine_class("Request")(java_indices(request.users), java_rows(request.left_out), request.length)
            return self.fitted.sweeps(asked, threads)

        threads = own_cores()
        sweeps = jvm.call(start, stop)
        if sweeps is None:
            return super().blocks(request, stop)
        return chain.from_iterable(iter(partial(jvm.call, next_blocks, stop), []))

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
