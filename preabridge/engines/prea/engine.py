"""The engine that runs the original PREA: its own reader, splitter, recommenders and metrics."""

from __future__ import annotations

import os
import tempfile
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import jpype
import numpy as np

from preabridge.arrays import Floats
from preabridge.data.matrix import Matrix
from preabridge.data.prea_files import MOST_USERS, fits_arff, write_prea_files
from preabridge.engines import jvm
from preabridge.engines.algorithms import ALGORITHMS, Algorithm
from preabridge.engines.interface import Outcome, Problem, Undefined
from preabridge.engines.prea import guards
from preabridge.engines.prea.location import Copy
from preabridge.engines.prea.recipes import COUNTS_ROUNDS, anchor_recipe, model_recipe
from preabridge.errors import EngineError, InputError

BRIDGE = "preabridge.bridge"
GETTERS = {
    "mae": "getMAE",
    "rmse": "getRMSE",
    "asymm": "getAsymmetricLoss",
    "hlu": "getHLU",
    "ndcg": "getNDCG",
    "kendall": "getKendall",
    "spearman": "getSpearman",
    "avgp": "getAveragePrecision",
}
NAN_UPDATE_MARKS = {"a", "b"}  # what LLORMA prints when a factor becomes NaN
NEAR_CONSTANT_SHARE = 0.9
NEAR_CONSTANT_SPREAD = 0.05  # of the scale, either side of the median


@dataclass(frozen=True)
class PreaEngine:
    copy: Copy

    @classmethod
    def find(cls, path: str | os.PathLike[str] | None = None) -> PreaEngine:
        """The copy at `path`, or else at PREA_HOME. No JVM is started."""
        return cls(Copy.find(path))

    @property
    def name(self) -> str:
        return "prea"

    @property
    def metrics(self) -> list[str]:
        """Those that this version has."""
        return [name for name in GETTERS if name != "avgp" or self.copy.version != "1.2"]

    def identity(self) -> dict[str, str]:
        return {"version": self.copy.version, "classes": self.copy.digest}

    def describe(self) -> list[str]:
        """What was found, which algorithms can run, and why the others cannot."""
        by_refusal: dict[str | None, list[str]] = {None: []}
        for name in ALGORITHMS:
            by_refusal.setdefault(guards.refusal(Algorithm.of(name, {}), self.copy), []).append(name)
        return [
            f"PREA {self.copy.version} in {self.copy.classes} (hash of its classes: {self.copy.digest})",
            f"UJMP: {self.copy.ujmp or 'not found'}",
            f"Can run: {', '.join(by_refusal.pop(None))}",
            *(f"Cannot run {', '.join(names)}: {reason}" for reason, names in by_refusal.items()),
        ]

    def check(self, algorithm: Algorithm) -> list[str]:
        if reason := guards.refusal(algorithm, self.copy):
            raise InputError(f"PREA {self.copy.version} cannot run {algorithm.label}: {reason}.")
        return guards.cautions(algorithm, self.copy)

    def run(self, problem: Problem, algorithm: Algorithm, seed: int, stop: threading.Event | None) -> Outcome:
        self.check(algorithm)
        guards.require_defined(algorithm, problem)
        needed = guards.least_heap(algorithm, problem)
        if needed > jvm.heap_bytes():
            raise jvm.out_of_heap(f"PREA's {algorithm.name} needs at least {needed >> 20:,} MB for these ratings.")
        recipe = model_recipe(algorithm, problem), anchor_recipe(algorithm), [GETTERS[name] for name in self.metrics]
        with tempfile.TemporaryDirectory(prefix="preabridge-", ignore_cleanup_errors=True) as folder:
            ratings = problem.train.union(problem.test)
            files = _write_files(problem, ratings, Path(folder))

            def job(flag: Any) -> Outcome:
                given = jvm.java_class(f"{BRIDGE}.Run$Input")(
                    *ratings.shape, problem.low, problem.high, _to_java(ratings), _to_java(problem.test), *files
                )
                steps = jvm.java_class(f"{BRIDGE}.Run$Recipe")(*recipe)
                result = jvm.java_class(f"{BRIDGE}.Run").execute(_toolkit(self.copy), given, steps, seed, flag)
                return self._outcome(result, algorithm, problem)

            return jvm.call(job, stop)

    def _outcome(self, result: Any, algorithm: Algorithm, problem: Problem) -> Outcome:
        printed = [str(line) for line in result.printed]
        if result.failure is not None:
            raise EngineError(f"PREA failed in {algorithm.label}: {result.failure}. {_quote(printed)}".strip())
        predictions = np.array(result.predictions, np.float64)
        if missing := np.count_nonzero(predictions == 0):
            raise Undefined(
                f"{missing:,} of {len(predictions):,} predictions are 0 or missing. {guards.ZERO_PREDICTION}."
            )
        if result.predictionCount != len(predictions):
            raise Undefined(f"PREA made {result.predictionCount:,} predictions for {len(predictions):,} test ratings.")
        notes = _llorma_notes(predictions, printed, problem) if algorithm.name in guards.LLORMAS else []
        if other := [line for line in printed if line not in NAN_UPDATE_MARKS]:
            notes.append(_quote(other))
        return Outcome(
            predictions,
            dict(zip(self.metrics, map(float, result.metrics), strict=True)),
            rounds=int(result.rounds) if algorithm.name in COUNTS_ROUNDS else None,
            fit_seconds=float(result.fitSeconds),
            evaluate_seconds=float(result.evaluateSeconds),
            notes=tuple(notes),
        )


@lru_cache(maxsize=4)
def _toolkit(copy: Copy) -> Any:
    toolkit = jvm.java_class(f"{BRIDGE}.Toolkit")()
    for name, content in copy.read().items():
        toolkit.add(name, content)
    return toolkit


def _write_files(problem: Problem, ratings: Matrix, folder: Path) -> tuple[str | None, str]:
    """The paths of the ARFF and the split file. There is no ARFF where PREA's reader could not take the ratings."""
    arff, split_file = folder / "ratings.arff", folder / "split.txt"
    if fits_arff(ratings.values) and ratings.shape[0] <= MOST_USERS:
        write_prea_files(problem.train, problem.test, arff, split_file)
        return str(arff), str(split_file)
    np.savetxt(split_file, np.column_stack([problem.test.users, problem.test.items]) + 1, "%d", "\t")
    return None, str(split_file)


def _to_java(ratings: Matrix) -> Any:
    return jvm.java_class(f"{BRIDGE}.Ratings")(
        jpype.JInt[:](ratings.users + 1), jpype.JInt[:](ratings.items + 1), jpype.JDouble[:](ratings.values)
    )


def _quote(printed: list[str]) -> str:
    return f"PREA printed: {' / '.join(printed)}" if printed else ""


def _llorma_notes(predictions: Floats, printed: list[str], problem: Problem) -> list[str]:
    """LLORMA clamps its predictions and puts the scale's middle for NaN, so a failed fit still looks like a result."""
    median = np.median(predictions)
    share = np.mean(np.abs(predictions - median) <= NEAR_CONSTANT_SPREAD * (problem.high - problem.low))
    near_constant = share >= NEAR_CONSTANT_SHARE
    if NAN_UPDATE_MARKS.intersection(printed):
        if near_constant and median == (problem.low + problem.high) / 2:
            raise Undefined("Training diverged: the factors became NaN, for which PREA predicts the scale's middle.")
        return ["Some factors became NaN; PREA predicts the scale's middle wherever they count. Lower the rate."]
    if near_constant:
        return [
            f"{share:.0%} of the predictions are nearly the same: training may have stopped early. Try another seed."
        ]
    return []
