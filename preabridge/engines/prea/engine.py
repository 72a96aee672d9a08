"""Fitting on the original PREA, through its own reader, splitter and recommenders."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from preabridge.engines import jvm
from preabridge.engines.algorithms import algorithm_named, preas
from preabridge.engines.algorithms.base import VERBOSE, Algorithm, PreaAlgorithm
from preabridge.engines.interface import Model, Problem, Stop
from preabridge.engines.prea.handover import java_input, new_toolkit
from preabridge.engines.prea.location import Installation
from preabridge.engines.prea.model import PreaModel, bridge_class, only_held_out, printed_lines
from preabridge.engines.rules import AS_PREA
from preabridge.errors import InputError


@dataclass(frozen=True)
class PreaEngine:
    installation: Installation
    name = "prea"

    @classmethod
    def find(cls, path: str | os.PathLike[str] | None = None) -> PreaEngine:
        """The copy at `path`, or else at PREA_HOME. No JVM is started."""
        return cls(Installation.find(path))

    def identity(self) -> dict[str, str]:
        return {"version": self.installation.version, "classes": self.installation.digest}

    def original(self) -> PreaEngine:
        return self

    def describe(self) -> list[str]:
        """What was found, which algorithms can run, and why the others cannot."""
        found = self.installation
        by_refusal: dict[str | None, list[str]] = {None: []}
        for name in preas():
            by_refusal.setdefault(self._refusal(algorithm_named(name, {}, AS_PREA)), []).append(name)
        return [
            f"PREA {found.version} in {found.classes} (hash of its classes: {found.digest})",
            f"UJMP: {found.ujmp or 'not found'}",
            f"Can run: {', '.join(by_refusal.pop(None))}",
            *(f"Cannot run {', '.join(names)}: {reason}" for reason, names in by_refusal.items()),
        ]

    def check(self, algorithm: Algorithm) -> list[str]:
        """Raise InputError if this copy cannot run the algorithm; otherwise give any cautions about it."""
        version = self.installation.version
        if reason := self._refusal(algorithm):
            raise InputError(f"PREA {version} cannot run {algorithm.label}: {reason}.")
        assert isinstance(algorithm, PreaAlgorithm)
        return list(filter(None, [algorithm.faults.get(version), algorithm.caution()]))

    def fit(self, problem: Problem, algorithm: Algorithm, seed: int, stop: Stop = None) -> Model:
        """Draws from `java.util.Random(seed)`. Raises Undefined or EngineError."""
        self.check(algorithm)
        assert isinstance(algorithm, PreaAlgorithm)
        if algorithm.other_pairs == "never" and len(problem.held_out) == 0:
            raise only_held_out(algorithm)
        anchor = constructor_call(first, problem, False) if (first := algorithm.anchor()) else []
        call = constructor_call(algorithm, problem, algorithm.prints_rounds)
        jvm.require_heap(f"PREA's {algorithm.name}", algorithm.prea_doubles(problem))

        def job(flag: Any) -> Model:
            with java_input(problem) as given:
                fitted = bridge_class("FittedModel")(_toolkit(self.installation), given, seed)
                result = fitted.fit(call, anchor, flag)
            rounds = int(result.rounds) if algorithm.prints_rounds else None
            return PreaModel(
                fitted, problem, printed_lines(result, algorithm), rounds, float(result.seconds), algorithm
            )

        return jvm.call(job, stop)

    def _refusal(self, algorithm: Algorithm) -> str | None:
        """Why this copy cannot run the algorithm on any ratings."""
        if not isinstance(algorithm, PreaAlgorithm):
            return "only the built-in engine has it"
        if algorithm.mended:
            return "only the built-in engine has mended=true"
        if algorithm.needs_ujmp and self.installation.ujmp is None:
            return "it needs the UJMP library: put ujmp-complete-0.2.5.jar in PREA's folder, or beside its jar"
        if f"prea.recommender.{algorithm.prea_class}" in self.installation.edited:
            return "this copy's class was edited for a study of drugs and gives wrong numbers: use an unedited copy"
        return algorithm.refusal()


def constructor_call(algorithm: PreaAlgorithm, problem: Problem, verbose: bool) -> list[str]:
    """The class's name, then its arguments as text."""
    arguments = (verbose if one == VERBOSE else one for one in algorithm.prea_arguments(problem))
    return [f"prea.recommender.{algorithm.prea_class}", *map(str, arguments)]


@lru_cache(maxsize=4)
def _toolkit(installation: Installation) -> Any:
    return new_toolkit(installation.read(), {})
